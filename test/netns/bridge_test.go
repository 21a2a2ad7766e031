//go:build system && linux

package netns

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"

	"github.com/carctl/carctl/internal/bridgetest"
)

// Every node listens on the same port of its own machine, and is watched from that
// machine, so that no fault of the network reaches the watcher.
const (
	listen   = ":8080"
	loopback = "127.0.0.1" + listen
)

func (m *machine) dialNode() (conn net.Conn) {
	eventually(m.t, m.name+" listens", func() bool {
		var err error
		m.inside(func() { conn, err = net.Dial("tcp4", loopback) })
		return err == nil
	})
	return conn
}

func (m *machine) dialBridge(token string) (client *bridgetest.Client) {
	must(m.t, m.dialNode().Close())
	m.inside(func() { client = bridgetest.Dial(m.t, "ws://"+loopback+"/eventbus/websocket?token="+token) })
	return client
}

func (m *machine) metric(name string) float64 {
	conn := m.dialNode()
	defer conn.Close()
	request, err := http.NewRequest(http.MethodGet, "http://"+loopback+"/metrics?token="+secret, nil)
	must(m.t, err)
	request.Close = true
	must(m.t, request.Write(conn))
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	must(m.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(m.t, err)
	found := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(text)
	if found == nil {
		m.t.Fatalf("/metrics has no %s", name)
	}
	value, err := strconv.ParseFloat(string(found[1]), 64)
	must(m.t, err)
	return value
}
