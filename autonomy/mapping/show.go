package mapping

import (
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

// Picture draws a map, which may be nil, as the answer to [topic.MapView].
func Picture(m *grid.Map) (topic.MapPicture, error) { return pictureOf(m, nil) }
