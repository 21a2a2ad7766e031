"""The event bus, as a script sees it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from . import _loop
from ._loop import Failure as Failure
from ._loop import Message as Message
from ._loop import Subscription as Subscription
from ._loop import Timer as Timer

Handler = TypeVar("Handler", bound=Callable[[Message], object])
Action = TypeVar("Action", bound=Callable[[], object])


@dataclass(frozen=True)
class Verticle:
    """What the script was deployed as."""

    name: str
    instance: int
    config: dict[str, Any]


def verticle() -> Verticle:
    """Returns the script's name, the number of this instance, and its config."""
    start = _loop.current().start
    return Verticle(start["name"], start["instance"], start["config"] or {})


def subscribe(address: str, handler: Callable[[Message], object], *, latest: int = 0) -> Subscription:
    """Calls handler with each message. Unless it returns None, its result is the reply to a request.

    With `latest`, only that many of the newest messages wait for it. The car's sensors are like that already.
    """
    return _loop.current().subscribe(address, handler, latest)


def on(address: str, *, latest: int = 0) -> Callable[[Handler], Handler]:
    """Is `subscribe` as a decorator."""

    def decorate(handler: Handler) -> Handler:
        subscribe(address, handler, latest=latest)
        return handler

    return decorate


def messages(address: str, *, latest: int = 0) -> Iterator[Message]:
    """Yields messages to a `for` loop on the main thread until the script is stopped. It calls `ready`.

    Other handlers and timers run while it waits.
    """
    loop = _loop.current()
    arrived: list[Message] = []
    with contextlib.closing(loop.subscribe(address, arrived.append, latest)):
        loop.ready()
        while loop.step():
            if arrived:
                yield arrived.pop()


def publish(address: str, body: Any = None, *, headers: Mapping[str, str] | None = None) -> None:
    """Sends body to every consumer."""
    _loop.current().wire.write(type="publish", address=address, body=body, headers=dict(headers or {}))


def send(address: str, body: Any = None, *, headers: Mapping[str, str] | None = None) -> None:
    """Sends body to one consumer."""
    _loop.current().wire.write(type="send", address=address, body=body, headers=dict(headers or {}))


def request(address: str, body: Any = None, *, headers: Mapping[str, str] | None = None, timeout: float = 30) -> Any:
    """Sends body to one consumer, and blocks for up to 30 seconds. Returns the reply's body, or raises `Failure`."""
    return _loop.current().request(address, body, {**(headers or {}), "timeout": str(max(round(timeout * 1000), 1))})


def after(seconds: float, action: Callable[[], object]) -> Timer:
    """Calls action once."""
    return _loop.current().schedule(seconds, Timer(action, 0))


def every(seconds: float, action: Callable[[], object]) -> Timer:
    """Calls action again and again. Turns that a stall swallowed are skipped."""
    if not seconds > 0:
        raise ValueError(f"every needs a positive number of seconds, not {seconds}")
    return _loop.current().schedule(seconds, Timer(action, seconds))


def on_stop(action: Action) -> Action:
    """Calls action when the script is undeployed. It may be used as a decorator."""
    _loop.current().stop_actions.append(action)
    return action


def ready() -> None:
    """Says that the script has started. Only a script whose top level never ends needs to."""
    _loop.current().ready()
