package js

import (
	"errors"
	"fmt"

	"github.com/dop251/goja"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

// messageOf is the hidden property of a message, which holds the Go one.
var messageOf = goja.NewSymbol("message")

func (v *verticle) busAPI() *goja.Object {
	v.messages = v.object(members{"reply": v.reply, "fail": v.refuse})
	return v.object(members{
		"consumer": v.consumer,
		"publish":  v.sender(bus.Topic[any].Publish),
		"send":     v.sender(bus.Topic[any].Send),
		"request":  v.request,
	})
}

func (v *verticle) topic(c goja.FunctionCall) bus.Topic[any] {
	return bus.At[any](v.text(c.Argument(0), "the address"))
}

func (v *verticle) consumer(c goja.FunctionCall) goja.Value {
	topic, handler := v.topic(c), v.callback(c.Argument(1), "the handler")
	var options []bus.ConsumerOption
	s := v.settings(c.Argument(2), "mailbox", "keepLatest", "localOnly")
	if n := v.count(s["mailbox"], "mailbox"); n > 0 {
		options = append(options, bus.Mailbox(n))
	}
	if n := v.count(s["keepLatest"], "keepLatest"); n > 0 {
		options = append(options, bus.KeepLatest(n))
	}
	if s.flag("localOnly") {
		options = append(options, bus.LocalOnly())
	}
	consumer := topic.Subscribe(v.context, func(m bus.Message[any]) {
		handle := func() goja.Value { return call(handler, nil, v.message(topic.Address(), m)) }
		if !m.WantsReply() {
			v.run(func() { handle() })
			return
		}
		v.serve(handle, func(goja.Value) {}, func(err error) { m.Fail(-1, err.Error()) })
	}, options...)
	return v.object(members{"unregister": func(goja.FunctionCall) goja.Value {
		consumer.Unsubscribe()
		return nil
	}})
}

// serve gives a handler a turn, and then calls done with its result, or fail if
// it or done throws, or it is rejected, interrupted or stopped.
func (v *verticle) serve(handle func() goja.Value, done func(goja.Value), fail func(error)) {
	paid := v.owed.add(fail)
	v.run(func() {
		v.await(handle, func(result goja.Value, err error) {
			if err == nil {
				if thrown := v.vm.Try(func() { done(result) }); thrown != nil {
					err = v.describeInTurn(thrown.Value(), thrown.Stack())
				}
			}
			v.paid = append(v.paid, paid)
			if err != nil && !errors.Is(err, errNotJSON) {
				v.report(err)
			}
			if err != nil {
				fail(err)
			}
		})
	})
}

func (v *verticle) message(address string, m bus.Message[any]) goja.Value {
	o := v.vm.CreateObject(v.messages)
	define(o, "address", v.vm.ToValue(address))
	define(o, "body", v.toJS(m.Body))
	define(o, "headers", v.headerObject(m.Headers(), asIs))
	define(o, "sender", v.vm.ToValue(m.Origin().Name))
	if m.WantsReply() {
		v.hide(o, messageOf, m)
	}
	return o
}

// asked returns the request that a method was called on, and false for a message that is no request.
func (v *verticle) asked(c goja.FunctionCall) (bus.Message[any], bool) {
	o, ok := c.This.(*goja.Object)
	if !ok || o.Prototype() != v.messages {
		v.throwf("call it on the message, as in message.reply(body)")
	}
	return hidden[bus.Message[any]](o, messageOf)
}

func (v *verticle) reply(c goja.FunctionCall) goja.Value {
	if m, ok := v.asked(c); ok {
		m.Reply(v.fromJS(c.Argument(0)), v.sendOptions(c.Argument(1), "headers")...)
	}
	return nil
}

func (v *verticle) refuse(c goja.FunctionCall) goja.Value {
	if !goja.IsNumber(c.Argument(0)) {
		v.throwf(`give a code and a text, as in message.fail(404, "no such thing")`)
	}
	if m, ok := v.asked(c); ok {
		m.Fail(int(c.Argument(0).ToInteger()), c.Argument(1).String())
	}
	return nil
}

func (v *verticle) sendOptions(given goja.Value, known ...string) (options []bus.SendOption) {
	s := v.settings(given, known...)
	if headers := v.headers(s["headers"]); headers != nil {
		options = append(options, bus.Headers(headers))
	}
	if timeout := v.duration(s["timeout"], "timeout"); timeout > 0 {
		options = append(options, bus.Timeout(timeout))
	}
	if s.flag("localOnly") {
		options = append(options, bus.LocalOnly())
	}
	return options
}

// sender makes send or publish. Delivery is best effort, so a message that
// nobody took gives false, and only one that may not be sent throws.
func (v *verticle) sender(send func(bus.Topic[any], bus.Party, any, ...bus.SendOption) error) function {
	return func(c goja.FunctionCall) goja.Value {
		topic := v.topic(c)
		err := send(topic, v.context, v.fromJS(c.Argument(1)), v.sendOptions(c.Argument(2), "headers", "localOnly")...)
		if err != nil && !errors.Is(err, bus.ErrNoHandlers) && !errors.Is(err, bus.ErrMailboxFull) {
			v.check(fmt.Errorf("%s: %w", topic.Address(), err))
		}
		return v.vm.ToValue(err == nil)
	}
}

func (v *verticle) request(c goja.FunctionCall) goja.Value {
	topic, body := v.topic(c), v.fromJS(c.Argument(1))
	options := v.sendOptions(c.Argument(2), "headers", "localOnly", "timeout")
	promise, settle := v.promise()
	bus.Request(v.context, topic, body, func(m bus.Message[any], err error) {
		if err != nil && !errors.Is(err, bus.ErrRecipient) {
			err = fmt.Errorf("%s: %w", topic.Address(), err)
		}
		settle(func() goja.Value { return v.message(topic.Address(), m) }, err)
	}, options...)
	return promise
}

// failureTypes are the names that the bridge gives failures too.
var failureTypes = []struct {
	err  error
	name string
}{
	{bus.ErrTimeout, "TIMEOUT"},
	{runtime.ErrDeadline, "TIMEOUT"},
	{bus.ErrNoHandlers, "NO_HANDLERS"},
	{bus.ErrRecipient, "RECIPIENT_FAILURE"},
}

// failure is a Go error as a script catches it.
func (v *verticle) failure(err error, at []goja.StackFrame) *goja.Object {
	name, code := "ERROR", -1
	for _, t := range failureTypes {
		if errors.Is(err, t.err) {
			name = t.name
		}
	}
	if refusal, ok := errors.AsType[*bus.Failure](err); ok {
		code = refusal.Code
	}
	o := v.newError(v.builtins.error, v.located(err, at))
	v.fill(o, members{"failureType": name, "failureCode": code})
	return o
}
