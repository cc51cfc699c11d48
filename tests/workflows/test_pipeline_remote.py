"""Against a Troth server, the model is called and the folder written on the member's machine."""

import json
import subprocess

import troth


def test_a_member_runs_both_phases_through_a_server(
    memory, model, root, tmp_path, monkeypatch, troth_command
):
    key = memory.issue_key("bob", person="bob", role="reviewer", held_by="human").key
    monkeypatch.delenv("LLM_ENDPOINT")
    command = [troth_command, "serve", "--json", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            monkeypatch.setenv("TROTH_URL", json.loads(server.stdout.readline())["url"])
            (home := tmp_path / "bobs").mkdir()
            (home / "config.toml").write_text(f'llm_endpoint = "{model.url}"')
            with troth.open(home, key) as bob:
                bob.set_policy("all-eligible")
                said = ["We always use pnpm here.", "We never deploy on Fridays."]
                bob.add_session("s", [troth.Turn("user", text) for text in said])
                assert bob.extract().approved == 2
                assert bob.consolidate(root).calls == 1
                assert said[0] in troth.read_memory_summary(root)
                bob.erase(bob.search("pnpm", mode="keyword")[0].id)
        finally:
            server.kill()
    assert "pnpm" not in troth.read_memory_summary(root)
