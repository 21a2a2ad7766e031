"""Follows a yellow line with OpenCV.

pip install opencv-python-headless
carctl race --pilot examples/pilots/tape.py
"""

import math

import cv2
import numpy as np

import carctl

NEEDS = ["camera"]
PARAMS = {
    "speed": carctl.Param(default=1.5, min=0.3, max=3, unit="m/s"),
    "lookahead": carctl.Param(default=0.9, min=0.4, max=2, unit="m", help="How far along the line it aims"),
}
YELLOW = np.array([20, 100, 100]), np.array([35, 255, 255])  # hue, saturation and value, from and to

chassis = carctl.Chassis()


def setup(given: carctl.Setup) -> None:
    global chassis
    chassis = given.chassis


def drive(now: carctl.Input) -> carctl.Command:
    picture = cv2.imdecode(np.frombuffer(now.frame.jpeg, np.uint8), cv2.IMREAD_COLOR)
    if picture is None:
        raise carctl.Lost("the picture is broken")
    rows, columns = np.nonzero(cv2.inRange(cv2.cvtColor(picture, cv2.COLOR_BGR2HSV), *YELLOW))

    # Follow the ray of each yellow pixel down to the floor.
    view, (height, width) = now.frame.view, picture.shape[:2]
    focal = width / 2 / math.tan(view.fov / 2)
    left, below = (width / 2 - columns) / focal, (rows - height / 2) / focal
    reach = view.z / np.maximum(math.sin(view.pitch) + below * math.cos(view.pitch), 1e-3)
    x = view.x + reach * (math.cos(view.pitch) - below * math.sin(view.pitch))
    y = view.y + reach * left

    near = np.abs(np.hypot(x, y) - now.params["lookahead"]) < 0.4
    if not near.any():
        raise carctl.Lost("it sees no line")
    aim_x, aim_y = float(np.median(x[near])), float(np.median(y[near]))
    return carctl.Command(speed=now.params["speed"], steer=chassis.wheel_angle(2 * aim_y / (aim_x**2 + aim_y**2)))
