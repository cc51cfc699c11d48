"""Work that follows each decision, and that a long run of decisions must not wait for."""

import threading
from collections.abc import Callable
from time import monotonic

ALLOWANCE = 2.0  # seconds that one run of calls waits for the work, in all
PAUSE = 2.0  # seconds without a call that end a run, and that later calls' work is put off for


class Paced:
    """Does the work in the call, until a run has used its allowance. Then a thread does it."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work = work
        self._state, self._working = threading.Lock(), threading.Lock()
        self._timer: threading.Timer | None = None
        self._spent = self._last = 0.0

    def __call__(self) -> None:
        with self._state:
            began = monotonic()
            if began - self._last > PAUSE:
                self._spent = 0.0
            self._last = began
            if self._spent >= ALLOWANCE:
                if self._timer is None:
                    self._timer = threading.Timer(PAUSE, self.finish)
                    self._timer.daemon = False  # so that a program which never closes waits for it
                    self._timer.start()
                return
        with self._working:
            self._work()
        with self._state:
            self._last = monotonic()
            self._spent += self._last - began

    def finish(self) -> None:
        """Do whatever was put off, and wait for what is under way."""
        with self._working:
            with self._state:
                timer, self._timer = self._timer, None
            if timer:
                timer.cancel()
                self._work()
