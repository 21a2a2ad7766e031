"""Makes the carctl package importable from the sources that follow on `incoming`, and runs the script."""

import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("carctl needs Python 3.9 or later; name an interpreter with --python or CARCTL_PYTHON")
if sys.path[0] == "":
    del sys.path[0]  # the working folder, whose files could pass for the standard library's

import json
import os
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import BinaryIO, Optional

incoming: BinaryIO = globals()["incoming"]
sources: "dict[str, str]" = json.loads(incoming.readline())


class Importer:
    def find_spec(self, name: str, path: object = None, target: object = None) -> Optional[ModuleSpec]:
        package, _, module = name.partition(".")
        file = (module or "__init__") + ".py"
        if package != "carctl" or file not in sources:
            return None
        return ModuleSpec(name, self, loader_state=file, is_package=not module)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        file = module.__spec__.loader_state
        exec(compile(sources[file], "<carctl>/" + file, "exec"), vars(module))


sys.meta_path.insert(0, Importer())

# The frames get the pipes to themselves: whatever the script or a C library prints goes to the log.
outgoing = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

from carctl._main import main  # noqa: E402

main(incoming, outgoing, sys.argv[1])
