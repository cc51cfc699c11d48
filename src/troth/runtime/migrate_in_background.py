"""The process that migrates a home for a caller that cannot wait, such as a hook."""

import sys
from contextlib import closing, suppress

from troth.model.errors import TrothError
from troth.runtime.home import Home
from troth.runtime.migrating import migrate

if __name__ == "__main__":
    with suppress(TrothError), closing(Home(sys.argv[1], create=False, migrate=False)) as older:
        migrate(older, wait=False)
