package car

import (
	"path/filepath"

	mapmaking "github.com/carctl/carctl/autonomy/mapping"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

func mapping(o Options) (feature, error) {
	v := &mapmaking.Verticle{Chassis: o.Config.drivenChassis(), HasLidar: o.Config.Sensors.Has(topic.Lidar), Given: o.Piloting.Course}
	// A car with nowhere to keep maps still drives, and says so when it is asked for one.
	if home, err := node.Home(); err == nil {
		v.Folder = filepath.Join(home, "maps")
	}
	return feature{
		parts:    []part{{runtime.Spec{Name: mapmaking.Name, Worker: true}, v}},
		inbound:  permits(topic.MapStart, topic.MapFinish, topic.MapCancel, topic.MapList, topic.MapChoose, topic.MapPlace, topic.MapView),
		outbound: permits(topic.MapStatus, topic.MapPose),
	}, nil
}
