"""Frames to and from carctl: four big-endian bytes of length, then the payload."""

from __future__ import annotations

import base64
import contextlib
import dataclasses
import json
import os
import sys
import threading
import traceback
from typing import Any, BinaryIO

MAX_FRAME = 16 << 20
USUAL_PIPE, WIDEST_PIPE = 64 << 10, 1 << 20
F_SETPIPE_SZ = 1031  # which fcntl names only from Python 3.10


def _plain(value: Any) -> Any:
    if isinstance(value, (bytes, bytearray, memoryview)):
        return base64.b64encode(value).decode()  # as Go reads a []byte
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):  # arrays, and NumPy's numbers
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


def _is_library(file: str) -> bool:
    return "-packages" in file or file.startswith(os.path.dirname(os.__file__))


_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":"), default=_plain).encode


class Wire:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._writing = threading.Lock()
        self._narrow = {incoming, outgoing}

    def _fit(self, pipe: BinaryIO, length: int) -> None:
        """Lets a large frame cross in one go. Only then, since a user's pipes share one allowance of memory."""
        if sys.platform == "linux" and length > USUAL_PIPE and pipe in self._narrow:
            import fcntl

            self._narrow.discard(pipe)
            with contextlib.suppress(OSError):
                fcntl.fcntl(pipe, F_SETPIPE_SZ, WIDEST_PIPE)

    def read_bytes(self) -> bytes:
        head = self._incoming.read(4)
        length = int.from_bytes(head, "big")
        self._fit(self._incoming, length)
        payload = self._incoming.read(length)
        if len(head) < 4 or len(payload) < length:
            raise EOFError("carctl has gone")
        return payload

    def read(self) -> dict[str, Any]:
        envelope: dict[str, Any] = json.loads(self.read_bytes())
        return envelope

    def write(self, **envelope: Any) -> None:
        payload = _encode(envelope).encode()
        if len(payload) > MAX_FRAME:
            raise ValueError(f"the message has {len(payload)} bytes, and may have {MAX_FRAME}")
        with self._writing:
            self._fit(self._outgoing, len(payload))
            self._outgoing.write(len(payload).to_bytes(4, "big") + payload)
            self._outgoing.flush()

    def report(self, error: BaseException, *, fatal: bool) -> None:
        """Sends a line that says what went wrong and where, and under it the traceback without this package's part."""
        trace = traceback.TracebackException.from_exception(error)
        trace.stack[:] = [frame for frame in trace.stack if not frame.filename.startswith(("<carctl>", "<frozen"))]
        if isinstance(error, SyntaxError) and error.filename:
            summary = f"{error.filename}:{error.lineno}: {type(error).__name__}: {error.msg}"
        else:
            own = [frame for frame in trace.stack if not _is_library(frame.filename)]
            where = f"{own[-1].filename}:{own[-1].lineno}: " if own else ""
            summary = f"{where}{type(error).__name__}: {error}".strip(": \n").splitlines()[0][:300]
        details = "".join(trace.format()).rstrip()[-20_000:]
        self.write(type="error", message=summary if details == summary else f"{summary}\n{details}", fatal=fatal)
