"""Connecting again, as one does when Troth has moved, changes only where Troth is."""

import pytest
from web.conftest import one_server, served, spawn, start_server  # noqa: F401

from troth.hosts.health import examine

pytestmark = pytest.mark.usefixtures("no_model")


@pytest.mark.parametrize("named", [["claude-code"], []])
def test_a_moved_troth_keeps_its_hosts_folder_and_workarea(
    cli, memory, home, tmp_path, monkeypatch, named
):
    lab, folder = memory.create_workarea("lab").path, tmp_path / "settings"
    with monkeypatch.context() as patch:
        patch.setattr("sysconfig.get_path", lambda *_, **__: str(tmp_path))
        patch.setattr("sys.executable", str(tmp_path / "gone" / "python"))
        cli("connect", "claude-code", "--folder", folder, "--workarea", "lab", "--yes")
    assert [finding.level for finding in examine(home)] == ["error"]
    assert cli("connect", *named, "--yes").status == 0
    assert [finding.level for finding in examine(home)] == ["ok"]
    settings = (folder / "settings.json").read_text()
    assert f"--workarea {lab}" in settings and "/gone/" not in settings


def test_a_shell_without_the_server_does_not_take_a_host_off_it(cli, memory, served, monkeypatch):  # noqa: F811
    key = memory.issue_key("ana", person="ana", role="writer", held_by="human").key
    with monkeypatch.context() as patch:
        patch.setenv("TROTH_URL", served.url)
        assert cli("connect", "codex", "--yes", key=key).status == 0
    assert cli("connect", "--yes", "--json").json["error"]["code"] == "host.on_server"
    assert cli("disconnect", "--yes").status == cli("connect", "codex", "--yes").status == 0
