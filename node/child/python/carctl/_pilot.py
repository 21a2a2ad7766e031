"""Calls a pilot script's `setup` and `drive`."""

from __future__ import annotations

import base64
import dataclasses
import faulthandler
import math
import os
import random
import sys
from array import array
from collections.abc import Callable, Mapping
from typing import Any

from . import _bus
from ._car import Chassis, Command, Frame, Input, Lost, Map, NotReady, Odometry, Param, Pose, Scan, Setup, View, known
from ._wire import Wire


def serve(wire: Wire, start: dict[str, Any], load: Callable[[], dict[str, Any]]) -> None:
    """Says what the script declares, and then answers each input. A start with no setup asks only for the first."""
    setup = _setup_of(start["setup"]) if start["setup"] else None
    random.seed(setup.seed if setup else 0)
    script = load()
    declared = _declared(script)
    if setup:
        if numpy := sys.modules.get("numpy"):
            numpy.random.seed(setup.seed)
        if "setup" in script:
            script["setup"](setup)
    faulthandler.cancel_dump_traceback_later()
    wire.write(type="ready", declared=declared)
    while True:
        try:
            step = wire.read()
        except EOFError:
            return
        now = _input_of(step["input"], *(wire.read_bytes() for _ in range(3)))
        # This needs no help from the interpreter, so it also finds a hang inside a C library.
        faulthandler.dump_traceback_later(step["seconds"], exit=True)
        answer = _drive(script, now)
        faulthandler.cancel_dump_traceback_later()
        wire.write(type="answer", **answer)


def _declared(script: dict[str, Any]) -> dict[str, Any]:
    needs, params = script.get("NEEDS", ()), script.get("PARAMS", {})
    if not isinstance(params, Mapping) or not all(isinstance(param, Param) for param in params.values()):
        raise TypeError('PARAMS must be like {"speed": carctl.Param(default=2, min=0.5, max=4)}')
    return {
        "summary": (script.get("__doc__") or "").strip().partition("\n")[0],
        "needs": [needs] if isinstance(needs, str) else list(needs),
        "params": [{"name": name, **dataclasses.asdict(param)} for name, param in params.items()],
        "follows": bool(script.get("FOLLOWS")),
        "drives": callable(script.get("drive")),
    }


def _pose_of(fields: dict[str, float] | None) -> Pose | None:
    return Pose(**fields) if fields else None


def _setup_of(fields: dict[str, Any]) -> Setup:
    grid = fields["map"]
    if grid:
        grid = Map(**{**grid, "origin": Pose(**grid["origin"]), "cells": base64.b64decode(grid["cells"])})
    centre = [(x, y) for x, y in fields["centre"]]
    chassis = known(Chassis, fields["chassis"])
    return Setup(chassis, fields["params"], fields["seed"], grid, centre, _pose_of(fields["start"]))


def _input_of(fields: dict[str, Any], *bulk: bytes) -> Input:
    ranges, xy, jpeg = bulk
    fields.update(
        scan=known(Scan, {**fields["scan"], "ranges": array("f", ranges).tolist()}),
        frame=Frame(fields["frame"]["tick"], known(View, fields["frame"]["view"]), jpeg),
        odometry=[known(Odometry, reading) for reading in fields["odometry"]],
        moved=Pose(**fields["moved"]),
        hint=_pose_of(fields["hint"]),
        xy=array("d", xy),
    )
    return known(Input, fields)


def _drive(script: dict[str, Any], now: Input) -> dict[str, Any]:
    try:
        wish = script["drive"](now)
    except NotReady:
        return {"not_ready": True}
    except Lost as reason:
        return {"lost": str(reason) or "it gave no reason"}
    try:
        command = Command(*wish)
        speed, steer, acceleration = float(command.speed), float(command.steer), float(command.acceleration)
        path = [(float(x), float(y)) for x, y in command.path]
    except (TypeError, ValueError):
        raise TypeError(f"drive must return (speed, steer) or a carctl.Command, and returned {wish!r:.80}") from None
    if not math.isfinite(speed + steer + acceleration + sum(x + y for x, y in path)):
        raise ValueError(f"drive must return finite numbers, and returned {wish!r:.80}")
    return {"speed": speed, "steer": steer, "acceleration": acceleration, "path": path}


def rehearse(script: dict[str, Any], path: str) -> None:
    """Under `carctl run` a pilot has no car to move. It is fed the readings on the bus, and its answers published."""
    declared = _declared(script)
    needs = [str(need).lower() for need in declared["needs"]]
    topics = {"camera": "sensor.frame", "lidar": "sensor.scan", "odometry": "sensor.odometry"}
    pace = next((address for need, address in topics.items() if need in needs), None)
    if pace is None:
        raise ValueError('NEEDS must name "camera", "lidar" or "odometry"')
    name = os.path.splitext(os.path.basename(path))[0].lower()
    config = _bus.verticle().config
    params = {param["name"]: config.get(param["name"], param["default"]) for param in declared["params"]}
    print(f"This is a pilot. To let it drive, use `carctl race --pilot {path}`, `sim --pilot` or `join`.")
    if "map" in needs:
        return
    print(f"Here it moves nothing: it answers each {pace} on pilot.wish.{name}.")
    if "setup" in script:
        script["setup"](Setup(params=params))
    now = Input(params=params, max_speed=Chassis().top_speed)

    def hear(message: _bus.Message) -> None:
        nonlocal now
        now = dataclasses.replace(now, **_sensed(message))
        if message.address == pace:
            tick = message.body.get("tick", 0)
            now = dataclasses.replace(now, tick=tick, seconds=(tick - now.tick) / 1000 if now.tick else 0)
            _bus.publish(f"pilot.wish.{name}", {"tick": tick, **_drive(script, now)})

    for need, address in topics.items():
        if need in needs or need == "odometry":
            _bus.subscribe(address, hear, latest=1)


def _sensed(message: _bus.Message) -> dict[str, Any]:
    if message.address == "sensor.frame":
        return {"frame": Frame.of(message.body)}
    if message.address == "sensor.odometry":
        reading = known(Odometry, message.body)
        return {"odometry": [reading], "speed": reading.speed, "yaw_rate": reading.yaw_rate, "measured": True}
    scan = Scan.of(message.body)
    xy: list[float] = []
    for i, distance in enumerate(scan.ranges):
        if distance:
            xy += scan.x + distance * math.cos(scan.angle(i)), scan.y + distance * math.sin(scan.angle(i))
    return {"scan": scan, "xy": xy}
