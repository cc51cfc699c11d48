import os
import shlex
import shutil

import apsw
import pytest
from systems import ON_WINDOWS

import troth
from troth.workflows import doctor


def files(folder):
    """Every byte but SQLite's shared memory, which readers use to lock."""
    return {p.name: p.read_bytes() for p in folder.glob("*") if not p.name.endswith("-shm")}


def faults(findings):
    found = {each.check: each for each in findings if each.level != "ok"}
    assert all(each.fix for each in found.values())
    return found


@pytest.fixture
def used(home):
    with troth.open(home) as memory:
        memory.remember("Use pnpm")
    return home


def sql(home, statement):
    connection = apsw.Connection(str(home / "troth.db"))
    connection.execute(statement)
    return connection


def overwrite(path, start):
    content = path.read_bytes()
    path.write_bytes(content[:start] + b"\xff" * (len(content) - start))


def test_the_doctor_makes_no_store(cli, home):
    ran = cli("doctor", "--json")
    assert "troth init" in ran.json["results"][0]["fix"] and not home.exists()


@pytest.mark.parametrize(
    ("entry", "told"),
    [
        ('llm_endpont = "x"', "`llm_endpoint`"),
        ("[llm]\nmodel = 1", "llm_model"),
        ("llm_input_tokens = 1", "6000"),
    ],
)
def test_a_setting_that_has_no_effect_is_named(used, entry, told):
    (used / "config.toml").write_text('llm_model = "qwen3"\nallowed_hosts = "a"')
    assert "settings" not in faults(doctor.doctor(used))
    (used / "config.toml").write_text(entry)
    assert told in faults(doctor.doctor(used))["settings"].fix


def test_a_healthy_home_passes(cli, used):
    ran = cli("doctor", "--json")
    assert ran.status == 0 and ran.json["ok"]
    assert faults(doctor.doctor(used)).keys() <= {"model", "index"}


def test_the_doctor_notices_a_folder_that_is_behind(memory, home, tmp_path, cli):
    memory.render(root := tmp_path / "folder")
    assert "folder" not in faults(doctor.doctor(home))
    memory.remember("Use pnpm")
    fix = faults(doctor.doctor(home))["folder"].fix
    assert "pnpm" not in troth.read_memory_summary(root)
    assert cli(*shlex.split(fix.split("`")[1])[1:], "--yes").status == 0
    assert "folder" not in faults(doctor.doctor(home))


DAMAGE = {
    "header": ("store", lambda home: overwrite(home / "troth.db", 0)),
    "pages": ("store", lambda home: overwrite(home / "troth.db", 100_000)),
    "emptied": ("store", lambda home: (home / "troth.db").write_bytes(b"")),
    "newer": ("store", lambda home: sql(home, "UPDATE head SET version = 99").close()),
    "table gone": ("store", lambda home: sql(home, "DROP TABLE workareas").close()),
    "settings": ("store", lambda home: (home / "config.toml").write_text("model = ")),
    "key gone": ("signing key", lambda home: (home / "signing.key").unlink()),
    "other key": ("signing key", lambda home: (home / "signing.key").write_text("ab" * 32)),
    "mode": ("permissions", lambda home: os.chmod(home / "signing.key", 0o644)),
    "other model": (
        "index",
        lambda home: sql(home, "UPDATE search_state SET fingerprint = 'x', model = 'x'").close(),
    ),
}


@pytest.mark.sqlite_only
@pytest.mark.parametrize("kind", DAMAGE)
def test_the_doctor_names_a_fault_and_changes_nothing(used, kind):
    if kind == "mode" and ON_WINDOWS:
        pytest.skip("Windows has no permission bits")
    check, damage = DAMAGE[kind]
    damage(used)
    before = files(used)
    assert check in faults(doctor.doctor(used))
    assert files(used) == before


@pytest.mark.sqlite_only
def test_the_doctor_reports_a_lock(used, monkeypatch):
    monkeypatch.setattr(doctor, "_PATIENCE", 0.01)
    holder = sql(used, "BEGIN IMMEDIATE")
    assert "locked" in faults(doctor.doctor(used))["store"].message
    holder.close()


@pytest.mark.sqlite_only
def test_the_doctor_leaves_a_crashed_writers_log_alone(memory, home, tmp_path):
    memory.remember("Use pnpm")
    crashed = shutil.copytree(home, tmp_path / "crashed")
    before = files(crashed)
    assert "store" not in faults(doctor.doctor(crashed))
    assert before["troth.db-wal"] and files(crashed) == before


def test_the_doctor_reports_a_missing_model_and_a_wrong_key(cli, used, monkeypatch, tmp_path):
    monkeypatch.setenv("TROTH_MODEL", str(tmp_path))
    assert faults(doctor.doctor(used, "wrong")).keys() == {"model", "index", "identity"}
    assert cli("doctor", key="wrong").status == 1


def test_diagnostics_name_each_memory_at_fault(memory, agent, repeated, wait, monkeypatch, home):
    assert not faults(memory.diagnostics())
    monkeypatch.setenv("SECRET_REDACTION_ENABLED", "false")
    with troth.open(home) as careless:
        secret = careless.remember("Set DB_PASSWORD=fake-pw-7731").id
    wait(31)
    _, repeat = repeated("Use pnpm", "Always use pnpm")
    sides = [memory.remember(about="ana", claim=f"plan={plan}").id for plan in ("gold", "tin")]
    premise = memory.remember("We host on AWS").id
    resting = memory.remember("Invoices are in dollars", because=[premise]).id
    agent.retire(premise)
    [patch] = memory.curate()
    memory.retire(premise)
    assert {check: found.ids for check, found in faults(memory.diagnostics()).items()} == {
        "secrets": [secret],
        "reviews": [secret],
        "duplicates": [repeat],
        "disputes": sides,
        "premises": [resting],
        "patches": [patch.id],
    }


OVERVIEWS = ["doctor", "diagnostics", "patches", "status"]
WITH_TEXT = ["graph", "graph --mermaid", "timeline", "procedures", "maintain --report", "meta"]


@pytest.mark.parametrize("form", ["", "--json"])
@pytest.mark.parametrize("line", [*OVERVIEWS, *WITH_TEXT, *(f"{c} --text" for c in WITH_TEXT)])
def test_memory_text_is_printed_only_when_asked_for(cli, memory, agent, repeated, line, form):
    repeated("Always run bluefinch nightly", "Please run bluefinch nightly")
    for text in ("Stop bluefinch first", "Then check the bluefinch log", "Tag `bluefinch` builds"):
        memory.remember(text, tags=["bluefinch"])
    memory.remember(about="bluefinch", claim="bluefinch=on", note="bluefinch")
    agent.remember("bluefinch is slow", label="bluefinch")
    memory.curate()
    ran = cli(*line.split(), *form.split(), "--yes")
    assert ran.status == 0 and ("bluefinch" in ran.out + ran.err) == ("--text" in line)


def test_diagnostics_count_disputes_as_status_and_conflicts_do(memory):
    path = memory.create_workarea("shop").path
    for plan in ("gold", "tin"):
        memory.remember(about="ana", claim=f"plan={plan}", workarea=path)
    assert faults(memory.diagnostics())["disputes"].message == "1 pair in dispute."
    assert memory.status().disputes == memory.conflicts().total == 1
