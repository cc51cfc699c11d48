"""SQL lives in the store, and a read of memories, proposals or turns cannot skip the reader."""

import ast
import re
from pathlib import Path

import pytest

import troth
from troth.core import lookup
from troth.store.queries import details, episodes

SOURCE = Path(troth.__file__).parent
QUERIES = [*SOURCE.glob("store/queries/*.py"), *SOURCE.glob("store/working/*.py")]
# The search index has tables of its own, and some other programs keep a database.
MAY_HAVE_SQL = ("store/", "search/", "capture/transcripts/", "capture/other_systems/")
# What a write must know, whoever is calling.
UNFILTERED = {"unfiltered", "storing", "erasure", "moving", "decisions"}
# These say only whether any row exists.
SHOW_NO_ROW = {"any_held", "emptied", "was_imported"}
# These say only in which users' workareas to look. The visibility rule is applied to those next.
SHOW_NO_ROW |= {"with_held", "user_workareas"}

SQL = re.compile(
    r"\b(SELECT\b.*\bFROM|INSERT INTO|DELETE FROM|UPDATE \w+ SET|ORDER BY|PRAGMA)\b"
    r"|\bIN \(\?\*\)|\b[a-z]\.\w+ (=|<>) [?']",
    re.DOTALL,
)
RAW_ACCESS = re.compile(
    r"\bdb\.(rows?|value|column|run|run_many)\(|view\.(select|visible|in_force|own_turns|claims)\("
)
PRIVATE_ROWS = re.compile(
    r"(FROM|JOIN) (memories|proposals|episodes|evidence)\b|\{(SELECT_RECORDS|EVIDENCE)\}"
)
APPLIES_THE_RULE = re.compile(r"view\.(select|visible|in_force|own_turns|shelves|scope)\b")
# Values that only a query limited to the reader can make.
ALREADY_CHECKED = re.compile(r"\b(Visible|Pending|Inbox)\b")


def sources():
    for file in SOURCE.rglob("*.py"):
        yield file.relative_to(SOURCE).as_posix(), file.read_text(encoding="utf-8")


def has_sql(text):
    constants = (node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
    return bool(RAW_ACCESS.search(text)) or any(
        isinstance(value, str) and SQL.search(value) for value in constants
    )


def unguarded(text):
    """The functions that read private rows, with no view applied and no checked value taken."""
    return [
        node.name
        for node in ast.parse(text).body
        if isinstance(node, ast.FunctionDef)
        and node.name not in SHOW_NO_ROW
        and PRIVATE_ROWS.search(body := ast.unparse(node))
        and not APPLIES_THE_RULE.search(body)
        and not ALREADY_CHECKED.search(ast.unparse(node.args))
    ]


def test_no_sql_is_written_outside_the_store():
    found = {
        name for name, text in sources() if not name.startswith(MAY_HAVE_SQL) and has_sql(text)
    }
    assert found == set()


def test_every_read_of_private_rows_is_limited_to_its_reader():
    found = {
        file.stem: names
        for file in QUERIES
        if file.stem not in UNFILTERED and (names := unguarded(file.read_text(encoding="utf-8")))
    }
    assert found == {}


def test_only_the_write_path_imports_the_unfiltered_reads():
    for name, text in sources():
        imported = {
            part
            for node in ast.walk(ast.parse(text))
            if isinstance(node, ast.ImportFrom) and node.module.startswith("troth.store.queries")
            for part in (node.module.rpartition(".")[2], *(alias.name for alias in node.names))
        }
        writes = name.startswith(("core/", "store/", "ops/erasure/")) or "writing" in text.lower()
        assert writes or imported.isdisjoint(UNFILTERED), name


def test_only_the_visibility_rule_calls_a_record_visible():
    makers = {name for name, text in sources() if re.search(r"\bVisible\(|cast\(Visible", text)}
    assert makers == {"store/queries/proposals.py"}


def test_the_checks_notice_what_they_look_for():
    assert has_sql('find(view, "m.kind = ?", kind)')
    assert has_sql("request.db.rows(query)")
    assert not has_sql('"Select a memory from the list."')
    assert unguarded('def peek(view): return view.db.rows("SELECT text FROM memories")') == ["peek"]


def test_a_hidden_memory_cannot_be_fetched_by_its_number(memory):
    for name in ("shop", "blog"):
        memory.create_workarea(name)
    memory.remember("The shop deploys on Tuesdays", workarea="shop")
    with memory.connection.reading("shop") as request:
        assert len(lookup.memories(request.view("search"), [1])) == 1
    with memory.connection.reading("blog") as request:
        assert details.stored(request.view("search"), [1]) == []
        with pytest.raises(KeyError):
            lookup.memories(request.view("search"), [1])


def test_a_reviewers_view_has_nobody_elses_turns(memory, open_troth):
    path = memory.create_workarea("shop").path
    memory.add_session("s1", [troth.Turn(role="user", text="Use pnpm here")], workarea=path)
    key = memory.issue_key("bo", person="bo", role="reviewer", held_by="human").key
    memory.grant("bo", path)
    for client, count in ((memory, 1), (open_troth(key), 0)):
        with client.connection.reading() as request:
            assert path in request.reviewable()
            assert len(episodes.by_number(request.review_view(), [1])) == count
