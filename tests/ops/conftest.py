import re
from contextlib import ExitStack

import pytest
from store.homes import sample
from systems import files_with

import troth
from troth import TrothError
from troth.store import entries, schema


@pytest.fixture
def sql(memory):
    """Runs a statement on the store, behind Troth's back."""

    def run(statement, *parameters):
        with memory.connection.home.backend.writing() as db:
            if db.dialect == "sqlite":  # where `texts` is a view
                statement = re.sub(
                    r"^(UPDATE|\w+ (FROM|INTO)) texts", r"\1 stored_texts", statement
                )
                statement = statement.replace("DROP TABLE texts", "DROP VIEW texts")
            return db.rows(statement, *parameters)

    return run


@pytest.fixture(scope="session")
def dump():
    """Every row of a store, apart from its head and search index."""

    def rows(client):
        tables = ("texts", *schema.DERIVED_TABLES, *schema.WORKING_TABLES)
        with client.connection.home.backend.reading() as db:
            found = {name: sorted(db.rows(f"SELECT * FROM {name}"), key=repr) for name in tables}
            # SQLite compresses some entries, and PostgreSQL does not.
            return {"journal": [*map(tuple, entries.select(db, "seq > 0 ORDER BY seq"))], **found}

    return rows


@pytest.fixture
def holding(memory, dump, tmp_path):
    """The tables and the files, anywhere in the test's folder, that have some words."""

    def find(words, but=()):
        wanted = words.lower()
        found = [name for name, rows in dump(memory).items() if wanted in repr(rows).lower()]
        files = [path for path in tmp_path.rglob("*") if path.is_file() and path not in but]
        return found + files_with(words, files)

    return find


@pytest.fixture
def busy(home, memory):
    """The home as its owner, with every kind of entry in it."""
    sample.fill(home)
    return memory


@pytest.fixture(scope="session")
def code_of():
    def code(action, *args, **kwargs):
        with pytest.raises(TrothError) as refusal:
            action(*args, **kwargs)
        return refusal.value.code

    return code


@pytest.fixture
def open_other(tmp_path, monkeypatch):
    """Opens another home, which is on SQLite wherever the test's own is."""
    with ExitStack() as stack:

        def open_(name="other"):
            with monkeypatch.context() as patch:
                patch.delenv("TROTH_DATABASE_URL", raising=False)
                return stack.enter_context(troth.open(tmp_path / name))

        yield open_
