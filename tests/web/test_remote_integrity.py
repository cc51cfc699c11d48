import pytest
from ops.sessions.test_sessions import transcript
from promises import refused

from troth.ops.audit.proof import check_proof


def test_even_the_owner_gets_only_their_own_from_a_server(
    served, owners_key, reach, member, tmp_path
):
    member("ana").remember("Ana's own memory")
    owner = reach(served.url, owners_key)
    owner.remember("The owner's memory")
    assert not owner.export(file := tmp_path / "all.jsonl").whole
    assert "owner's" in file.read_text() and "Ana" not in file.read_text()
    assert owner.verify().ok
    with refused("access.owner_required"):
        owner.backup()


def test_a_member_imports_proves_and_erases_through_a_server(served, memory, reach, tmp_path):
    ana = reach(
        served.url, memory.issue_key("ana", person="ana", role="reviewer", held_by="human").key
    )
    (tmp_path / "AGENTS.md").write_text("- The codename is bluefinch")
    assert ana.import_(tmp_path / "AGENTS.md").proposed == 1
    [proposal] = ana.inbox()
    ana.approve(proposal.id)
    ana.save_proof(proposal.id, tmp_path / "why.json")
    checked = check_proof(tmp_path / "why.json", memory.verify().public_key)
    assert checked.ok and not checked.statement.store_verified
    assert ana.preview_erasure(proposal.id).texts == {proposal.id: proposal.text}
    assert ana.erase(proposal.id).unfinished == []
    memory.export(tmp_path / "all.jsonl")
    assert "bluefinch" not in (tmp_path / "all.jsonl").read_text()
    with memory.connection.reading() as request:
        assert "bluefinch" not in repr(request.db.rows("SELECT * FROM answers"))
    with refused("access.admin_required"):
        ana.verify()


@pytest.mark.sqlite_only
def test_no_receipt_brings_back_what_was_erased(served, http, owners_key, reach, home, tmp_path):
    def stored():
        return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())

    owner = reach(served.url, owners_key)
    owner.sync_sessions(transcript(tmp_path / "bluefinch.jsonl", "We always use pnpm here"))
    assert "bluefinch" in owner.erase(session="s1").beyond_reach[0]
    assert b"bluefinch" not in stored()
    owner.remember(about="quenby", claim="vip")
    forgotten = http.post(
        "/v1/entities/quenby/forget", json={"confirm": "quenby"}, headers={"Idempotency-Key": "1"}
    )
    assert forgotten.json()["removed"] == 1
    assert b"quenby" not in stored()
