import json

import pytest
from promises import git, repository

from troth.capture.mentions import mentions
from troth.client import Plumbing
from troth.mcp import tools
from troth.runtime.caller import Caller

FILES = {
    "scripts/ship.sh": "echo\n",
    "app/billing/tax.py": "RATE = 1\n",
    "yarn.lock": "x\n",
    ".env.local": "A=1\n",
    "package.json": '{"scripts": {\n"e2e": "playwright",\n"lint": "eslint"\n}}\n',
    "Makefile": "seed:\n\techo\nbuild:\n\techo\n",
}


def commit(top):
    git(top, "add", "-A")
    git(top, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Change")


@pytest.fixture
def top(tmp_path):
    top = repository(tmp_path / "shop")
    for name, text in FILES.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    commit(top)
    git(top, "branch", "-M", "main")
    return top


@pytest.fixture
def shop(open_troth, top):
    return open_troth(cwd=top)


def flagged(shop):
    return {each.text: each.reason for each in shop.plan_maintenance(text=True)}


def test_only_memories_that_rely_on_what_went_are_proposed_for_retirement(shop, top):
    git(top, "checkout", "-qb", "release/2")
    git(top, "checkout", "-q", "main")
    stale = {
        "Release with `./scripts/ship.sh`.": "The file `scripts/ship.sh` is gone.",
        "Never edit tax.py by hand": "The file `tax.py` is gone.",
        "Money code lives in app/billing/": "The file `app/billing` is gone.",
        "Check the browser with pnpm run e2e": "The script `e2e` is gone.",
        "Run `make seed` to fill the database": "The script `seed` is gone.",
        "Hotfixes go to the release/2 branch": "The branch `release/2` is gone.",
    }
    sound = [
        "Never add yarn.lock, since we use pnpm",
        "Keep pnpm-lock.yaml current instead of yarn.lock",
        "The old scripts/ship.sh is being removed",
        "Secrets are in .env.local",
        "We are on Node.js 22, and make sure that CI/CD is green",
        "Style is checked by npm run lint and make build",
        "Describe each service in docs/services.md",
        "Open requests against the main branch, from a feature branch",
    ]
    for text in (*stale, *sound):
        shop.remember(text)
    assert not flagged(shop)
    git(top, "rm", "-qr", "scripts", "app", "yarn.lock", ".env.local")
    git(top, "branch", "-qD", "release/2")
    (top / ".gitignore").write_text(".env*\n")
    (top / "package.json").write_text('{"scripts": {\n"lint": "biome"\n}}\n')
    (top / "Makefile").write_text("build: lint\n\techo\n")
    assert flagged(shop) == stale
    commit(top)
    assert flagged(shop) == stale


def test_what_another_branch_or_worktree_has_is_not_gone(shop, top, tmp_path):
    shop.remember("Release with scripts/ship.sh")
    git(top, "checkout", "-qb", "trial")
    git(top, "rm", "-q", "scripts/ship.sh")
    (top / "trial.py").write_text("")
    commit(top)
    shop.remember("The experiment starts from trial.py")
    assert not flagged(shop)
    git(top, "checkout", "-q", "main")
    assert not flagged(shop)
    git(top, "worktree", "add", "-q", "-b", "older", str(tmp_path / "older"))
    git(top, "merge", "-q", "trial")
    assert not flagged(shop)
    git(top, "worktree", "remove", str(tmp_path / "older"))
    assert [*flagged(shop)] == ["Release with scripts/ship.sh"]


def test_a_memory_said_after_the_deletion_knows_of_it(shop, top, wait):
    shop.remember("Releases go out on Fridays")
    git(top, "rm", "-q", "scripts/ship.sh")
    commit(top)
    wait(1)
    shop.remember("Customers still ask about scripts/ship.sh")
    assert not flagged(shop)


def test_the_label_lasts_while_the_proposal_waits(shop, top, open_troth):
    id, agent = shop.remember("Release with scripts/ship.sh").id, open_troth(cwd=top, agent="codex")
    check = Plumbing(agent).check_ground

    def labelled():
        asked = json.dumps({"query": "release", "mode": "keyword"}).encode()
        texts = agent.opening_context().context.text, tools.call(agent, "memory_search", asked)
        [same] = {"outdated" in each for each in (*texts, shop.read(id).labels)}
        return same

    agent.retire(id, reason="outdated")
    assert not labelled()  # an agent's own proposal weakens nothing
    agent.retire(shop.inbox()[0].id)
    (top / "scripts/ship.sh").unlink()
    assert len(check()) == 1 and labelled() and shop.read(id).state == "approved"
    git(top, "checkout", "scripts")
    assert not check() and not labelled() and not shop.inbox()
    (top / "scripts/ship.sh").unlink()
    shop.reject(check().results)
    assert not labelled() and not check()


def test_nothing_is_gone_where_the_files_cannot_be_seen(shop, top, tmp_path, monkeypatch):
    shop.remember("Release with scripts/ship.sh")
    (top / "scripts/ship.sh").unlink()
    assert flagged(shop) and isinstance(shop.connection, Caller)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        assert not flagged(shop)
    key = shop.issue_key("laptop", person="owner", role="reviewer", held_by="human").key
    remote = Caller(shop.connection.home, key, shop.connection.standpoint, local=False)
    assert not remote.call(type(shop).plan_maintenance)
    top.rename(tmp_path / "unmounted")
    assert not flagged(shop)


def test_a_memory_that_hooks_give_does_not_decay(shop, top, open_troth, wait):
    used, unused = (shop.remember(text).id for text in ("Use pnpm here", "Deploy on Tuesdays"))
    wait(31)
    Plumbing(open_troth(cwd=top, agent="codex")).log_delivery("s1", "prompt", {used: 5}, 20)
    assert [(each.id, each.action) for each in shop.plan_maintenance()] == [(unused, "decay")]


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("Don't use old.py; run tools\\new.py.", ["tools/new.py"]),
        ("Never call raw.sh, use safe.sh", ["safe.sh"]),
        ("Do not forget to update docs/api.md", ["docs/api.md"]),
        ("build.sh generates dist/app.js", ["build.sh"]),
        ("Generate api.json with tools/spec.py", ["tools/spec.py"]),
        ("See /etc/hosts and ../other/a.py", []),
    ],
)
def test_a_sentence_relies_only_on_some_of_the_files_that_it_names(text, files):
    assert [name for sort, name in mentions(text) if sort == "file"] == files
