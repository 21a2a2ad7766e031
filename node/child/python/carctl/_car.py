"""What a car senses, and what a pilot is given and returns.

Units are metres, seconds and radians. In the car's frame x is forward, y is left, and angles go anticlockwise.
A tick is a time on the car's clock, in milliseconds.
"""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


def known(kind: type[T], fields: Mapping[str, Any]) -> T:
    """Makes a dataclass from those of the fields that it has."""
    return kind(**{name: value for name, value in fields.items() if name in kind.__annotations__})


class Lost(Exception):  # noqa: N818
    """Raise it from `drive`, with the reason. The car brakes, and disarms unless the pilot recovers in two seconds."""


class NotReady(Lost):
    """Raise it from `drive` while the pilot is still finding its bearings."""


class Pose(NamedTuple):
    """A position and a heading."""

    x: float = 0
    y: float = 0
    yaw: float = 0


@dataclass(frozen=True)
class Scan:
    """A lidar's fan of ranges, from right to left. A range of 0 means no return."""

    tick: float = 0
    x: float = 0
    y: float = 0
    angle_min: float = 0
    angle_step: float = 0
    max_range: float = 0
    ranges: Sequence[float] = ()

    @staticmethod
    def of(body: Mapping[str, Any]) -> Scan:
        """Reads a message of sensor.scan."""
        return known(Scan, {**body, "ranges": body.get("ranges") or ()})

    def angle(self, index: int) -> float:
        """Returns the direction of one of the ranges."""
        return self.angle_min + index * self.angle_step


@dataclass(frozen=True)
class View:
    """Where the camera is, how far it looks down, and the angle across its picture."""

    x: float = 0
    y: float = 0
    z: float = 0
    pitch: float = 0
    fov: float = 0


@dataclass(frozen=True)
class Frame:
    """One picture. For OpenCV: `cv2.imdecode(numpy.frombuffer(frame.jpeg, numpy.uint8), cv2.IMREAD_COLOR)`."""

    tick: float = 0
    view: View = View()
    jpeg: bytes = field(default=b"", repr=False)

    @staticmethod
    def of(body: Mapping[str, Any]) -> Frame:
        """Reads a message of sensor.frame."""
        return Frame(body.get("tick", 0), known(View, body.get("view", {})), base64.b64decode(body.get("jpeg") or ""))


@dataclass(frozen=True)
class Odometry:
    """One reading of the car's motion."""

    tick: float = 0
    speed: float = 0
    yaw_rate: float = 0


@dataclass(frozen=True)
class Input:
    """What a pilot knows at one moment. The scan and the frame are empty unless it needs them."""

    tick: float = 0
    seconds: float = 0
    """Since the last input; 0 for the first."""
    engaged: bool = False
    """False while the pilot's commands are ignored."""
    speed: float = 0
    yaw_rate: float = 0
    measured: bool = False
    """False if speed and yaw_rate are estimated from the throttle and the steering."""
    max_speed: float = 0
    """What the driver and the car's limit allow."""
    params: Mapping[str, float] = field(default_factory=dict)
    scan: Scan = Scan()
    frame: Frame = Frame()
    odometry: Sequence[Odometry] = ()
    """The readings since the last input."""
    moved: Pose = field(default_factory=Pose)
    """The car's motion since the last input, in the frame that it had then."""
    hint: Pose | None = None
    """News of roughly where the car is on the map."""
    xy: Sequence[float] = field(default=(), repr=False)
    """`points` as x, y, x, y and so on, which suits `numpy.reshape(now.xy, (-1, 2))`."""

    @cached_property
    def points(self) -> list[tuple[float, float]]:
        """The scan's returns in the car's frame, from right to left, corrected for the car's motion."""
        return list(zip(self.xy[::2], self.xy[1::2]))


class Command(NamedTuple):
    """What a pilot wants. A plain (speed, steer) will do too."""

    speed: float
    """m/s, negative in reverse."""
    steer: float
    """The wheels' angle, positive to the left."""
    acceleration: float = 0
    """How fast speed is changing, which lets the throttle act ahead of the motor's lag."""
    path: Sequence[tuple[float, float]] = ()
    """Where the car is about to go, from the car: x forward, y left, a point every 10 to 30 cm.

    Automatic braking checks it in place of an arc."""


@dataclass(frozen=True)
class Param:
    """A number that can be tuned from the page, in car.toml and with `--set`."""

    default: float
    min: float
    max: float
    unit: str = ""
    help: str = ""


@dataclass(frozen=True)
class Chassis:
    """The car's shape and abilities. Grip and braking are in m/s²."""

    length: float = 0.45
    width: float = 0.22
    wheelbase: float = 0.26
    max_steer: float = 0.4
    top_speed: float = 13
    grip: float = 5
    braking: float = 3

    def wheel_angle(self, curvature: float) -> float:
        """Returns the steering that follows an arc, whose curvature is one over its radius."""
        return math.atan(curvature * self.wheelbase)


@dataclass(frozen=True)
class Map:
    """An occupancy grid: a byte for each cell, row by row from the bottom. 0 is unknown, 1 free and 2 occupied."""

    width: int
    height: int
    resolution: float
    origin: Pose
    """Of the bottom left corner."""
    cells: bytes = field(repr=False)

    def is_free(self, x: float, y: float) -> bool:
        """Tells whether a place on the map is known to be clear."""
        dx, dy = (x - self.origin.x) / self.resolution, (y - self.origin.y) / self.resolution
        cos, sin = math.cos(self.origin.yaw), math.sin(self.origin.yaw)
        column, row = math.floor(dx * cos + dy * sin), math.floor(dy * cos - dx * sin)
        return 0 <= column < self.width and 0 <= row < self.height and self.cells[row * self.width + column] == 1


@dataclass(frozen=True)
class Setup:
    """What a pilot's `setup` is given, before its first input."""

    chassis: Chassis = Chassis()
    params: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0
    """`random` and `numpy.random` are already seeded with it."""
    map: Map | None = None
    """There if the pilot needs it."""
    centre: Sequence[tuple[float, float]] = ()
    """The way round the map, if that is known."""
    start: Pose | None = None
    """Roughly where the car is on the map, if that is known."""
