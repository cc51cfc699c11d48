import json
import os
import subprocess

import pytest
from hosts.sessions import PNPM, claude_says, context, files_under, git
from systems import ON_WINDOWS, bare_environment, needs_links, needs_sh

from troth.cli import run as cli_run
from troth.hosts import jsonc
from troth.hosts.health import examine
from troth.hosts.settings import Settings
from troth.hosts.wiring import new_link
from troth.model.hosts import HOST_SHELLS, HOSTS

pytestmark = pytest.mark.usefixtures("no_model")

THEIRS = """\
// mine
{
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "other-tool"}]}], // keep this
        "SessionStart": [ ]
    },
    mcp: {servers: {}},
    "mcpServers": {"other": {"command": "é", "url": "https://example.com"},},
}
"""
SAVED_AS = {
    "absent": None,
    "empty": lambda text: "",
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def hook_command(user_home, event):
    settings = json.loads((user_home / ".claude/settings.json").read_text())
    return settings["hooks"][event][-1]["hooks"][0]["command"]


def run_as_host(command, user_home, event):
    """Through a shell, with next to nothing in the environment."""
    done = subprocess.run(
        command,
        shell=True,
        input=json.dumps(event, default=str).encode(),
        capture_output=True,
        env=bare_environment(user_home),
        check=True,
    )
    return json.loads(done.stdout or "{}")


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("host", HOSTS)
def test_connecting_twice_and_disconnecting_leaves_every_byte(cli, home, user_home, host, saved_as):
    for file in new_link(str(home), host).files():
        if isinstance(file, Settings) and SAVED_AS[saved_as]:
            text = '# mine\nmodel = "x"\n' if file.path.suffix == ".toml" else THEIRS
            write(file.path, SAVED_AS[saved_as](text))
    before = files_under(user_home)
    assert cli("connect", host, "--yes", "--json").json["changed"]
    connected = files_under(user_home)
    assert cli("connect", host, "--yes", "--json").json["changed"] == []
    assert files_under(user_home) == connected
    for name, text in connected.items():
        if saved_as == "windows" and before.get(name):
            assert text.startswith(b"\xef\xbb\xbf")
            assert text.count(b"\n") == text.count(b"\r\n")
    assert cli("disconnect", host, "--yes").status == 0
    assert files_under(user_home) == before


def test_a_whole_session_leaves_the_repository_clean(cli, memory, user_home, shop, monkeypatch):
    monkeypatch.chdir(shop)
    write(user_home / ".claude/settings.json", '{"model": "x"}')
    cli("connect", "--yes")
    stop = {"hook_event_name": "Stop", "cwd": shop, "transcript_path": claude_says(shop, PNPM)}
    run_as_host(hook_command(user_home, "Stop"), user_home, stop)
    memory.approve(memory.inbox()[0].id)
    start = {"hook_event_name": "SessionStart", "cwd": shop}
    assert PNPM in context(run_as_host(hook_command(user_home, "SessionStart"), user_home, start))
    cli("disconnect", "--yes")
    assert git(shop, "status", "--porcelain", "--ignored") == ""
    assert (user_home / ".claude/settings.json").read_text() == '{"model": "x"}'


@pytest.mark.sqlite_only
@needs_sh
def test_a_home_with_an_awkward_path_reaches_the_hook_as_it_is(cli, user_home, shop, tmp_path):
    home = tmp_path / 'it\'s $HOME; "ours"'
    cli("connect", "claude-code", "--yes", "--home", home)
    cli("remember", PNPM, "--home", home)
    start = {"hook_event_name": "SessionStart", "cwd": shop}
    assert PNPM in context(run_as_host(hook_command(user_home, "SessionStart"), user_home, start))


def test_what_the_user_changed_since_is_kept(cli, user_home):
    path = write(user_home / ".gemini/settings.json", THEIRS)
    cli("connect", "gemini", "--yes")
    path.write_text(path.read_text().replace("other-tool", "newer-tool"))
    assert cli("connect", "gemini", "--yes", "--json").json["changed"] == []
    cli("disconnect", "gemini", "--yes")
    assert path.read_text().replace(" ", "") == THEIRS.replace("other-tool", "newer-tool").replace(
        " ", ""
    )


def test_a_file_in_place_of_a_folder_leaves_everything_alone(cli, memory, user_home):
    write(user_home / ".agents", "mine")
    error = cli("connect", "codex", "--yes", "--json").json["error"]
    assert error["code"] == "host.settings_read_only"
    assert (list(user_home.iterdir()), memory.status().hosts) == ([user_home / ".agents"], [])


@needs_links
def test_a_linked_file_stays_linked_and_keeps_its_mode(cli, user_home):
    real = write(user_home / "dotfiles/gemini.json", "{}")
    real.chmod(0o640)
    (user_home / ".gemini").mkdir()
    (user_home / ".gemini/settings.json").symlink_to(real)
    cli("connect", "--yes")
    assert (user_home / ".gemini/settings.json").is_symlink()
    assert "troth" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "content",
    [b'{"a": ', b"[]", b'{"mcpServers": []}', b'{"mcpServers": null}', "{}".encode("utf-16")],
)
def test_one_unusable_file_leaves_them_all_alone(cli, user_home, content):
    (user_home / ".claude.json").write_bytes(content)
    before = files_under(user_home)
    error = cli("connect", "claude-code", "--yes", "--json").json["error"]
    assert error["code"] == "host.settings_invalid"
    assert ".claude.json" in error["message"]
    assert files_under(user_home) == before


def test_the_changes_are_shown_and_not_made_without_a_yes(cli, user_home, home):
    ran = cli("connect", "codex")
    assert "confirm.required" in ran.err
    assert "hooks.json" in ran.out
    assert "hook codex" in ran.out
    assert not files_under(user_home)
    assert not home.exists()


def test_with_no_name_the_hosts_that_have_run_are_connected(cli, user_home, monkeypatch, memory):
    assert cli("connect", "--yes", "--json").json["error"]["code"] == "host.none_found"
    assert cli("connect", "emacs", "--yes", "--json").json["error"]["code"] == "host.unknown"
    monkeypatch.setenv("CODEX_HOME", str(user_home / "elsewhere"))
    for folder in ("elsewhere", ".gemini"):
        (user_home / folder).mkdir()
    found = cli("connect", "--yes", "--json").json["results"]
    assert [each["key"] for each in found] == ["owner+codex", "owner+gemini"]
    assert memory.policy().policy == "off"

    monkeypatch.delenv("CODEX_HOME")
    cli("disconnect", "codex", "--yes")
    assert memory.status().hosts == ["gemini"]
    assert not files_under(user_home / "elsewhere")
    assert (user_home / ".agents/skills/troth/SKILL.md").exists()
    cli("disconnect", "--yes")
    assert not (user_home / ".agents").exists()


def test_a_file_that_is_not_troths_is_never_overwritten(cli, user_home):
    skill = write(user_home / ".agents/skills/troth/SKILL.md", "My own words.")
    assert "left as it is" in cli("connect", "codex", "--yes").err
    cli("disconnect", "codex", "--yes")
    assert skill.read_text() == "My own words."


def test_on_a_terminal_a_policy_and_a_first_ingest_are_offered(cli, memory, shop, monkeypatch):
    claude_says(shop, PNPM)
    answers = iter("ay")
    monkeypatch.setattr(cli_run.Run, "interactive", True)
    monkeypatch.setattr(cli_run.Run, "confirm", lambda *_: None)
    monkeypatch.setattr(cli_run, "read_key", lambda: next(answers))
    assert cli("connect").status == 0
    assert memory.policy().policy == "all-eligible"
    assert [each.text for each in memory.learnings()] == [PNPM]


@pytest.mark.parametrize("mark", HOST_SHELLS)
def test_once_a_host_is_connected_no_agents_shell_acts_as_the_person(cli, agent, monkeypatch, mark):
    held = agent.remember(PNPM)
    cli("connect", "codex", "--yes")
    monkeypatch.setenv(mark, "1")
    assert cli("review", "approve", "--ids", held.id, "--yes").status == 1
    assert cli("disconnect", "codex", "--yes").status == 1
    assert agent.read(held.id).state == "held"


def test_any_other_client_gets_settings_that_work(cli, memory, user_home):
    memory.remember(PNPM)
    server = cli("connect", "other").json["mcpServers"]["troth"]
    command = [server["command"], *server["args"], "--call", "memory_read"]
    assert PNPM in subprocess.run(command, input="{}", capture_output=True, text=True).stdout
    assert not files_under(user_home)


def test_another_clients_settings_name_the_workarea_and_the_server_but_no_secret(
    cli, memory, monkeypatch
):
    shop = memory.create_workarea("shop").path
    assert cli("connect", "other", "--workarea", "shop").json["mcpServers"]["troth"]["args"][
        -2:
    ] == [
        "--workarea",
        shop,
    ]
    monkeypatch.setenv("TROTH_URL", "https://memory.example")
    monkeypatch.setenv("TROTH_DATABASE_URL", "postgresql://ana:a-secret@db.example/troth")
    ran = cli("connect", "other", key="a-secret")
    environment = ran.json["mcpServers"]["troth"]["env"]
    assert environment["TROTH_URL"] == "https://memory.example"
    assert "TROTH_KEY" in environment
    assert "a-secret" not in ran.out


def test_disconnecting_removes_no_cache_of_the_users(cli, user_home):
    theirs = write(user_home / "__pycache__/script.pyc", "")
    cli("connect", "claude-code", "--yes")
    cli("disconnect", "--yes")
    assert theirs.exists()


def test_the_doctor_tries_each_connection_and_names_the_fix(cli, memory, home, user_home):
    def finding():
        [only] = examine(home)
        return only

    cli("connect", "claude-code", "--yes")
    before = files_under(user_home), sorted(os.listdir(home))
    reported = cli("doctor", "--json").json["results"]
    assert [each["level"] for each in reported if each["check"] == "claude-code"] == ["ok"]
    assert (files_under(user_home), sorted(os.listdir(home))) == before

    path = user_home / ".claude/settings.json"
    path.write_text(jsonc.put(path.read_text(), ["disableAllHooks"], True))
    assert "disableAllHooks" in finding().fix
    path.write_text("{}")
    assert finding().fix == "Run `troth connect claude-code`."
    cli("connect", "claude-code", "--yes")
    memory.revoke_key("owner+claude-code")
    assert "revoked" in finding().message


def test_a_program_that_moved_is_noticed_and_replaced(cli, home, user_home, tmp_path, monkeypatch):
    gone = (tmp_path / "gone/troth").as_posix()
    with monkeypatch.context() as patch:
        patch.setattr("troth.hosts.wiring.find_program", lambda *_: gone)
        cli("connect", "gemini", "--yes")
    [finding] = examine(home)
    assert (finding.level, gone in finding.message) == ("error", True)
    cli("connect", "gemini", "--yes")
    assert gone not in (user_home / ".gemini/settings.json").read_text()
    cli("disconnect", "gemini", "--yes")
    assert not files_under(user_home)


@pytest.mark.sqlite_only
def test_a_damaged_store_does_not_hold_the_settings_hostage(cli, home, user_home):
    cli("connect", "codex", "--yes")
    (home / "troth.db").write_bytes(b"not a database" * 1000)
    assert "was not revoked" in cli("disconnect", "--yes").err
    assert not files_under(user_home)


@pytest.fixture
def server(memory, home, troth_command):
    command = [troth_command, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as serving:
        yield json.loads(serving.stdout.readline())["url"]
        serving.terminate()


def test_with_a_server_a_host_holds_only_an_agents_key_and_only_in_the_home(
    cli, memory, server, user_home, shop, monkeypatch
):
    ana = memory.issue_key("ana", person="ana", role="reviewer", held_by="human").key
    team = memory.create_workarea("team").path
    memory.grant("ana", team)
    git(user_home, "init", "-q")  # dotfiles
    for name, value in {"TROTH_URL": server, "TROTH_KEY": ana, "TROTH_HOME": ""}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("TROTH_DATABASE_URL", raising=False)
    monkeypatch.chdir(shop)
    assert cli("workareas", "bind", team, "--yes").status == 0
    [first], [again] = (
        cli("connect", "claude-code", "--yes", "--json").json["results"] for _ in "12"
    )
    assert first == again
    kept = user_home / ".troth/hosts/claude-code.env.json"
    whole = kept.read_text()
    kept.write_text(whole[:-1])
    damaged = cli("connect", "claude-code", "--yes", "--json").json
    assert damaged["error"]["code"] == "host.settings_invalid"
    kept.write_text(whole)

    holding = {
        name: text for name, text in files_under(user_home).items() if b"troth_sk_" in (text or b"")
    }
    [(name, text)] = holding.items()
    assert ana.encode() not in text
    assert ON_WINDOWS or (user_home / name).stat().st_mode & 0o77 == 0
    assert git(user_home, "check-ignore", user_home / name)
    assert text.split(b"troth_sk_")[1][:48] not in b"".join(
        filter(None, files_under(user_home.with_name("troth")).values())
    )

    stop = {"hook_event_name": "Stop", "cwd": shop, "transcript_path": claude_says(shop, PNPM)}
    run_as_host(hook_command(user_home, "Stop"), user_home, stop)
    [proposal] = memory.inbox()
    assert (proposal.workarea, proposal.evidence[0].source) == (team, "user")
    start = {"hook_event_name": "SessionStart", "cwd": shop}
    assert (
        "1 proposal"
        in run_as_host(hook_command(user_home, "Stop"), user_home, start)["systemMessage"]
    )
    memory.approve(proposal.id)
    asked = {"hook_event_name": "UserPromptSubmit", "cwd": shop, "prompt": "pnpm"}
    assert PNPM in context(run_as_host(hook_command(user_home, "Stop"), user_home, asked))
    assert [finding.level for finding in examine()] == ["ok"]

    cli("disconnect", "--yes")
    assert not (user_home / name).exists()
    assert [key.revoked for key in memory.keys() if key.name == first["key"]] == [True]  # noqa: SIM118
