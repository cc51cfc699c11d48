import json

import pytest

from troth import Turn
from troth.store import schema
from troth.store.chain import Entry
from troth.store.journal import entries

TEXT = "(SELECT content FROM memories WHERE text = 'Deploys go out on Tuesdays')"


@pytest.mark.parametrize(
    ("tampering", "part", "entry"),
    [
        ("UPDATE journal SET actor = 'ana' WHERE seq IN (9, 12)", "journal", 9),
        ("UPDATE journal SET body = '{' WHERE seq = 9", "journal", 9),
        ("DELETE FROM journal WHERE seq = 9", "journal", 9),
        ("UPDATE journal SET seq = -seq WHERE seq = 9", "journal", 1),
        ("DELETE FROM journal WHERE seq > 20", "journal", 21),
        (
            "INSERT INTO journal SELECT 999, at, actor, action, body, hash FROM journal LIMIT 1",
            "journal",
            None,
        ),
        ("UPDATE head SET signature = 'zz'", "head", None),
        ("DELETE FROM head", "head", None),
        (f"UPDATE texts SET body = 'Deploy on Fridays' WHERE digest = {TEXT}", "text", None),
        (f"DELETE FROM texts WHERE digest = {TEXT}", "text", None),
        ("INSERT INTO texts (digest, salt, body) VALUES ('a', 'b', 'Deploy')", "text", None),
        ("DROP TABLE texts", "journal", None),
    ],
)
def test_a_tampered_journal_is_caught_and_is_not_rebuilt_from(
    busy, sql, code_of, tampering, part, entry
):
    assert busy.verify().ok
    sql(tampering)
    fault = busy.verify().fault
    assert (fault.part, fault.entry) == (part, entry or fault.entry)
    assert "Deploy" not in repr(fault)
    assert code_of(busy.rebuild) == "journal.broken"


def test_entries_that_change_places_are_caught(busy, sql):
    for old, new in ((7, 0), (8, 7), (0, 8)):
        sql("UPDATE journal SET seq = ? WHERE seq = ?", new, old)
    assert busy.verify().fault.entry == 7


def test_a_chain_hashed_anew_lacks_the_signature_and_takes_no_more_writes(busy, code_of):
    with busy.connection.home.backend.writing() as db:
        last = db.value("SELECT hash FROM journal WHERE seq = 8")
        for entry in list(entries(db, after=8)):
            last = Entry(*entry)._replace(actor="ana").hashed(last)
            db.run("UPDATE journal SET actor = 'ana', hash = ? WHERE seq = ?", last, entry.seq)
        db.run("UPDATE head SET hash = ?", last)
    assert busy.verify().fault.part == "head"
    assert code_of(busy.remember, "Anything") == "journal.bad_signature"


@pytest.mark.sqlite_only
@pytest.mark.parametrize("garbage", ["CAST(x'ff00fe' AS TEXT)", "x'ff00fe'", "1.5"])
@pytest.mark.parametrize(
    "place", ["journal SET body", "journal SET at", "texts SET body", "memories SET text"]
)
def test_garbled_bytes_are_a_fault_and_no_crash(memory, sql, place, garbage):
    memory.remember("Deploys go out on Tuesdays")
    sql(f"UPDATE {place} = {garbage} WHERE rowid = {1 if 'memories' in place else 2}")
    fault = memory.verify().fault
    assert fault.entry == {"j": 2, "t": 4, "m": None}[place[0]]


def test_a_row_changed_or_lost_in_any_table_is_caught_and_rebuilt(busy, sql, dump):
    sound = dump(busy)
    for table in schema.DERIVED_TABLES:
        assert sound[table], f"sample.py leaves {table} empty"
        sql(f"DELETE FROM {table}")
        assert f"table {table}," in busy.verify().fault.message
        busy.rebuild()
    assert dump(busy) == sound


@pytest.mark.parametrize(
    ("tampering", "part"),
    [
        ("UPDATE memories SET text = 'Deploy on Fridays' WHERE no = 3", "table"),
        ("UPDATE proposals SET state = 'approved' WHERE state = 'held'", "table"),
        ("INSERT INTO grants VALUES ('ana', 'universe.owner', 'grant')", "table"),
        ("ALTER TABLE evidence DROP COLUMN quote", "table"),
        ("DROP TABLE keys", "table"),
        ("UPDATE search_episodes SET shelf = 99", "index"),
        ("UPDATE search_memories SET terms = counts", "index"),
        ("DELETE FROM search_memories WHERE no = 1", "index"),
        ("DELETE FROM search_holders WHERE no = 1", "index"),
        ("UPDATE search_state SET followed = 9999", "index"),
        ("DROP TABLE search_memories", "index"),
    ],
)
def test_tampered_tables_are_caught_and_rebuilt_with_a_backup(
    busy, sql, dump, open_other, tampering, part
):
    sound = dump(busy)
    sql(tampering)
    fault = busy.verify().fault
    assert fault.part == part and "Deploy" not in repr(fault)
    saved = busy.rebuild().backup
    assert busy.verify().ok and dump(busy) == sound
    assert busy.search("deploys", mode="keyword")[0].text == "Deploys go out on Tuesdays"
    assert open_other(saved).verify().entries == len(sound["journal"])


def test_a_tampered_index_shows_no_hidden_text(memory, member, sql):
    ana = member("ana")
    for client, name in ((ana, "hers"), (memory, "hidden")):
        client.remember(f"The kestrel is {name}")
        client.add_session("s", [Turn("user", f"The kestrel is {name}")])
    for table in ("search_memories", "search_episodes"):
        sql(f"UPDATE {table} SET shelf = (SELECT shelf FROM {table} WHERE no = 1)")
    shown = repr(
        (
            ana.search("kestrel", mode="keyword"),
            ana.search_sessions("kestrel", mode="keyword"),
            ana.prompt_context("Where is the kestrel?"),
            ana.remember("The kestrel is not hidden"),
        )
    )
    assert "is hers" in shown and "is hidden" not in shown


def test_a_running_process_drops_what_it_cached_before_a_rebuild(memory, member, sql):
    memory.remember("The kestrel is hidden")
    ana = member("ana")
    sql("INSERT INTO grants VALUES ('ana', 'universe.owner', 'grant')")
    sql("UPDATE search_memories SET terms = ?, counts = ?", b"", b"")
    sql("UPDATE head SET directory_stamp = 'other'")
    assert ana.learnings(workarea="owner") == memory.search("kestrel", mode="keyword") == []
    memory.rebuild()
    assert "universe.owner" not in repr(ana.workareas())
    assert len(memory.search("kestrel", mode="keyword")) == 1


def test_an_anchor_catches_a_rollback_even_once_it_is_written_over(memory, open_other, code_of):
    older = open_other(memory.backup().path)
    memory.remember("Deploys go out on Tuesdays")
    anchor = memory.verify().anchor
    memory.remember("Later writes do not matter")
    assert memory.verify(anchor=f"{anchor}\r\n").ok and older.verify().ok
    assert "rolled back" in older.verify(anchor=anchor).fault.message
    older.remember("Another history")
    assert older.verify(anchor=anchor).fault.part == "anchor"
    assert code_of(memory.verify, anchor="5") == "anchor.invalid"


def test_only_the_owner_in_person_takes_in_the_whole_store(memory, agent, member, code_of):
    for client in (agent, member("root", role="admin")):
        assert code_of(client.backup) == code_of(client.rebuild) == "access.owner_required"


def test_the_command_fails_on_a_fault(cli, busy, sql):
    assert cli("verify").status == 0 and cli("verify", "--json").json["ok"] is True
    sql("UPDATE memories SET state = 'approved'")
    failed = cli("verify", "--json")
    assert (failed.status, failed.json["ok"]) == (1, False)
    assert "troth rebuild" in cli("verify").out
    assert cli("rebuild", "--json").json["error"]["code"] == "confirm.required"
    assert cli("rebuild", "--yes").status == cli("verify").status == 0


def test_a_proof_is_checked_with_no_home_and_fails_once_changed(cli, memory, tmp_path):
    id, file = memory.remember("Deploys go out on Tuesdays").id, tmp_path / "proof.json"
    assert cli("why", id, "--proof", file).status == 0
    check = ("verify", "--home", tmp_path / "nowhere", "--proof", file)
    proof = json.loads(file.read_text())
    file.write_text(json.dumps(proof, sort_keys=True, indent=1), "utf-8-sig", newline="\r\n")
    checked = cli(*check, "--public-key", memory.verify().public_key)
    assert checked.status == 0 and "Tuesdays" in checked.out and "Does not prove" in checked.out
    assert cli(*check, "--public-key", "00" * 32).status == 1
    proof["statement"]["why"]["approver"] = "ana"
    file.write_text(json.dumps(proof))
    assert cli(*check, "--json").json["ok"] is False
    file.write_text("[]")
    assert cli(*check, "--json").json["error"]["code"] == "proof.invalid"
    assert not (tmp_path / "nowhere").exists()


def test_a_proof_shows_only_its_readers_why_and_is_not_made_from_a_tampered_store(
    memory, member, sql, code_of
):
    team = memory.create_workarea("team", parent="universe").path
    ana, ben = (member(name, grants=[team]) for name in ("ana", "ben"))
    ana.add_session("private", [Turn("user", "I feel unwell. We always use pnpm.")], workarea=team)
    ana.extract_sessions()
    [id] = [proposal.id for proposal in ana.inbox()]
    ana.approve(id)
    proof = repr(ben.proof(id))
    assert "pnpm" in proof and "unwell" not in proof and "private" not in proof
    assert code_of(member("cy").proof, id) == "memory.not_found"
    sql("UPDATE proposals SET decider = 'ben'")
    assert code_of(ben.proof, id) == "journal.broken"
