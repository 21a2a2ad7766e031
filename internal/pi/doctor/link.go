package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/topic"
)

const askPatience = 10 * time.Second

// link is a connection to the bridge of a car on this machine.
type link struct{ *websocket.Conn }

type envelope[T any] struct {
	Type         string `json:"type"`
	Address      string `json:"address"`
	ReplyAddress string `json:"replyAddress,omitempty"`
	Body         T      `json:"body,omitempty"`
	Message      string `json:"message,omitempty"`
}

func dial(ctx context.Context, hostPort, secret string) (link, error) {
	// This dialer, unlike the default one, takes no proxy from the environment.
	conn, response, err := new(websocket.Dialer).DialContext(ctx, "ws://"+hostPort+"/eventbus/websocket", http.Header{"Authorization": {"Bearer " + secret}})
	if err != nil && response != nil {
		err = fmt.Errorf("%s answers %s", hostPort, response.Status)
	}
	return link{conn}, err
}

func (l link) send(address string, body any) error {
	return l.WriteJSON(envelope[any]{Type: "send", Address: address, Body: body})
}

// receive waits for the next message to an address.
func (l link) receive(address string, body any) error {
	for {
		var e envelope[json.RawMessage]
		switch err := l.ReadJSON(&e); {
		case err != nil:
			return err
		case e.Address != address:
		case e.Type == "err":
			return errors.New(e.Message)
		default:
			return json.Unmarshal(e.Body, body)
		}
	}
}

// secret never makes one, as the car's own process would.
func (m Machine) secret() (string, error) {
	if secret := strings.TrimSpace(os.Getenv("CARCTL_TOKEN")); secret != "" {
		return secret, nil
	}
	stored, err := os.ReadFile(filepath.Join(m.Home, "secret"))
	return strings.TrimSpace(string(stored)), err
}

func (m Machine) askCar(ctx context.Context, port uint16) (report topic.Report, err error) {
	secret, err := m.secret()
	if err != nil {
		return report, err
	}
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	l, err := dial(ctx, fmt.Sprintf("127.0.0.1:%d", port), secret)
	if err != nil {
		return report, err
	}
	defer l.Close()
	context.AfterFunc(ctx, func() { _ = l.Close() })
	const replyAddress = "report"
	if err = l.WriteJSON(envelope[any]{Type: "send", Address: topic.DoctorCheck.Address(), ReplyAddress: replyAddress, Body: topic.Empty{}}); err == nil {
		err = l.receive(replyAddress, &report)
	}
	if err != nil && ctx.Err() != nil {
		err = errors.New("it does not answer")
	}
	return report, err
}
