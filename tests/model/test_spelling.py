import pytest

from troth.model.cues import Cue, ToolCall, before
from troth.model.project import resembles
from troth.model.spelling import ordinary, within

WINDOWS, MACOS = "C:\\Users\\Ana\\shop", "/Users/ana/shop"


@pytest.mark.parametrize(
    ("path", "top", "inside"),
    [
        ("C:\\Users\\Ana\\shop\\app\\Cart.py", WINDOWS, "app/Cart.py"),
        ("c:/users/ana/SHOP/app/Cart.py", WINDOWS, "app/Cart.py"),
        ("/c:/Users/Ana/shop/app", WINDOWS, "app"),
        ("/c/Users/Ana/shop/app", WINDOWS, "app"),
        ("\\\\?\\C:\\Users\\Ana\\shop", WINDOWS, ""),
        ("app\\cart.py", WINDOWS, "app/cart.py"),
        ("\\\\NAS\\code\\shop\\app", "\\\\nas\\code\\shop", "app"),
        ("D:\\Users\\Ana\\shop\\app", WINDOWS, None),
        ("C:\\Users\\Ana\\shop2\\app", WINDOWS, None),
        ("..\\other\\app", WINDOWS, None),
        ("/users/ana/Shop/app", MACOS, "app"),
        ("/var/folders/x/shop/app", "/private/var/folders/x/shop", "app"),
        ("/tmp/shop/app", "/private/tmp/shop", "app"),
        ("/home/ana/Shop/app", "/home/ana/shop", None),
        ("/c/shop/app", "/c/shop", "app"),
    ],
)
def test_every_spelling_of_a_path_leads_to_one_place_in_the_project(path, top, inside):
    assert within(path, top) == inside


@pytest.mark.parametrize("path", ["/c/shop", "/home/a:/b", "/", "", "c:/shop", "\\\\nas\\code"])
def test_an_ordinary_path_is_left_alone(path):
    assert ordinary(path) == path


def is_stopped(top, command="", path=None):
    paths = ["migrations/", ".env", "D:/secrets"]
    rule = Cue(
        "m", paths, [], ["git push --force", "npm install", "Stop-Service"], [], "deny", 1, 0
    )
    return bool(before([rule], ToolCall(command, [path] if path else [], True, top), top, None, []))


@pytest.mark.parametrize(
    "command",
    [
        "Git.EXE push --force",
        "npm.cmd install",
        "stop-service shop",
        "& 'C:\\Program Files\\Git\\cmd\\git.exe' push --force",
        "C:\\tools\\git.exe push --force",
        "git push `\r\n  --force",
        'powershell -NoProfile -Command "git push --force"',
        "cmd /c npm install",
        "Remove-Item -Force .\\migrations\\001.sql",
        "Set-Location migrations; Set-Content 001.sql 'x'",
        "Get-Content C:\\Users\\Ana\\shop\\.env",
        "cd /c/Users/Ana/shop && rm migrations/001.sql",
    ],
)
def test_a_rule_holds_in_the_shells_of_windows(command):
    assert is_stopped(WINDOWS, command)


@pytest.mark.parametrize(
    "command", ["Write-Host 'git push --force'", "Remove-Item docs\\migrations.md", "git push"]
)
def test_other_commands_pass_there(command):
    assert not is_stopped(WINDOWS, command)


def test_a_rule_on_a_file_ignores_case_only_where_the_disk_does():
    assert is_stopped(WINDOWS, path=f"{WINDOWS}\\Migrations\\001.sql")
    assert is_stopped(WINDOWS, path="d:\\Secrets\\key.pem")
    assert is_stopped(MACOS, path=f"{MACOS}/.ENV")
    assert not is_stopped("/home/ana/shop", path="/home/ana/shop/.ENV")


def test_a_renamed_origin_on_a_windows_disk_resembles_the_old_one():
    assert resembles("clone:C:\\code\\shop", "clone:C:\\code\\store")
    assert not resembles("clone:C:\\code\\shop", "clone:D:\\other\\store")
