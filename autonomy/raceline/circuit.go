package raceline

import (
	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/plan"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

// circuit keeps the planned line in step with the pilot's parameters.
type circuit struct {
	host   autonomy.Host
	field  *grid.Field
	car    topic.Chassis
	centre *grid.Path
	// eitherWay is set when nobody has said which way round the circuit goes.
	// The car then goes the way that it is put down.
	eitherWay bool

	path     *grid.Path
	margin   float64 // of the latest plan, which may be under way
	planning bool

	options plan.Options
	limits  plan.Limits
	lines   []*plan.Line // one for each direction allowed; nil when they need new speeds
	shown   *plan.Line
}

func newCircuit(field *grid.Field, setup autonomy.Setup) (*circuit, error) {
	c := &circuit{host: setup.Host, field: field, car: setup.Chassis, centre: setup.Centre, eitherWay: setup.Centre == nil}
	if c.eitherWay {
		var err error
		if c.centre, err = grid.FindCircuit(field); err != nil {
			return nil, err
		}
	}
	options := optionsFrom(setup.Params)
	line, err := plan.New(field, c.centre, c.car, options)
	if err != nil {
		return nil, err
	}
	c.path, c.margin, c.options = line.Path, options.Margin, options
	c.show(line)
	return c, nil
}

func optionsFrom(params autonomy.Values) plan.Options {
	return plan.Options{Margin: params["margin"], Grip: params["grip"]}
}

// retune follows the parameters, and reports whether the lines have changed. New
// speeds are ready at once. A new margin is planned while the car drives on, and
// the old line stays if none fits.
func (c *circuit) retune(options plan.Options) (changed bool) {
	c.options = options
	if options.Margin != c.margin && !c.planning {
		c.margin, c.planning = options.Margin, true
		var line *plan.Line
		var err error
		c.host.Background(func() { line, err = plan.New(c.field, c.centre, c.car, options) }, func() {
			if c.planning = false; err == nil {
				c.path, c.lines = line.Path, nil
			}
		})
	}
	limits := options.Limits(c.car)
	if limits == c.limits && c.lines != nil {
		return false
	}
	c.limits, c.lines = limits, []*plan.Line{plan.Through(c.path, limits)}
	if c.eitherWay {
		c.lines = append(c.lines, plan.Through(c.path.Reversed(), limits))
	}
	return true
}

// show tells the page of a line, unless it knows.
func (c *circuit) show(line *plan.Line) {
	if line == c.shown {
		return
	}
	c.shown = line
	var drawn topic.Line
	for _, p := range line.Points {
		drawn.Points, drawn.Speeds = append(drawn.Points, topic.Point{p.X, p.Y}), append(drawn.Speeds, p.Speed)
	}
	c.host.ShowLine(drawn)
}
