package topic

import "github.com/carctl/carctl/bus"

// What the car senses.
var (
	// SensorScan is published at 20 Hz or more by a car with a lidar.
	SensorScan = bus.NewTopic[Scan]("sensor.scan", bus.KeepLatest(1))
	// SensorOdometry is published at 20 Hz or more by a car that measures its speed.
	SensorOdometry = bus.NewTopic[Odometry]("sensor.odometry", bus.KeepLatest(1))
	// SensorFrame is published for each picture that the camera takes. A
	// simulated camera works only while this has a consumer, so subscribe only
	// for as long as the pictures are needed.
	SensorFrame = bus.NewTopic[Frame]("sensor.frame", bus.KeepLatest(1))
	// SensorRange is published for each of the sonar's pings, about 16 times a second.
	SensorRange = bus.NewTopic[Range]("sensor.range", bus.KeepLatest(1))
	// SensorIMU is published at 50 Hz by a car with a gyro.
	SensorIMU = bus.NewTopic[IMU]("sensor.imu", bus.KeepLatest(1))
	// SensorBattery is published at 5 Hz by a car that measures its battery.
	SensorBattery = bus.NewTopic[Battery]("sensor.battery", bus.KeepLatest(1))
	// SensorBoard is published twice a second on a Raspberry Pi.
	SensorBoard = bus.NewTopic[Board]("sensor.board", bus.KeepLatest(1))
	// SensorReport is sent by a sensor's driver whenever its condition changes.
	SensorReport = bus.NewTopic[SensorState]("sensor.report", bus.KeepLatest(64))
	// SensorStatus is published each second, and at once when it changes.
	SensorStatus = bus.NewTopic[Sensors]("sensor.status", bus.KeepLatest(1))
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

// Frame is one picture.
type Frame struct {
	Tick Tick   `json:"tick"` // of its capture
	View View   `json:"view"`
	JPEG []byte `json:"jpeg"`
}

// View says where a forward-looking camera is, and what it takes in. Its
// pixels are square, and its axis passes through the middle of the picture.
type View struct {
	X     float64 `json:"x"`     // m, in the car's frame
	Y     float64 `json:"y"`     // m
	Z     float64 `json:"z"`     // m above the floor
	Pitch float64 `json:"pitch"` // rad below the horizon
	FOV   float64 `json:"fov"`   // rad from the picture's left edge to its right
}

// Range is the distance to the nearest thing in a sonar's cone.
type Range struct {
	Tick     Tick    `json:"tick"`
	X        float64 `json:"x"` // m, of the sensor in the car's frame
	Y        float64 `json:"y"`
	Yaw      float64 `json:"yaw"`       // rad from straight ahead, of the cone's axis
	Spread   float64 `json:"spread"`    // rad, the cone's whole width
	MaxRange float64 `json:"max_range"` // m
	Range    float64 `json:"range"`     // m; 0 means no echo
}

// IMU is what the accelerometer and the gyro read, along x, y and z of the car's frame.
type IMU struct {
	Tick  Tick       `json:"tick"`
	Accel [3]float64 `json:"accel"` // m/s²; at rest, z reads +9.81
	Gyro  [3]float64 `json:"gyro"`  // rad/s
}

// Battery is the state of the drive battery.
type Battery struct {
	Tick     Tick    `json:"tick"`
	Volts    float64 `json:"volts"`
	Amps     float64 `json:"amps"`      // through the monitor's shunt
	LowVolts float64 `json:"low_volts"` // three seconds below this disarm the car
}

// Board is the state of the Raspberry Pi.
type Board struct {
	Tick         Tick    `json:"tick"`
	Celsius      float64 `json:"celsius"`       // 0 if unknown
	UnderVoltage bool    `json:"under_voltage"` // the 5 V supply sagged in the last few seconds
	Sags         int     `json:"sags"`          // how often it has, since the program started
}

// Sensor names a kind of sensor, as its table under [sensors] in car.toml does.
type Sensor string

// The kinds of sensor.
const (
	Lidar          Sensor = "lidar"
	Camera         Sensor = "camera"
	Sonar          Sensor = "sonar"
	Encoder        Sensor = "encoder"
	Gyro           Sensor = "imu"
	BatteryMonitor Sensor = "battery"
)

// Condition says how a sensor is doing.
type Condition string

// The conditions of a sensor.
const (
	Starting Condition = "starting"
	Working  Condition = "working"
	Idle     Condition = "idle"   // switched off until something consumes its readings
	Failed   Condition = "failed" // its driver keeps trying
)

// SensorState is one sensor's condition.
type SensorState struct {
	Sensor    Sensor    `json:"sensor"`
	Model     string    `json:"model"`
	Condition Condition `json:"condition"`
	Problem   string    `json:"problem"` // while it has failed: the cause and the cure
	Reading   string    `json:"reading"` // while it works: its latest reading, in a few words
}

// Sensors lists the sensors that the car is configured with, and what it goes without.
type Sensors struct {
	Sensors []SensorState `json:"sensors"`
	Lacks   []Protection  `json:"lacks"`
}

// Protection is a safeguard that the car does not have at present.
type Protection struct {
	Name   string `json:"name"`   // such as "automatic braking"
	Reason string `json:"reason"` // such as "it needs a lidar or a sonar"
}
