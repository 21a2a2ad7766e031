"""Heads for the open space that the lidar sees.

carctl race --pilot examples/pilots/middle.py
"""

import math

import carctl

NEEDS = ["lidar"]
PARAMS = {
    "speed": carctl.Param(default=2, min=0.5, max=4, unit="m/s", help="On a straight"),
    "gain": carctl.Param(default=0.8, min=0.1, max=2, help="How hard it turns towards the space"),
}
SIGHT = 3  # m; anything further is simply open


def drive(now: carctl.Input) -> carctl.Command:
    # Each direction ahead has a vote, which grows with the room that way.
    votes = turn = 0.0
    for i, distance in enumerate(now.scan.ranges):
        angle = now.scan.angle(i)
        if abs(angle) < math.pi / 2:
            vote = min(distance or SIGHT, SIGHT) ** 2
            votes += vote
            turn += vote * angle
    if not votes:
        raise carctl.Lost("it sees nothing ahead")
    steer = now.params["gain"] * turn / votes
    return carctl.Command(speed=now.params["speed"] / (1 + 2 * abs(steer)), steer=steer)
