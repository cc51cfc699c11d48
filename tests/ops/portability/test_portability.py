import json
import stat

import pytest
from store.homes import sample
from systems import ON_WINDOWS

from troth import Turn
from troth.client import operations
from troth.ops.portability.importing import propose_imported


@pytest.fixture
def exported(open_other, tmp_path, monkeypatch):
    """A busy home on SQLite, and its export."""
    source = open_other("source")
    with monkeypatch.context() as patch:
        patch.delenv("TROTH_DATABASE_URL", raising=False)
        sample.fill(tmp_path / "source")
    source.export(tmp_path / "all.jsonl")
    return source, tmp_path / "all.jsonl"


def test_a_fresh_home_takes_everything_once_and_goes_on(memory, exported, dump, code_of):
    source, file = exported
    if not ON_WINDOWS:  # which has no permission bits
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert memory.search("deploys", mode="keyword") == []
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert memory.import_(file).restored == source.verify().entries
    assert dump(memory) == dump(source) and memory.verify(anchor=source.verify().anchor).ok
    assert memory.scratchpad(workarea="shop")[0].text == "Renew the certificate"
    assert code_of(memory.remember, "We always call the project bluefinch") == "memory.erased"
    memory.erase(memory.search("deploys", mode="keyword")[0].id)
    before = dump(memory)
    again = memory.import_(file)
    assert (again.restored, again.proposed) == (0, 0)
    assert dump(memory) == before and memory.verify().ok


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: lines[:-1],
        lambda lines: [*lines[:-1], lines[-1][:9]],
        lambda lines: lines[:5] + lines[6:],
        lambda lines: lines[:5] + lines[4:5] + lines[6:],
        lambda lines: lines + lines,
        lambda lines: [line.replace("on Tuesdays", "on Fridays") for line in lines],
        lambda lines: [line.replace('"actor":"ben"', '"actor":"ana"') for line in lines],
        lambda lines: [lines[0].replace('"signature":"', '"signature":"00'), *lines[1:]],
        lambda lines: [lines[0].replace('"seq":', '"seq":' + "9" * 19), *lines[1:]],
    ],
)
def test_a_damaged_export_changes_nothing(memory, exported, dump, code_of, damage):
    _, file = exported
    file.write_text("\n".join(damage(file.read_text().splitlines())))
    for _ in ("fresh", "with a history"):
        before = dump(memory)
        assert code_of(memory.import_, file) == "import.damaged"
        assert dump(memory) == before
        memory.remember("One of its own")


def test_a_newer_export_is_refused(memory, exported, code_of):
    _, file = exported
    file.write_text(file.read_text().replace('"format":2', '"format":3', 1))
    assert code_of(memory.import_, file) == "import.newer_format"


def test_a_home_with_a_history_gets_proposals_once_and_not_what_it_erased(memory, exported, dump):
    _, file = exported
    memory.set_policy("all-eligible")
    memory.erase(memory.remember("the staging port is 8443!").id)
    imported = memory.import_(file)
    inbox = {proposal.text: proposal for proposal in memory.inbox()}
    assert (imported.restored, imported.proposed, imported.erased) == (0, len(inbox), 1)
    deploys = inbox["Deploys go out on Tuesdays"]
    assert (deploys.proposer, deploys.workarea) == ("owner+import", "universe.owner.shop")
    assert {item.source for item in deploys.evidence} == {"import"}
    [gold] = [each for each in inbox.values() if each.memory.claim == "plan=gold"]
    assert gold.conflicts and memory.learnings() == []
    assert not {"Deploys go out on Mondays", "Skip the tests"} & inbox.keys()
    assert "Reviews take a day at most" not in inbox
    memory.reject(deploys.id)
    before = dump(memory)
    assert memory.import_(file).proposed == 0 and dump(memory) == before


def test_any_other_key_exports_only_what_it_sees(memory, member, agent, open_other, tmp_path):
    people = {name: member(name, role="admin") for name in ("ana", "ben")} | {"owner": memory}
    for name, client in people.items():
        client.remember(f"Memory of {name}")
        client.add_session("s", [Turn("user", f"Turn {n} of {name}") for n in range(250)])
        client.edit_scratchpad("add", f"Item of {name}")
    file = tmp_path / "seen.jsonl"
    for name, export in (
        ("owner", lambda: memory.export(file, mine=True)),
        ("owner", lambda: agent.export(file)),
        ("ana", lambda: people["ana"].export(file)),
    ):
        assert not export().whole
        text = file.read_text()
        assert [other for other in people if f" of {other}" in text] == [name]
        kinds = [json.loads(line)["type"] for line in text.splitlines()]
        assert kinds == ["troth.export", "memory", *["turn"] * 250, "bookmark", "end"]
    other = open_other()
    other.import_(file)
    assert [(p.text, p.workarea) for p in other.inbox()] == [("Memory of ana", "universe.owner")]


def test_no_server_offers_the_whole_store():
    assert not {"export", "import_", "backup", "rebuild"} & operations().keys()


def test_an_export_holds_no_secret_or_signing_key(memory, home, tmp_path):
    memory.remember("Set DB_PASSWORD=fake-pw-7731 first")
    memory.add_session("s", [Turn("tool", "DB_PASSWORD=fake-pw-7731")])
    memory.export(file := tmp_path / "all.jsonl")
    for secret in ("fake-pw-7731", (home / "signing.key").read_text().strip()):
        assert secret not in file.read_text()


def test_the_commands_replace_no_other_file_and_name_what_they_cannot_read(cli, home, tmp_path):
    def code(*arguments):
        return cli(*arguments, "--json").json["error"]["code"]

    other, file = tmp_path / "notes.jsonl", tmp_path / "all.jsonl"
    other.write_text('{"role": "user"}')
    assert code("export", other) == code("export", tmp_path) == "export.exists"
    assert code("export", tmp_path / "no" / "folder") == "export.failed"
    assert cli("export", file).status == cli("export", file).status == 0
    assert code("import", file) == "confirm.required"
    assert code("import", other, "--yes") == "import.unknown_format"
    assert code("import", tmp_path / "gone", "--yes") == "import.missing"
    assert "nothing new" in cli("import", file, "--yes").out


def test_an_offer_dated_past_any_calendar_is_refused(memory, code_of):
    offer = {"text": "Use pnpm", "quotes": ["Use pnpm"], "valid_from": 2**61}
    assert code_of(memory.connection.call, propose_imported, [offer]) == "request.invalid"
    assert memory.inbox() == []


def test_a_memory_superseded_from_a_later_date_is_imported_with_its_end(
    memory, open_other, tmp_path
):
    old = memory.remember(about="tea", claim="price=10").id
    memory.remember(about="tea", claim="price=12", valid_from="2099-01-01", supersedes=old)
    memory.export(tmp_path / "mine.jsonl", mine=True)
    other = open_other()
    other.import_(tmp_path / "mine.jsonl")
    other.approve([proposal.id for proposal in other.inbox()])
    for day, claim in ((None, "price=10"), ("2100-01-01", "price=12")):
        assert [m.claim for m in other.recall("tea", valid_at=day)] == [claim]


def test_a_workareas_export_has_no_turn_and_carries_a_retirement(memory, open_other, tmp_path):
    shop, file, other = memory.create_workarea("shop").path, tmp_path / "shop.jsonl", open_other()
    turns = [Turn("user", "Use pnpm here"), Turn("user", "A private remark")]
    memory.add_session("a-private-name", turns, workarea=shop)
    memory.edit_scratchpad("add", "A private item", workarea=shop)
    id = memory.remember("Install with pnpm", quoting=[("a-private-name", 0)], workarea=shop).id
    memory.export(file, workarea=shop)
    assert "private" not in file.read_text() and "Use pnpm here" in file.read_text()
    assert memory.export(tmp_path / "mine.jsonl", mine=True, workarea=shop).turns == 2
    other.import_(file)
    other.approve([each.id for each in other.inbox()])

    memory.retire(id)
    memory.export(file, workarea=shop)
    assert (other.import_(file).proposed, other.import_(file).proposed) == (1, 0)
    assert [each.text for each in other.inbox()] == ["Retire: Install with pnpm"]
    assert open_other("third").import_(file).proposed == 0
