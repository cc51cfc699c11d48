"""The `troth` command."""

import gc
import os
import sys
from _collections_abc import Sequence
from _frozen_importlib import ModuleSpec  # these are loaded already, and `importlib` is not
from _frozen_importlib_external import SourceFileLoader


class _OwnModule(SourceFileLoader):
    """Goes straight to Troth's own files. Searching for each and buffering it cost a hook 5%."""

    def get_data(self, path: str) -> bytes:
        with open(path, "rb", buffering=0) as file:
            return file.readall()

    @staticmethod
    def find_spec(
        name: str, folders: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not (folders and name.startswith("troth.")):
            return None
        stem = f"{folders[0]}{os.sep}{name.rpartition('.')[2]}"
        for file, inside in (f"{stem}.py", None), (f"{stem}{os.sep}__init__.py", [stem]):
            if os.access(file, os.F_OK):
                spec = ModuleSpec(name, _OwnModule(name, file), origin=file)
                spec.submodule_search_locations, spec.has_location = inside, True
                return spec
        return None


def main() -> int:
    sys.meta_path.insert(0, _OwnModule)
    # Troth's matrices are small. More threads for them would only spin, and double the CPU time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A hook runs before every prompt, so it skips the command-line library altogether.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        gc.disable()  # it is over too soon to need collecting, or a tidy shutdown
        from troth.model import do_without_typing

        do_without_typing()
        from troth.hosts.hook import main as hook

        os._exit(hook(sys.argv[2:]))
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    import atexit

    statuses: list[int] = []
    atexit.register(_leave, statuses)  # first, so that it runs last
    from troth.cli.main import main as cli

    statuses.append(cli(sys.argv[1:]))
    return statuses[0]


def _leave(statuses: list[int]) -> None:
    """After a command that ran to its end, skip taking the modules apart: it takes 5 to 10 ms."""
    if statuses:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(statuses[0])


if __name__ == "__main__":
    sys.exit(main())
