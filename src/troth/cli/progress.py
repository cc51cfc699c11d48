"""One line on the terminal that names the running step of long work, and shows how far it is."""

from rich import progress
from rich.console import Console

# The operations that begin a new step of `ingest` and its kin.
STEPS = {
    "bookmarks": "Reading transcripts",
    "add_session": "Reading transcripts",
    "extract_sessions": "Finding memories",
    "pending_jobs": "Finding memories",
    "consolidation_inputs": "Tidying up",
    "index": "Preparing search",
}


class Bar(progress.Progress):
    """It pulses until a step says how long it is, and is erased when the work ends."""

    def __init__(self, label: str) -> None:
        super().__init__(
            progress.TextColumn("{task.description:<19}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=5,
        )
        self._label, self._step = label, self.add_task(label, total=None)

    def begin(self, operation: str) -> None:
        if (label := STEPS.get(operation, self._label)) != self._label:
            self.remove_task(self._step)
            self._label, self._step = label, self.add_task(label, total=None)

    def report(self, done: int, total: int) -> None:
        # A step often has more to do after its last item, so the clock must keep running.
        self.update(self._step, completed=min(done, 0.99 * total), total=total)
