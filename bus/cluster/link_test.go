package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/cluster"
)

// counted counts the times that it is encoded.
type counted struct{ times *atomic.Int32 }

func (c counted) MarshalJSON() ([]byte, error) { return fmt.Append(nil, c.times.Add(1)), nil }

func TestOnlyWhatAnotherNodeConsumesIsEncoded(t *testing.T) {
	t.Parallel()
	hub, guest, link := relayed(t)
	from, times := hub.endpoint(), new(atomic.Int32)
	topic, bulk := bus.At[counted]("counted"), bus.At[[]byte]("bulk")
	publish := func(options ...bus.SendOption) int32 {
		guest.sync(t)
		must(t, topic.Publish(from, counted{times}, options...))
		hub.sync(t)
		return times.Load()
	}
	collect(from, topic)
	collect(from, bulk)
	collect(guest.endpoint(), bus.At[int]("counted"), bus.LocalOnly())
	must(t, bulk.Publish(from, make([]byte, 4<<20)))
	equal(t, publish(), int32(0))
	if passed := len(link.traffic()); passed > 1<<20 {
		t.Errorf("%d bytes left the process", passed)
	}

	first, second := guest.endpoint(), guest.endpoint()
	collect(first, bus.At[int]("counted"))
	collect(second, bus.At[int]("counted"))
	equal(t, publish(bus.LocalOnly()), int32(0))
	equal(t, publish(), int32(1))
	first.Close()
	second.Close()
	equal(t, publish(), int32(1))
}

func TestSyncWaitsUntilARegistrationHasSpread(t *testing.T) {
	t.Parallel()
	hub, guest, link := relayed(t)
	topic := bus.At[int]("late")
	link.frozen.Store(true)
	collect(guest.endpoint(), topic)
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	equal(t, guest.Sync(brief), context.DeadlineExceeded)
	equal(t, topic.Send(hub.endpoint(), 1), bus.ErrNoHandlers)

	link.frozen.Store(false)
	guest.sync(t)
	must(t, topic.Send(hub.endpoint(), 1))
}

func TestSendingToAFrozenNodeNeverBlocks(t *testing.T) {
	t.Parallel()
	hub, guest, link := relayed(t)
	topic, from, to := bus.At[[]byte]("flood"), hub.endpoint(), guest.endpoint()
	got := collect(to, topic, bus.Mailbox(64))
	guest.sync(t)
	link.frozen.Store(true)
	accepted, body := 0, make([]byte, 16<<10)
	for range 10_000 { // far more than any socket holds
		if err := topic.Send(from, body); err == nil {
			accepted++
		} else {
			failsWith(t, err, bus.ErrMailboxFull)
		}
	}
	if accepted < 64 || accepted > 80 {
		t.Errorf("%d messages wait, for a mailbox of 64", accepted)
	}
	equal(t, hub.bus.Dropped(), uint64(10_000-accepted))

	link.frozen.Store(false)
	hub.sync(t)
	equal(t, len(drain(t, to, got))+int(guest.bus.Dropped()), accepted)
}

func TestOnASlowLinkFramesSkipAndCommandsOvertake(t *testing.T) {
	t.Parallel()
	type frame struct {
		Number int
		Image  []byte
	}
	hub, guest, link := relayed(t)
	frames, commands := bus.At[frame]("frames"), bus.At[int]("commands")
	camera, driver, to, got := hub.endpoint(), hub.endpoint(), guest.endpoint(), make(chan string, 200)
	frames.Subscribe(to, func(m bus.Message[frame]) { got <- fmt.Sprint("frame ", m.Body.Number) }, bus.KeepLatest(1))
	commands.Subscribe(to, func(bus.Message[int]) { got <- "command" })
	guest.sync(t)

	link.rate.Store(1_000_000 / 8)
	image, before := make([]byte, 1<<20), len(link.traffic())
	must(t, frames.Publish(camera, frame{0, image}))
	eventually(t, "the first frame is on its way", func() bool { return len(link.traffic()) > before+8<<10 })
	link.frozen.Store(true)
	for i := 1; i <= 100; i++ {
		must(t, frames.Publish(camera, frame{i, image}))
	}
	must(t, commands.Send(driver, 1))
	link.frozen.Store(false)
	equal(t, next(t, got), "command")

	link.rate.Store(0)
	for arrived := next(t, got); arrived != "frame 100"; arrived = next(t, got) {
		equal(t, arrived, "frame 0")
	}
}

func TestAMessageThatCannotTravelFailsAlone(t *testing.T) {
	t.Parallel()
	all := nodes(t, 2)
	topic, from := bus.At[[]byte]("sized"), all[1].endpoint()
	huge := make([]byte, cluster.MaxMessage)
	topic.Subscribe(all[0].endpoint(), func(m bus.Message[[]byte]) { m.Reply(huge[:len(m.Body)<<20]) })
	all[0].sync(t)
	for _, body := range [][]byte{huge, huge[:cluster.MaxMessage>>20]} { // the request, and then the reply
		_, err := bus.Call[[]byte](within(t), from, topic, body)
		failsWith(t, err, bus.ErrInvalid, fmt.Sprint(cluster.MaxMessage))
	}
	reply, err := bus.Call[[]byte](within(t), from, topic, huge[:1])
	must(t, err)
	equal(t, len(reply.Body), 1<<20)
}

// This one runs alone, since Close waits for only half a second.
func TestCloseDeliversWhatWasSent(t *testing.T) {
	all := nodes(t, 2)
	topic := bus.At[int]("last words")
	got := collect(all[0].endpoint(), topic)
	all[0].sync(t)
	from := all[1].endpoint()
	must(t, topic.Send(from, 1))
	all[1].Close()
	equal(t, next(t, got).Body, 1)
	if err := topic.Send(from, 2); !errors.Is(err, bus.ErrNoHandlers) {
		t.Errorf("a send after Close gave %v", err)
	}
}
