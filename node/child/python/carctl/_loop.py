"""The script's event loop, and the thread that reads for it."""

from __future__ import annotations

import _thread
import contextlib
import faulthandler
import heapq
import itertools
import queue
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ._wire import Wire

MAILBOX = 4096


class Failure(Exception):  # noqa: N818
    """A request failed. A handler may raise it, to fail the request that it was given."""

    def __init__(self, message: str, code: int = 0, kind: str = "RECIPIENT_FAILURE") -> None:
        super().__init__(message)
        self.code = code
        self.kind = kind
        """RECIPIENT_FAILURE, NO_HANDLERS, TIMEOUT, MAILBOX_FULL or ERROR."""


@dataclass
class Message:
    """What a handler is given. It may be kept, and answered later from any thread."""

    address: str
    body: Any
    headers: dict[str, Any] = field(default_factory=dict)
    _reply_address: str | None = field(default=None, repr=False)

    def reply(self, body: Any = None) -> None:
        """Answers a request. The first answer wins, and answering any other message does nothing."""
        self._answer(body=body)

    def fail(self, message: str, code: int = 0) -> None:
        """Answers a request with a failure."""
        self._answer(failureCode=code, message=message)

    def _answer(self, **answer: Any) -> None:
        if self._reply_address:
            current().wire.write(type="send", address=self._reply_address, **answer)
            self._reply_address = None


class Subscription:
    """One handler of an address."""

    def __init__(self, address: str, handler: Callable[[Message], object], latest: int) -> None:
        self.address, self._handler, self._latest = address, handler, latest
        self._waiting: deque[Message] = deque()
        self._warned = False

    def close(self) -> None:
        """Stops the messages."""
        current().unsubscribe(self)


class Timer:
    """A call that is to come."""

    def __init__(self, action: Callable[[], object], period: float) -> None:
        self._action: Callable[[], object] | None = action
        self._period = period

    def cancel(self) -> None:
        """Keeps it from coming."""
        self._action = None


class Loop:
    def __init__(self, wire: Wire, start: dict[str, Any]) -> None:
        self.wire, self.start = wire, start
        self.stop_actions: list[Callable[[], object]] = []
        self.stopping = False
        self.unwound = False  # whether the stop has reached the main thread
        self._looping = False  # whether the main thread comes back to step
        self._ready = False
        self._numbers = itertools.count()
        self._replies: dict[str, queue.SimpleQueue[dict[str, Any]]] = {}
        self._changed = threading.Condition()  # guards the rest
        self._subscriptions: dict[str, deque[Subscription]] = {}
        self._due: deque[Subscription] = deque()  # once for each waiting message
        self._timers: list[tuple[float, int, Timer]] = []

    def ready(self) -> None:
        if not self._ready:
            self._ready = True
            faulthandler.cancel_dump_traceback_later()
            self.wire.write(type="ready")

    def run(self) -> None:
        with self._changed:
            self._looping = True
        self.ready()
        while self.step():
            pass

    def subscribe(self, address: str, handler: Callable[[Message], object], latest: int) -> Subscription:
        if not isinstance(address, str):
            raise TypeError('an address is a string, as in @carctl.on("sensor.scan")')
        subscription = Subscription(address, handler, latest)
        with self._changed:
            if address not in self._subscriptions:
                self.wire.write(type="register", address=address)
            self._subscriptions.setdefault(address, deque()).append(subscription)
        return subscription

    def unsubscribe(self, subscription: Subscription) -> None:
        with self._changed:
            others = self._subscriptions.get(subscription.address, deque())
            if subscription not in others:
                return
            others.remove(subscription)
            if not others:
                del self._subscriptions[subscription.address]
                self.wire.write(type="unregister", address=subscription.address)
            self._due = deque(due for due in self._due if due is not subscription)
        while subscription._waiting:
            subscription._waiting.popleft().fail("the consumer has gone", -1)

    def schedule(self, seconds: float, timer: Timer) -> Timer:
        with self._changed:
            heapq.heappush(self._timers, (time.monotonic() + seconds, next(self._numbers), timer))
            self._changed.notify()
        return timer

    def request(self, address: str, body: Any, headers: dict[str, str]) -> Any:
        reply_address = f"reply.{next(self._numbers)}"
        replies = self._replies[reply_address] = queue.SimpleQueue()
        try:
            self.wire.write(type="send", address=address, body=body, headers=headers, replyAddress=reply_address)
            reply = replies.get(timeout=int(headers["timeout"]) / 1000 + 1)
        except queue.Empty:  # it was refused before its reply address was read
            raise Failure(f"no answer from {address}", -1, "TIMEOUT") from None
        finally:
            del self._replies[reply_address]
        if reply["type"] == "err":
            raise Failure(reply.get("detail", reply["message"]), reply["failureCode"], reply["failureType"])
        return reply["body"]

    def listen(self) -> None:
        """Reads all the time, so that stale messages are dropped here and do not wait in the pipe."""
        with contextlib.suppress(EOFError):
            while True:
                envelope = self.wire.read()
                if replies := self._replies.get(envelope.get("address", "")):
                    replies.put(envelope)
                elif envelope["type"] == "message":
                    self._enqueue(envelope)
                elif envelope["type"] == "err":
                    reason = envelope.get("detail", envelope["message"])
                    print(f"{envelope.get('sourceAddress', 'a message')} was refused: {reason}", file=sys.stderr)
                elif envelope["type"] == "stop":
                    self._stop()
        self._stop()

    def _stop(self) -> None:
        with self._changed:
            interrupt = not self.stopping and not self._looping
            self.stopping = True
            self._changed.notify()
        if interrupt and sys.platform != "win32":
            # A signal ends a sleep, unless it comes just as that begins. So it is sent until it has been heard.
            while True:
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
                time.sleep(0.02)
                if self.unwound or signal.getsignal(signal.SIGINT) != self.on_interrupt:
                    return
        elif interrupt:
            _thread.interrupt_main()

    def on_interrupt(self, *_: object) -> None:
        if not self.unwound:
            self.unwound = self.stopping
            raise KeyboardInterrupt

    def _enqueue(self, envelope: dict[str, Any]) -> None:
        message = Message(envelope["address"], envelope["body"], envelope["headers"], envelope.get("replyAddress"))
        dropped = []
        with self._changed:
            takers = list(self._subscriptions.get(message.address, ()))
            if not takers:
                dropped.append(message)
            elif envelope["send"]:
                del takers[1:]
                self._subscriptions[message.address].rotate(-1)
            for taker in takers:
                latest = taker._latest or envelope.get("keepLatest", 0)
                if len(taker._waiting) < (latest or MAILBOX):
                    taker._waiting.append(message)
                    self._due.append(taker)
                elif latest:
                    dropped.append(taker._waiting.popleft())
                    taker._waiting.append(message)
                else:
                    dropped.append(message)
                    if not taker._warned:
                        taker._warned = True
                        print(f"{MAILBOX} messages wait on {taker.address}, so more are dropped", file=sys.stderr)
            self._changed.notify()
        for lost in dropped:
            lost.fail("the script's mailbox dropped the request", -1)

    def step(self) -> bool:
        """Waits for the timers or the message that are due next, and runs them. Returns False once told to stop."""
        with self._changed:
            self._looping = True
            if not self._due and not self.stopping:
                self._changed.wait(min(self._timers[0][0] - time.monotonic(), 3600) if self._timers else None)
            if self.stopping:
                return False
        self._fire_timer()
        with self._changed:
            if not self._due:
                return True
            taker = self._due.popleft()
            message = taker._waiting.popleft()
        self._handle(taker._handler, message)
        return True

    def _fire_timer(self) -> None:
        with self._changed:
            now = time.monotonic()
            if not self._timers or self._timers[0][0] > now:
                return
            due, number, timer = heapq.heappop(self._timers)
            action = timer._action
            if action and timer._period:
                heapq.heappush(self._timers, (now + timer._period - (now - due) % timer._period, number, timer))
        if action:
            _refuse_coroutine(action())

    def _handle(self, handler: Callable[[Message], object], message: Message) -> None:
        asked = message._reply_address is not None
        try:
            if (result := _refuse_coroutine(handler(message))) is not None:
                message.reply(result)
        except Exception as error:
            if not asked:
                raise
            if isinstance(error, Failure):
                message.fail(str(error), error.code)
            else:  # one bad request should not cost everybody else the service
                self.wire.report(error, fatal=False)
                message.fail(f"{type(error).__name__}: {error}", -1)


def _refuse_coroutine(result: object) -> object:
    if hasattr(result, "__await__"):
        raise TypeError("a handler cannot be async; use a plain def, in which carctl.request may block")
    return result


running: Loop | None = None


def current() -> Loop:
    if running is None:
        raise RuntimeError("the bus is there only under `carctl run SCRIPT`, and not for a pilot that is driving")
    return running
