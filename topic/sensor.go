package topic

import "github.com/carctl/carctl/bus"

// What the car senses.
var (
	// SensorScan is published at 20 Hz or more by a car with a lidar.
	SensorScan = bus.NewTopic[Scan]("sensor.scan", bus.KeepLatest(1))
	// SensorOdometry is published at 20 Hz or more by a car that measures its speed.
	SensorOdometry = bus.NewTopic[Odometry]("sensor.odometry", bus.KeepLatest(1))
)

// Scan is a fan of ranges, from right to left, with its angles in the car's frame.
type Scan struct {
	Tick      Tick      `json:"tick"` // of the last point
	X         float64   `json:"x"`    // m, of the sensor in the car's frame
	Y         float64   `json:"y"`
	AngleMin  float64   `json:"angle_min"`  // rad from straight ahead, of the first range
	AngleStep float64   `json:"angle_step"` // rad
	TimeStep  float64   `json:"time_step"`  // ms from one range to the next, negative if the sensor turns clockwise; 0 for a snapshot
	Newest    int       `json:"newest"`     // index of the range taken at Tick
	MaxRange  float64   `json:"max_range"`  // m
	Ranges    []float32 `json:"ranges"`     // m; 0 means no return
}

// Odometry is the car's measured motion.
type Odometry struct {
	Tick    Tick    `json:"tick"`
	Speed   float64 `json:"speed"`    // m/s, negative in reverse
	YawRate float64 `json:"yaw_rate"` // rad/s
}
