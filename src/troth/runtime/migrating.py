"""Opening a store of an older format: back it up, then migrate it."""

import os
from typing import TYPE_CHECKING

from troth.runtime.backups import back_up
from troth.store import migration, schema

if TYPE_CHECKING:
    from troth.runtime.home import Home


def migrate(home: "Home") -> None:
    with home.backend.writing() as db:
        if db.value("SELECT version FROM head") == schema.VERSION:
            return  # another process was first
        migration.check(db)
        back_up(home, with_key=os.path.exists(home.signing_key_path))
        migration.migrate(db)
        home.index.reset(db)
