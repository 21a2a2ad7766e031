package gpio

import "errors"

// CheckClock refuses a physical board on the lockstep clock, under which a
// command's deadline says nothing about how long a real motor runs.
func CheckClock(board Board, lockstep bool) error {
	if lockstep && board.Physical() {
		return errors.New("real outputs cannot run on the lockstep clock: use the real clock, or a simulated board")
	}
	return nil
}
