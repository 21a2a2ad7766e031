"""Donkeycar's own web controller, drive loop and throttle part, with a file in place of the PWM chip."""

import os
import sys
from typing import Any

from donkeycar.parts.actuator import PWMThrottle
from donkeycar.parts.web_controller.web import LocalWebController
from donkeycar.vehicle import Vehicle

DRIVE_LOOP_HZ = 20  # as in its templates


class LoopbackController(LocalWebController):  # type: ignore[misc]
    """Listens on a free loopback port, and prints its address."""

    def listen(self, _port: int) -> Any:
        server = super().listen(0, "127.0.0.1")
        (listener,) = server._sockets.values()
        print("listening on {}:{}".format(*listener.getsockname()), flush=True)
        return server


class FileActuator:
    """Writes nanoseconds, as carctl does to the kernel's duty_cycle."""

    def __init__(self, path: str) -> None:
        self.file = os.open(path, os.O_WRONLY)

    def set_pulse(self, nanoseconds: int) -> None:
        os.pwrite(self.file, b"%d\n" % nanoseconds, 0)


car = Vehicle()
car.add(LoopbackController(), outputs=["angle", "throttle", "mode", "recording", "buttons"], threaded=True)
throttle = PWMThrottle(FileActuator(sys.argv[1]), max_pulse=1_650_000, min_pulse=1_350_000, zero_pulse=1_500_000)
car.add(throttle, inputs=["throttle"])
car.start(rate_hz=DRIVE_LOOP_HZ)
