"""The `troth` command."""

import gc
import os
import sys


def main() -> int:
    # Troth's matrices are small. More threads for them would only spin, and double the CPU time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A hook runs before every prompt, so it skips the command-line library altogether.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        gc.disable()  # it is over too soon to need collecting, or a tidy shutdown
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
