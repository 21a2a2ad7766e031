package motor

// BrakeFrom returns the least forward throttle, as a share of the motor's
// range, straight after which a brake takes effect. It is 0 for a motor
// controller that needs no forward run.
func (c Config) BrakeFrom() float64 {
	if c.Kind != ESC || !c.Confirmed() {
		return 0
	}
	forward := (&esc{config: c}).travel(c.ForwardUS)
	return (forward.certain() - forward.deadBand) / (forward.span - forward.deadBand)
}
