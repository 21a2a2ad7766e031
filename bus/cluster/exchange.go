package cluster

import (
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// exchange is the hub's NATS server. It has only in-process connections.
type exchange struct {
	*server.Server
	tickets sync.Map // to nodeID
}

func startExchange() (*exchange, error) {
	x := new(exchange)
	var err error
	x.Server, err = server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true, NoSystemAccount: true,
		CustomClientAuthentication: x,
		// Links have heartbeats and windows of their own.
		DisableShortFirstPing: true, NoFastProducerStall: true,
		WriteDeadline: time.Minute, AuthTimeout: handshakeTime.Seconds(),
	})
	if err != nil {
		return nil, err
	}
	x.Start()
	if !x.ReadyForConnections(handshakeTime) {
		x.stop()
		return nil, errors.New("the NATS server did not start")
	}
	return x, nil
}

// Check lets a node speak only in its own name, and hear only what is meant for it.
func (x *exchange) Check(client server.ClientAuthentication) bool {
	held, ok := x.tickets.Load(client.GetOpts().Token)
	if !ok {
		return false
	}
	id := held.(nodeID).String()
	speak := []string{dataSubject("*", id), beatSubject(id)}
	if held == hubID {
		speak = append(speak, goneSubject)
	}
	client.RegisterUser(&server.User{Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: speak},
		Subscribe: &server.SubjectPermission{Allow: []string{dataSubject(id, "*"), beatSubject("*"), goneSubject}},
	}})
	return true
}

func (x *exchange) stop() {
	x.Shutdown()
	x.WaitForShutdown()
}
