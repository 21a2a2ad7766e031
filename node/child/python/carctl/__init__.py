"""The event bus for scripts that `carctl run` starts, and the types of a script pilot.

A script's top level is its start. After that, its handlers and timers run one at a time on the main thread.
`publish`, `send` and `request` are safe from any thread.
"""

from ._bus import (
    Failure,
    Message,
    Subscription,
    Timer,
    Verticle,
    after,
    every,
    messages,
    on,
    on_stop,
    publish,
    ready,
    request,
    send,
    subscribe,
    verticle,
)
from ._car import Chassis, Command, Frame, Input, Lost, Map, NotReady, Odometry, Param, Pose, Scan, Setup, View

__all__ = [
    "Chassis",
    "Command",
    "Failure",
    "Frame",
    "Input",
    "Lost",
    "Map",
    "Message",
    "NotReady",
    "Odometry",
    "Param",
    "Pose",
    "Scan",
    "Setup",
    "Subscription",
    "Timer",
    "Verticle",
    "View",
    "after",
    "every",
    "messages",
    "on",
    "on_stop",
    "publish",
    "ready",
    "request",
    "send",
    "subscribe",
    "verticle",
]
