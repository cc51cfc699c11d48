"""Writes that share a commit still succeed and fail one by one."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import troth


@pytest.fixture
def together(memory):
    """Runs writes as one group, in order, and gives their futures."""
    home = memory.connection.home
    home.group_writes()

    def run(*writes):
        futures = []
        with ThreadPoolExecutor(len(writes)) as pool, home.writing():
            memory.remember(about="first", claim="stays")
            for write in writes:
                futures.append(pool.submit(write))
                while len(home._groups._waiting) < len(futures):
                    time.sleep(0.001)
        return futures

    return run


def subjects(memory):
    return sorted(each.about for each in memory.learnings())


def test_waiting_writes_share_one_commit(memory, together, monkeypatch):
    index, commits = memory.connection.home.index, []
    follow = index.follow
    monkeypatch.setattr(index, "follow", lambda db: commits.append(follow(db)))
    together(*(lambda name=name: memory.remember(about=name, claim="stays") for name in "abc"))
    assert len(commits) == 1
    assert subjects(memory) == ["a", "b", "c", "first"]
    assert len(memory.search("stays", mode="keyword")) == 4


def test_a_write_that_fails_leaves_nothing_and_spares_the_others(memory, together):
    def refused():
        with memory.connection.home.writing():
            memory.create_workarea("gone")
            memory.remember(about="gone", claim="stays")
            memory.remember("")

    def faulty():
        with memory.connection.home.writing() as journal:
            memory.remember(about="gone", claim="stays")
            journal.db.run("INSERT INTO journal SELECT * FROM journal")

    done = together(refused, faulty, lambda: memory.remember(about="last", claim="stays"))
    assert done[0].exception().code == "memory.empty"
    assert "unique" in str(done[1].exception()).lower()
    assert done[2].result().state == "approved"
    assert subjects(memory) == ["first", "last"]
    assert not [area for area in memory.workareas() if "gone" in area.path]
    memory.verify()


def test_no_write_is_acknowledged_if_the_transaction_is_lost(memory, together):
    acknowledged = []

    def loses_it():
        with memory.connection.home.writing() as journal:
            journal.db.run("ROLLBACK")  # as SQLite does by itself on a full disk
            raise OSError

    with pytest.raises(troth.TrothError):
        together(lambda: acknowledged.append(memory.remember(about="a", claim="stays")), loses_it)
    assert acknowledged == subjects(memory) == []
    memory.remember(about="later", claim="stays")
    assert subjects(memory) == ["later"]
