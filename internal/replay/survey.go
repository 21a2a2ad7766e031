package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/mapping"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// Survey is the outcome of [Map].
type Survey struct {
	Used    time.Duration // of the recording
	Circuit float64       // m round the lap; 0 if the drive did not close one
}

// Map gives the scans, from a time on, to the car's own mapping until a lap
// closes. That saves a YAML file in an empty folder, with its image and any centre line.
func Map(ctx context.Context, r *Recording, from time.Duration, yaml string) (survey Survey, err error) {
	if !r.has(topic.SensorScan) {
		return survey, errors.New("the recording has no sensor.scan; a map needs a recording from a car with a lidar, and a black box keeps no scans")
	} else if from >= r.Length() {
		return survey, fmt.Errorf("the recording is only %.1f s long; start earlier", r.Length().Seconds())
	}
	s, err := newStage(r.summary.Start + from)
	defer func() { err = errors.Join(err, s.Close()) }()
	if err != nil {
		return survey, err
	}
	var status topic.Maps
	topic.MapStatus.Subscribe(s, func(m bus.Message[topic.Maps]) { status = m.Body })
	autonomy.NewCourse.Tap(s, func(m bus.Message[autonomy.Course]) { survey.Circuit = m.Body.Centre.Length() })
	mapper := &mapping.Verticle{Chassis: r.Info().Chassis.WithDefaults(), HasLidar: true, Folder: filepath.Dir(yaml)}
	if _, err := s.Deploy(runtime.Spec{Name: "mapping", Worker: true}, runtime.Use(mapper)); err != nil {
		return survey, err
	}
	if _, err := bus.Call[topic.Maps](ctx, s, topic.MapStart, topic.MapName{Name: strings.TrimSuffix(filepath.Base(yaml), ".yaml")}); err != nil {
		return survey, refusal(err)
	}
	for m, err := range r.Messages(ctx, from, addresses(topic.SensorScan, topic.SensorOdometry, topic.DriveOut)...) {
		if err != nil {
			return survey, err
		}
		if s.play(m); status.Making == "" {
			break
		}
	}
	if survey.Used = s.Now() - r.summary.Start - from; status.Making != "" {
		if _, err := bus.Call[topic.Maps](ctx, s, topic.MapFinish, topic.Empty{}); err != nil {
			return survey, errors.New("the car moves less than a metre in this recording, or its lidar sees no walls; record a slow lap")
		}
		s.Advance(time.Second)
	}
	if _, err := os.Stat(yaml); err != nil {
		return survey, errors.New(status.Note)
	}
	return survey, nil
}

// refusal returns a verticle's own words.
func refusal(err error) error {
	if failure, ok := errors.AsType[*bus.Failure](err); ok {
		return errors.New(failure.Message)
	}
	return err
}
