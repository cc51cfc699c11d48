"""The block that `share` keeps in a rule file."""

import stat

from promises import repository
from systems import not_on_windows


@not_on_windows("has no file modes")
def test_a_rule_file_keeps_its_permissions(open_troth, tmp_path):
    top = repository(tmp_path / "shop")
    (rules := top / "AGENTS.md").write_text("# Rules\n")
    rules.chmod(0o600)
    memory = open_troth(cwd=top)
    memory.remember("Install packages with pnpm")
    memory.share(block="AGENTS.md")
    assert "pnpm" in rules.read_text()
    assert stat.S_IMODE(rules.stat().st_mode) == 0o600
