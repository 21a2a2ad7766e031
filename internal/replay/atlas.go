package replay

import (
	"context"
	"sort"
	"time"

	"github.com/carctl/carctl/autonomy/mapping"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
)

// atlas shows the map that the recorded car had at each time.
type atlas struct {
	changes []time.Duration
	courses []*record.Course // the first, and then one for each change
	showing int              // past the last, for a map that was never finished
}

func newAtlas(ctx context.Context, r *Recording) (atlas, error) {
	a := atlas{courses: []*record.Course{r.Info().Course}}
	if r.summary.Counts[record.SetupAddress] == 0 {
		return a, nil
	}
	for m, err := range r.Messages(ctx, 0, record.SetupAddress) {
		if err != nil {
			return a, err
		}
		a.changes, a.courses = append(a.changes, m.At), append(a.courses, m.Body.(record.Setup).Course)
	}
	return a, nil
}

// status chooses the map to show. While one is being made, the car's pose is on the next.
func (a *atlas) status(at time.Duration, recorded topic.Maps) topic.Maps {
	a.showing = sort.Search(len(a.changes), func(i int) bool { return a.changes[i] > at })
	if recorded.Making != "" {
		a.showing++
	}
	recorded.Picture = a.showing
	return recorded
}

func (a *atlas) view(m bus.Message[topic.Empty]) {
	var packed *record.Course
	if a.showing < len(a.courses) {
		packed = a.courses[a.showing]
	}
	var picture topic.MapPicture
	course, err := unpack(packed)
	if err == nil {
		picture, err = mapping.Picture(course.Map)
	}
	if err != nil {
		m.Fail(0, err.Error())
		return
	}
	m.Reply(picture)
}
