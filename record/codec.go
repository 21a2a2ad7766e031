package record

import (
	"bytes"
	"encoding/json"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/topic"
)

// momentAddress holds the black box's summaries.
const momentAddress = "record.moment"

// decoders give each of the car's addresses its type back.
var decoders = map[string]func([]byte) (any, error){
	SetupAddress:  decode[Setup],
	momentAddress: decode[topic.Moment],

	topic.SensorFrame.Address(): decodeFrame,
}

// DefaultTopics are recorded unless others are asked for: all that a drive is made of.
var DefaultTopics = []string{
	typed(topic.CarState), typed(topic.CarMode), typed(topic.CarStop), typed(topic.SteeringTrim),
	typed(topic.DriveManual), typed(topic.DrivePilot), typed(topic.DriveLimit), typed(topic.DriveOut),
	typed(topic.SensorScan), typed(topic.SensorOdometry), typed(topic.SensorRange), typed(topic.SensorIMU),
	typed(topic.SensorBattery), typed(topic.SensorBoard), typed(topic.SensorStatus), topic.SensorFrame.Address(),
	typed(topic.PilotStatus), typed(topic.PilotHint), typed(topic.PilotPose), typed(topic.PilotIntent),
	typed(topic.MapStatus), typed(topic.MapPose), typed(topic.LineSeen), typed(topic.RecordLaps),
	typed(topic.SimTruth), typed(topic.SimFaults),
}

func typed[T any](t bus.Topic[T]) string {
	decoders[t.Address()] = decode[T]
	return t.Address()
}

func decode[T any](data []byte) (any, error) {
	var body T
	err := json.Unmarshal(data, &body)
	return body, err
}

func decodeBody(address string, data []byte) (any, error) {
	if decoder, ours := decoders[address]; ours {
		return decoder(data)
	}
	if !json.Valid(data) {
		return decode[json.RawMessage](data) // for its error
	}
	return json.RawMessage(bytes.Clone(data)), nil
}
