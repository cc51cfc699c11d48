"""Work that is too long for a hook, and must go on after the hook has ended."""

import subprocess
import sys
import warnings


def start(module: str, *arguments: str) -> None:
    """Run a module of Troth in a process of its own, which the host does not wait for or end."""
    # With -P, no file of the current project can be imported in place of one of Troth's.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        del process  # Python warns that it is still running, which is the point
