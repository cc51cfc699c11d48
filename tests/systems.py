"""Marks for tests that need something which a system lacks."""

import sys

import pytest

ON_WINDOWS = sys.platform == "win32"


def not_on_windows(reason):
    return pytest.mark.skipif(ON_WINDOWS, reason=f"Windows {reason}")


needs_modes = not_on_windows("keeps access lists, and no permission bits")
needs_links = not_on_windows("lets only some users make symbolic links")
needs_signals = not_on_windows("has no POSIX signals")
needs_sh = not_on_windows("has no POSIX shell, and does not run scripts by their first line")
needs_any_name = not_on_windows("refuses this file name")
needs_fifos = not_on_windows("has no named pipes among its files")
