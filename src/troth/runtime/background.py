"""Work that is too long for a hook, and must go on after the hook has ended."""

import subprocess
import sys
import warnings

if sys.platform == "win32":  # which has no sessions, and ends a console's processes with it
    _APART = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
else:
    _APART = 0


def start(module: str, *arguments: str) -> None:
    """Run a module of Troth in a process of its own, which the host does not wait for or end."""
    # With -P, no file of the current project can be imported in place of one of Troth's.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_APART,
    )
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        del process  # Python warns that it is still running, which is the point
