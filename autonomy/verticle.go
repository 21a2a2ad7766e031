package autonomy

import (
	"cmp"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	gettingReady = "is getting ready"
	followPeriod = 90 * time.Millisecond // a little under two turns of a 20 Hz sensor
	// settleTime is how long a pilot that follows is fed after the car stops, or a hint comes.
	settleTime   = 2 * time.Second
	reviewPeriod = 100 * time.Millisecond
)

// Verticle runs one pilot. Deploy it as a worker, after the gate. It stays on the
// car, and speaks to the gate, even while its pilot thinks on a laptop.
type Verticle struct {
	Definition Definition
	Chassis    topic.Chassis
	Fitted     Needs // the sensors that the car has
	Course     Course
	// Values replace some of the defaults.
	Values Values
	// Save keeps tuned values for the next start. It may block, and may be nil.
	Save func(Values) error

	guestOf string // the lender of a pilot that the car lacks

	c          *runtime.Context
	seat       *placement.Seat[Input, outcome]
	values     Values
	senses     senses
	controller controller
	state      topic.State

	making      *making // of the latest pilot; nil until it has all that it needs
	trial       trial
	lost        string // see [outcome.Trouble]
	followUntil time.Duration

	offer topic.Offer // as last sent
	line  topic.Line
	lines int
}

// Start offers the pilot to the gate.
func (v *Verticle) Start(c *runtime.Context) (err error) {
	*v = Verticle{
		Definition: v.Definition, Chassis: v.Chassis.WithDefaults(), Fitted: v.Fitted, Course: v.Course,
		Values: v.Values, Save: v.Save, guestOf: v.guestOf, c: c,
	}
	d, validate := v.Definition, v.Definition.Validate
	if v.guestOf != "" {
		validate = d.validateDescription
	}
	if v.values, err = d.Tune(d.Defaults(), v.Values); cmp.Or(validate(), err) != nil {
		return cmp.Or(validate(), err)
	}
	v.takeSeat()
	v.senses.needs, v.senses.tracker.Chassis, v.controller.chassis = d.Needs, v.Chassis, v.Chassis
	v.senses.listen(c, v.step)
	topic.CarState.Tap(c, v.follow)
	topic.PilotTune(d.Name).Subscribe(c, v.tune, bus.Mailbox(64))
	topic.PilotLine(d.Name).Subscribe(c, func(m bus.Message[topic.Empty]) { m.Reply(v.line) }, bus.Mailbox(64))
	if d.Needs&TrackMap != 0 {
		v.hint(v.Course.Start)
		NewCourse.Subscribe(c, v.changeCourse, bus.LocalOnly())
		topic.PilotHint.Subscribe(c, func(m bus.Message[topic.Pose]) { v.hint(new(poseOf(m.Body))) })
	}
	c.Every(reviewPeriod, v.review)
	c.Every(time.Second, v.publishStatus)
	v.review()
	return nil
}

// Stop withdraws the offer.
func (v *Verticle) Stop(c *runtime.Context) error {
	v.offer = topic.Offer{Name: v.Definition.Name, Refusal: v.says("has stopped")}
	if v.guestOf != "" {
		v.offer.Refusal = v.says("has left with its laptop")
	}
	_ = topic.PilotOffer.Send(c, v.offer) // its commands expire anyway
	v.publishStatus()
	v.unmake()
	v.seat.Leave()
	return nil
}

func (v *Verticle) engaged() bool { return v.state.Mode == v.Definition.Name }

func (v *Verticle) says(what string) string { return "the " + v.Definition.Name + " pilot " + what }

func (v *Verticle) follow(m bus.Message[topic.State]) {
	was := v.engaged()
	if v.state = m.Body; v.engaged() != was {
		v.controller = controller{chassis: v.Chassis, trim: v.controller.trim}
		v.lost, v.followUntil = "", v.c.Now()+settleTime
		v.review()
	}
}

func (v *Verticle) hint(pose *Pose) {
	v.Course.Start, v.followUntil = pose, v.c.Now()+settleTime
	v.senses.setHint(v.c.Now(), pose)
	v.retry() // the old start may have been the trouble
}

func (v *Verticle) changeCourse(m bus.Message[Course]) {
	v.stopCar(v.says("was given a new map"))
	v.Course = m.Body
	v.unmake()
	v.hint(m.Body.Start)
	v.showLine(topic.Line{})
	v.review()
}

func (v *Verticle) stopCar(reason string) {
	if v.engaged() {
		_ = topic.CarStop.Send(v.c, topic.Stop{Reason: reason}) // with no gate, nothing moves
	}
}

// wanted reports whether a reading is worth the pilot's time.
func (v *Verticle) wanted(now time.Duration, tick topic.Tick) bool {
	if v.senses.tracker.Moving() {
		v.followUntil = now + settleTime
	}
	switch {
	case !v.seat.Ready() || v.senses.missing(now) != "":
		return false
	case v.engaged() || v.trial.due(now):
		return true
	}
	return v.Definition.Follows && v.trial.verdict == "" && now < v.followUntil && (tick-v.senses.lastTick).Time() >= followPeriod
}

func (v *Verticle) step(tick topic.Tick) {
	started := v.c.Now()
	if !v.wanted(started, tick) {
		return
	}
	in := v.senses.input(tick)
	in.Engaged, in.Params, in.MaxSpeed = v.engaged(), v.values, v.Chassis.SpeedAt(v.state.Limit)
	if in.Engaged {
		in.MaxSpeed = v.Chassis.SpeedAt(v.state.Limit * v.state.PilotSpeed)
	}
	if v.seat.Away() {
		in.MaxSpeed = min(in.MaxSpeed, v.awaySpeed())
	}
	epoch, stalest := v.seat.Epoch(), v.senses.stalest(tick)
	v.seat.Step(in, func(out outcome) {
		if epoch == v.seat.Epoch() { // or else the time is that of a laptop that failed
			v.trial.record(v.c.Now(), v.c.Now()-started, v.seat.Away())
		}
		v.show(out)
		v.obey(in, out, stalest)
	})
}

func (v *Verticle) obey(in Input, out outcome, stalest topic.Tick) {
	want := out.Want
	if v.lost = out.trouble(); v.lost != "" {
		want = Command{Steer: -v.state.Steer * v.Chassis.MaxSteer}
	}
	v.review()
	if in.Engaged && v.engaged() {
		command := v.controller.command(want, in, v.state.Limit, v.senses.tracker.CanBrake(v.c.Now()))
		command.Tick, command.Epoch = stalest, v.seat.Epoch()
		_ = topic.DrivePilot.Send(v.c, command) // the gate takes silence for a fault
		v.publishIntent(in.Tick, want.Path)
	}
}

const furthestPathStart = 1.0 // m

func (v *Verticle) publishIntent(tick topic.Tick, path []Point) {
	// A path that starts far from the car is in another frame, and checking it would miss what is ahead.
	if len(path) == 0 || path[0].Norm() > furthestPathStart {
		return
	}
	intent := topic.Intent{Tick: tick, Points: make([]topic.Point, len(path))}
	for i, p := range path {
		intent.Points[i] = topic.Point{p.X, p.Y}
	}
	_ = topic.PilotIntent.Publish(v.c, intent) // without it, automatic braking goes by the wheels
}

// review makes the pilot once it has what it needs, and tells the gate of any change.
func (v *Verticle) review() {
	offer := topic.Offer{Name: v.Definition.Name}
	lacking := v.senses.lacking(v.Fitted)
	v.senses.useCamera(v.c, lacking == "" && (v.engaged() || v.trial.due(v.c.Now()) || v.Definition.Follows))
	if lacking != "" {
		offer.Refusal = v.says("needs " + lacking + ", which this car lacks; fit one, and list it under [sensors] in car.toml")
	} else if sensor := v.senses.missing(v.c.Now()); sensor != "" {
		v.stopCar(v.says("needs " + sensor + ", which stopped sending"))
		offer.Refusal = v.says("needs " + sensor + ", which is sending nothing")
	} else if objection := v.objection(); objection != "" {
		offer.Refusal = v.says(objection)
	} else if v.engaged() && v.lost != "" {
		offer.Lost = v.says(v.lost)
	}
	if offer.Epoch = v.seat.Epoch(); offer != v.offer && topic.PilotOffer.Send(v.c, offer) == nil {
		v.offer = offer
		v.publishStatus()
	}
}

func (v *Verticle) objection() string {
	if v.Definition.Needs&TrackMap != 0 && v.Course.Map == nil {
		return "needs a map; make one by driving a lap"
	}
	if v.making == nil {
		v.make()
	}
	switch {
	case v.making.err != nil:
		return "cannot drive: " + v.making.err.Error()
	case v.Definition.Follows && !v.engaged() && v.lost != "":
		return cmp.Or(v.trial.objection(), v.lost)
	}
	return v.trial.objection()
}
