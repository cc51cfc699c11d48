"""Steers the Python under Wine away from two parts of Windows that Wine 8 lacks."""

import _winapi
import sys

del _winapi.CopyFile2  # which `shutil` can do without


class RetryingLocks:
    """SQLite waits for a lock's signal, which Wine never gives. So it sleeps and tries again."""

    @staticmethod
    def find_spec(name, *_):
        if name == "troth.store.sqlite":
            import apsw

            class Connection(apsw.Connection):
                def set_busy_timeout(self, milliseconds):
                    super().set_busy_timeout(milliseconds)
                    self.setlk_timeout(0, 0)

            apsw.Connection = Connection


sys.meta_path.insert(0, RetryingLocks)
