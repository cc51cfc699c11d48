"""Tools' turns are stored compressed, and are read, checked, erased and exported like any other."""

import pytest
from systems import files_with

import troth
from troth import Turn
from troth.store import texts
from troth.store.packs import compress, decompress

SECRET = "The release is called bluefinch internally"


def output(number):
    return "".join(f"{line:4}→ résumé of module {number}: nothing wrong\n" for line in range(150))


@pytest.fixture
def turns(memory):
    said = [Turn(role="user", text=SECRET)]
    said += [Turn(role="tool", text=output(number)) for number in range(60)]
    said[7] = Turn(role="tool", text=f"{output(7)}{SECRET}\n")
    memory.add_session("s1", said)
    return [turn.text for turn in said]


def query(memory, sql, *parameters):
    with memory.connection.home.backend.writing() as db:
        if db.dialect != "sqlite" and "packs" in sql:
            pytest.skip("PostgreSQL compresses by itself.")
        return db.column(sql, *parameters)


def read(memory):
    return query(
        memory, "SELECT t.body FROM episodes e JOIN texts t ON t.digest = e.text ORDER BY e.no"
    )


def packed(memory):
    return b"".join(map(decompress, query(memory, "SELECT data FROM packs")))


def test_tools_turns_take_little_room_and_read_back_whole(memory, turns):
    assert read(memory) == turns and memory.verify().ok
    sizes = query(memory, "SELECT length(data) FROM packs")
    assert len(sizes) > 1 and sum(sizes) < len("".join(turns)) / 10
    assert "blob" in query(memory, "SELECT typeof(body) FROM journal")


def test_erased_words_leave_their_pack_and_the_old_pack_leaves_the_file(memory, turns, home):
    [old] = [d for d in query(memory, "SELECT data FROM packs") if b"bluefinch" in decompress(d)]

    def in_the_files():
        return any(old[20:60] in file.read_bytes() for file in home.glob("troth.db*"))

    assert in_the_files()
    memory.connection.home.backend.purge()  # so that the file has all that the log had
    assert files_with("nothing wrong\n" + SECRET, [home / "troth.db"])
    memory.erase("e_1")
    assert b"bluefinch" not in packed(memory) and not in_the_files()
    assert not files_with("bluefinch", home.glob("troth.db*"))
    left = read(memory)
    assert left[:6] + left[7:] == turns[1:7] + turns[8:] and left[6].startswith(output(7))
    assert memory.verify().ok
    memory.erase(session="s1")
    assert packed(memory) == b"" and memory.verify().ok


@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE packs SET data = x'00' WHERE no = 1",
        "UPDATE stored_texts SET start = start + 1 WHERE pack IN (SELECT no FROM packs)",
        "UPDATE stored_texts SET size = NULL WHERE pack IN (SELECT no FROM packs)",
        "DELETE FROM packs WHERE no = 2",
        "INSERT INTO packs SELECT 9, first, last, data FROM packs WHERE no = 1",
        "UPDATE journal SET body = x'00' WHERE typeof(body) = 'blob' -- beside the packs",
    ],
)
def test_verify_catches_a_change_to_what_is_compressed(memory, turns, tampering):
    assert memory.verify().ok
    query(memory, tampering)
    assert memory.verify().fault.part in ("text", "journal")


@pytest.mark.sqlite_only
@pytest.mark.parametrize("column", ["actor", "action", "body"])
def test_verify_catches_an_entry_that_was_compressed_to_hide_it_from_queries(memory, column):
    memory.remember(SECRET)
    [plain] = query(memory, f"SELECT {column} FROM journal WHERE seq = 4")
    query(memory, f"UPDATE journal SET {column} = ? WHERE seq = 4", compress(plain.encode()))
    assert memory.verify().fault.entry == 4


def test_the_timeline_reads_a_compressed_entry(memory, turns):
    assert "session.turns_added" in [each.action for each in memory.timeline().results]


@pytest.mark.parametrize("data", [b"\0", compress(b"\xff" * 300_000)], ids=["pack", "text"])
def test_a_damaged_pack_is_reported_as_damage(memory, turns, data):
    query(memory, "UPDATE packs SET data = ?", data)
    with pytest.raises(troth.TrothError, match="is damaged"):
        read(memory)


def test_an_import_and_a_rebuild_keep_the_turns_and_compress_them(memory, turns, tmp_path):
    memory.rebuild()
    assert read(memory) == turns and memory.verify().ok
    memory.export(tmp_path / "all.jsonl")
    size = len(packed(memory))
    with troth.open(tmp_path / "new") as new:
        new.import_(tmp_path / "all.jsonl")
        assert read(new) == turns and new.verify().ok and len(packed(new)) == size


def test_a_packed_text_keeps_any_salt(memory):
    rows = [(f"d{n}", salt, output(n)) for n, salt in enumerate(["00ff", "00FF", "xyz", "", "123"])]
    with memory.connection.home.backend.writing() as db:
        texts.add(db, rows, range(len(rows)))
        names = [row[0] for row in rows]
        assert sorted(db.rows("SELECT * FROM texts WHERE digest IN (?*)", names)) == rows


@pytest.mark.sqlite_only
def test_a_pack_that_a_rollback_brings_back_is_read_as_it_was(memory):
    with memory.connection.home.backend.writing() as db:
        texts.add(db, [("old", "00", output(1))], [0])
        db.savepoint("refused")
        texts.delete(db, ["old"])
        texts.add(db, [("new", "00", output(2))], [0])
        assert db.undo_to("refused")
        assert db.value("SELECT body FROM texts WHERE digest = 'old'") == output(1)
