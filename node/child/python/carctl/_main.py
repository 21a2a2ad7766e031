"""Runs a script: as a verticle, or as a pilot if that is what carctl's first frame asks for."""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import os
import signal
import sys
import threading
import time
from types import ModuleType
from typing import Any, BinaryIO

from . import _loop, _pilot
from ._wire import Wire


def main(incoming: BinaryIO, outgoing: BinaryIO, path: str) -> None:
    wire = Wire(incoming, outgoing)
    start = wire.read()
    faulthandler.enable()
    faulthandler.dump_traceback_later(max(start["readyBy"] - time.time(), 0.01), exit=True)
    status = 0
    try:
        if start["type"] == "pilot":
            _pilot.serve(wire, start, lambda: _load(path))
        else:
            _serve(wire, start, path)
    except BaseException as error:
        status = 1
        with contextlib.suppress(OSError):
            wire.report(error, fatal=True)
    atexit._run_exitfuncs()
    os._exit(status)  # without waiting for the script's threads


def _load(path: str) -> dict[str, Any]:
    """Runs a script's top level as `python PATH` would, and returns its globals."""
    sys.argv = [path]
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    script = sys.modules["__main__"] = ModuleType("__main__")
    script.__file__ = os.path.abspath(path)
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    try:
        exec(code, vars(script))
    except SystemExit as leaving:  # as in sys.exit(main())
        if leaving.code:
            raise
    return vars(script)


def _serve(wire: Wire, start: dict[str, Any], path: str) -> None:
    loop = _loop.running = _loop.Loop(wire, start)
    signal.signal(signal.SIGINT, loop.on_interrupt)
    threading.Thread(target=loop.listen, name="carctl", daemon=True).start()
    try:
        script = _load(path)
        if "NEEDS" in script and "drive" in script:
            _pilot.rehearse(script, path)
        loop.run()
        loop.unwound = True
    except KeyboardInterrupt:
        if not loop.stopping:
            raise
    for action in reversed(loop.stop_actions):
        action()
