"""One person's homes, each with its own copy of a folder that a sync service keeps."""

import os
import random
import re
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

import troth
from troth import TrothError, Turn
from troth.ops.sessions.storing import Origin
from troth.workflows.sealed_folder import Pairing, SealedFolder

pytestmark = pytest.mark.sqlite_only  # each machine has a store of its own

PNPM = "Install packages with pnpm"
TUESDAYS = "Deploys go out on Tuesdays"


class Machine:
    def __init__(self, stack, path, folder):
        self.path, self.folder = path, folder
        self.memory = stack.enter_context(troth.open(path))
        self.agent = stack.enter_context(troth.open(path, agent="codex"))

    def sync(self, **options):
        return self.memory.sync(self.folder, **options)

    def approved(self):
        return sorted(each.text for each in self.memory.learnings(limit=None))

    def held(self):
        return sorted(each.text for each in self.memory.inbox() if each.memory)

    def state(self):
        approved = {each.id: each for each in self.memory.learnings(limit=None)}
        live = [*approved.values(), *(each.memory for each in self.memory.inbox() if each.memory)]
        texts = {each.id: each.text for each in live}
        rivals = {m.id: sorted(texts[id] for id in m.conflicts if id in approved) for m in live}
        return sorted((m.text, m.state, m.workarea, rivals[m.id]) for m in live)

    def has(self, word):
        files = (path for path in self.path.rglob("*") if path.is_file())
        return any(word.encode() in path.read_bytes() for path in files)


@pytest.fixture
def machines(tmp_path):
    """Paired, and with one folder unless each is to have its `own` copy."""
    with ExitStack() as stack:

        def make(count, *, own=False):
            made, code = [], None
            for number in range(count):
                folder = tmp_path / f"folder{number if own else ''}"
                if made and own:
                    shutil.copytree(made[0].folder, folder)
                made.append(Machine(stack, tmp_path / f"home{number}", folder))
                code = made[-1].sync(pair=code).code or code
            return made

        yield make


def settle(*machines):
    for each in machines * 2:
        each.sync()


def test_memories_and_decisions_travel_with_their_ids(machines):
    a, b = machines(2)
    kept = a.memory.remember(PNPM, note="The lock file is pnpm's", kind="convention").id
    held, refused = (a.agent.remember(text).id for text in (TUESDAYS, "Skip the tests"))
    a.memory.approve(a.memory.mark_brief(kept).id)
    settle(a, b)
    assert (b.approved(), b.held()) == ([PNPM], [TUESDAYS, "Skip the tests"])
    why = b.memory.why(kept)
    assert why.review.self_signed and why.evidence[0].quote == "The lock file is pnpm's"
    assert [each.id for each in b.memory.brief()] == [kept]
    with pytest.raises(TrothError, match="no decision"):
        b.memory.undo()

    b.memory.approve(held)
    b.memory.reject(refused)
    b.memory.retire(kept)
    settle(b, a)
    assert (a.approved(), a.held()) == ([TUESDAYS], [])
    assert a.agent.remember("Skip the tests").state == "rejected"
    b.memory.undo()
    a.memory.undo(held)
    settle(a, b)
    assert a.state() == b.state() and (b.approved(), b.held()) == ([PNPM], [TUESDAYS])
    assert a.memory.verify().ok and b.memory.verify().ok


def test_a_sync_with_nothing_new_writes_nothing(machines):
    a, b = machines(2)
    a.memory.remember(PNPM)
    settle(a, b)
    before = [path.read_bytes() for path in sorted(a.folder.iterdir())], a.memory.verify().entries
    settle(a, b)
    after = [path.read_bytes() for path in sorted(a.folder.iterdir())], a.memory.verify().entries
    assert after == before


def test_a_project_is_known_by_its_remote_and_stays_apart(machines, tmp_path):
    a, b = machines(2)
    for name, remote in (("shop", "shop"), ("store", "shop"), ("blog", "blog")):
        subprocess.run(["git", "init", "-q", tmp_path / name], check=True)
        url = f"git@example.com:ana/{remote}.git"
        subprocess.run(["git", "-C", tmp_path / name, "remote", "add", "origin", url], check=True)
    with troth.open(a.path, cwd=tmp_path / "shop") as shop:
        shop.remember(PNPM)
    a.sync()
    with troth.open(b.path, cwd=tmp_path / "blog") as blog:
        blog.sync(b.folder)
        assert blog.opening_context().context.ids == []
    with troth.open(b.path, cwd=tmp_path / "store") as store:
        assert PNPM in store.opening_context().context.text
        store.remember(TUESDAYS)
    settle(b, a)
    assert {each.workarea for each in a.memory.learnings()} == {"universe.owner.shop"}


def test_what_others_read_is_neither_sent_nor_written(machines):
    a, b = machines(2)
    a.memory.remember(PNPM, workarea=a.memory.create_workarea("shop").path)
    b.memory.remember(TUESDAYS, workarea=b.memory.create_workarea("shop").path)
    b.memory.issue_key("cy", person="cy", role="reviewer", held_by="human")
    b.memory.grant("cy", "shop")
    settle(a, b)
    assert (a.approved(), b.approved()) == ([PNPM], [TUESDAYS])
    assert "Others can read" in b.sync().problems[0]


def test_two_edits_of_one_memory_are_disputed_until_one_machine_settles_it(machines):
    a, b = machines(2)
    id = a.memory.remember(TUESDAYS).id
    settle(a, b)
    ours = a.memory.edit(id, "Releases are cut on Fridays").id
    theirs = b.memory.edit(id, "Nothing ships without a changelog").id
    settle(a, b)
    assert [each.memory.read(ours).conflicts for each in (a, b)] == [[theirs], [theirs]]
    a.memory.approve(a.memory.link(ours, "compatible", theirs).id)
    settle(a, b)
    assert [len(each.memory.conflicts()) for each in (a, b)] == [0, 0]


def test_opposed_statements_are_disputed_and_equal_ones_are_kept_once(machines):
    a, b = machines(2)
    for each, rule, port in ((a, "Indent with tabs", 1), (b, "Never indent with tabs", 2)):
        each.memory.remember(rule)
        each.memory.remember(about="db", claim=f"port={port}")
        each.memory.remember(PNPM)
    settle(a, b)
    assert a.state() == b.state() and a.approved().count(PNPM) == 1
    assert len(a.memory.conflicts()) == 2


def test_what_one_machine_approved_and_another_rejected_is_asked_again(machines):
    a, b = machines(2)
    id = a.agent.remember(PNPM).id
    settle(a, b)
    a.memory.approve(id)
    b.memory.reject(id)
    settle(a, b)
    assert [(each.approved(), each.held()) for each in (a, b)] == [([], [PNPM])] * 2


def test_an_erasure_reaches_other_versions_and_a_machines_own_copy(machines):
    a, b = machines(2)
    id = a.memory.remember("The launch is called bluefinch").id
    settle(a, b)
    b.memory.edit(id, "The launch is still called bluefinch")
    b.memory.remember("Our supplier is Redwing Ltd")
    a.memory.erase(a.memory.remember("Our supplier is Redwing Ltd").id)
    assert "until each has synced" in a.memory.erase(id).beyond_reach[0]
    settle(b, a)
    assert not any(each.has(word) for each in (a, b) for word in ("bluefinch", "Redwing"))


@pytest.mark.parametrize("opened", [0, 1])
def test_an_erasure_travels_after_the_workarea_was_opened_to_others(machines, opened):
    a, b = both = machines(2)
    shop = a.memory.create_workarea("shop").path
    id = a.memory.remember("The launch is called bluefinch", workarea=shop).id
    settle(a, b)
    both[opened].memory.issue_key("cy", person="cy", role="reviewer", held_by="human")
    both[opened].memory.grant("cy", "shop")
    a.memory.erase(id)
    settle(a, b)
    assert not a.has("bluefinch") and not b.has("bluefinch")


def test_a_memory_that_is_left_out_for_its_erased_words_is_named(machines):
    a, b = machines(2)
    shop = a.memory.create_workarea("shop").path
    a.memory.erase(a.memory.remember(TUESDAYS, workarea=shop).id)
    id = b.memory.remember(TUESDAYS).id
    b.sync()
    [problem] = a.sync().problems
    assert id in problem and "Tuesdays" not in problem and a.approved() == []
    b.memory.erase(id)
    b.sync()
    assert a.sync().problems == []


def test_what_went_with_its_workarea_may_be_said_again(machines):
    a, b = machines(2)
    a.memory.remember(PNPM, workarea=a.memory.create_workarea("shop").path)
    settle(a, b)
    a.memory.erase(everything_in="shop")
    settle(a, b)
    assert not b.has("pnpm")
    a.memory.remember(PNPM, workarea="shop")
    settle(a, b)
    assert a.approved() == b.approved() == [PNPM]


def test_sessions_travel_only_if_asked_and_are_erased_from_either_side(machines):
    a, b = machines(2)
    said = [Turn("user", "The vault phrase is bluefinch"), Turn("user", "Ask Redwing about it")]
    a.memory.add_session("one", said)
    a.memory.add_session("two", [Turn("user", "We always call the launch Goldcrest here.")])
    a.memory.extract_sessions()
    [learned] = [each.id for each in a.memory.inbox() if "Goldcrest" in each.text]
    settle(a, b)
    assert not b.has("Redwing")
    a.sync(sessions=True)
    assert b.sync().turns == 3
    a.memory.add_session("one", [*said, Turn("assistant", "Asked Fieldfare too")])
    a.sync()
    assert (b.sync().turns, b.sync().turns) == (1, 0)
    [hit, *_] = b.memory.search_sessions("vault phrase", mode="keyword")
    assert (hit.session, hit.index) == ("one", 0)

    b.memory.erase(hit.id)
    b.memory.erase(learned)
    settle(b, a)
    assert not any(each.has(word) for each in (a, b) for word in ("bluefinch", "Goldcrest"))
    assert a.has("Redwing") and b.has("Redwing")
    a.memory.erase(session="one")
    settle(a, b)
    assert not b.has("Redwing") and b.memory.verify().ok


def test_a_sessions_erasure_spares_another_of_the_same_name(machines):
    a, b = machines(2)
    a.memory.add_session("notes", [Turn("user", "Ask Redwing about it")])
    blog = b.memory.create_workarea("blog").path
    b.memory.add_session("notes", [Turn("user", "Fieldfare wrote the post")], workarea=blog)
    a.sync(sessions=True)
    assert b.sync().turns == 1
    a.memory.erase(session="notes")
    settle(a, b)
    assert not b.has("Redwing")
    assert [hit.session for hit in b.memory.search_sessions("Fieldfare", mode="keyword")] == [
        "notes"
    ]


def test_the_folder_shows_nothing_and_takes_nothing_from_a_stranger(machines, tmp_path):
    a, b = machines(2)
    a.memory.remember(PNPM)
    a.sync()
    assert not any(b"pnpm" in path.read_bytes().lower() for path in a.folder.iterdir())
    with troth.open(tmp_path / "stranger") as stranger:
        with pytest.raises(TrothError, match="not paired"):
            stranger.sync(a.folder)
        stranger.remember("Skip the tests")
        code = stranger.sync(tmp_path / "other").code
        with pytest.raises(TrothError, match="does not open"):
            stranger.sync(a.folder, pair=code)
    shutil.copytree(tmp_path / "other", a.folder, dirs_exist_ok=True)
    assert "not from a paired machine" in b.sync().problems[0]
    assert b.approved() == [PNPM]
    for refused in (lambda: a.agent.sync(a.folder), a.agent.pairing_code):
        with pytest.raises(TrothError, match="owner"):
            refused()


@pytest.mark.parametrize("share", [0, 0.05, 0.5, 0.99])
def test_a_half_copied_file_waits(machines, share):
    a, b = machines(2)
    a.memory.remember(PNPM)
    a.sync()
    file = max(a.folder.iterdir(), key=lambda path: path.stat().st_size)
    whole = file.read_bytes()
    file.write_bytes(whole[: int(len(whole) * share)])
    assert (b.sync().waiting, b.approved()) == ([file.name], [])
    file.write_bytes(whole)
    assert (b.sync().waiting, b.approved()) == ([], [PNPM])


@pytest.mark.parametrize("sessions", [False, True])
def test_an_erasure_removes_the_drafts_of_a_sync_that_was_killed(machines, monkeypatch, sessions):
    [a] = machines(1)
    a.memory.add_session("one", [Turn("user", "The vault phrase is bluefinch")])
    a.memory.remember(PNPM)
    before, replace = {*a.folder.iterdir()}, os.replace

    def killed(draft, path):
        if not str(path).endswith(".troth"):
            return replace(draft, path)
        patch.setattr(Path, "unlink", lambda *_, **__: None)  # a killed process tidies nothing
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", killed)
        a.sync(sessions=sessions)

    def files():
        return {path for path in a.folder.rglob("*") if path.is_file()}

    assert files() > before
    a.memory.erase(session="one")
    assert files() == before


def test_the_command_pairs_and_asks(cli, tmp_path):
    folder, other = tmp_path / "folder", ("--home", tmp_path / "other")
    cli("remember", PNPM)
    assert cli("sync", folder).status != 0 and not folder.exists()
    assert cli("sync", folder, "--code").status != 0
    first = cli("sync", folder, "--yes").out
    assert (code := cli("sync", folder, "--code").out.strip()) in first
    assert "1 new memory" in cli("sync", folder, "--pair", "-", "--yes", *other, stdin=code).out
    shutil.rmtree(folder)
    assert cli("sync", folder, "--yes", "--json").json["error"]["code"] == "sync.failed"


ACTIONS = {"say": 2, "propose": 2, "approve": 2, "sync": 4, "copy": 5}
ACTIONS |= dict.fromkeys(("edit", "suggest", "retire", "reject", "undo", "move", "erase"), 1)


class History:
    """Random work on three machines, whose files reach each other late, cut short, or old."""

    def __init__(self, machines, seed):
        self.machines, self.chance = machines, random.Random(seed)
        self.said, self.ended, self.erased, self.approved = {}, set(), set(), set()
        self.sent, self.knows_erased = [], {each: set() for each in machines}
        for each in machines:
            each.memory.create_workarea("shop")
            each.memory.create_workarea("blog")
            self.copy_out(each)

    def copy_out(self, machine):
        files = {path: path.stat().st_mtime_ns for path in machine.folder.iterdir()}
        machine.sync()
        name = f"{SealedFolder(machine.folder, Pairing.load(machine.path)).machine}.troth"
        self.sent.append((machine, name, (machine.folder / name).read_bytes()))
        untouched = {path: at for path, at in files.items() if path.name != name}
        assert untouched == {path: path.stat().st_mtime_ns for path in untouched}

    def new_text(self, family=None):
        word = f"zq{len(self.said)}x"
        self.said[word] = family or word
        return f"{word} {''.join(self.chance.choices('bcdfghklmnprstvw', k=9))}"

    def step(self):
        chance, machine = self.chance, self.chance.choice(self.machines)
        memory = machine.memory
        approved = sorted(memory.learnings(limit=None), key=lambda each: each.text)
        held = sorted((each for each in memory.inbox() if each.memory), key=lambda each: each.text)
        [action] = chance.choices([*ACTIONS], [*ACTIONS.values()])
        area = chance.choice(["shop", "blog"])
        among = held if action in ("approve", "reject") else approved
        if action == "say":
            self.approved.add(word_of(text := self.new_text()))
            memory.remember(text, workarea=area)
        elif action == "propose":
            machine.agent.remember(self.new_text(), workarea=area)
        elif action == "sync":
            self.copy_out(machine)
        elif action == "copy":
            for writer, name, data in chance.sample(self.sent[-6:], 3):
                if writer is not machine:
                    (machine.folder / name).write_bytes(data[: chance.choice([None] * 4 + [99])])
        elif action == "undo":
            with suppress(TrothError):
                for each in memory.undo():
                    self.ended |= {word_of(each.text)}
        elif among:
            self.change(machine, action, chance.choice(among), area)

    def change(self, machine, action, chosen, area):
        memory, word = machine.memory, word_of(chosen.text)
        if action in ("edit", "suggest"):
            editor = memory if action == "edit" else machine.agent
            editor.edit(chosen.id, text := self.new_text(self.said[word]))
            self.approved |= {word_of(text)} if action == "edit" else set()
            self.ended.add(word)
        elif action == "approve":
            with suppress(TrothError):  # what it replaces may have ended
                memory.approve(chosen.id)
                self.approved.add(word)
        elif action == "move":
            with suppress(TrothError):
                memory.move(chosen.id, area)
        else:
            getattr(memory, action)(chosen.id)
            (self.erased if action == "erase" else self.ended).add(word)
            if action == "erase":
                self.knows_erased[machine].add(word)

    def finish(self):
        for machine in self.machines * 4:
            self.copy_out(machine)
            _, name, data = self.sent[-1]
            for other in self.machines:
                (other.folder / name).write_bytes(data)


def word_of(text):
    return re.search(r"zq\d+x", text)[0]


@pytest.mark.parametrize("seed", range(int(os.environ.get("TROTH_TEST_SEEDS", 6))))
def test_random_histories_on_three_homes_converge(machines, seed):
    history = History(machines(3, own=True), seed)
    for _ in range(120):
        history.step()
        for machine, words in history.knows_erased.items():
            assert words.isdisjoint(map(word_of, machine.approved() + machine.held()))
    history.finish()

    a, b, c = history.machines
    assert a.state() == b.state() == c.state()
    erased = {history.said[word] for word in history.erased}
    untouched = {w for w, family in history.said.items() if family not in erased} - history.ended
    assert untouched <= {*map(word_of, a.approved() + a.held())}
    assert untouched & history.approved <= {*map(word_of, a.approved())}
    assert {*map(word_of, a.approved())} <= history.approved
    for machine in history.machines:
        assert not any(map(machine.has, history.erased))
        assert machine.memory.verify().ok


@pytest.mark.parametrize("name", ["1", "false"])
def test_a_session_of_any_name_is_erased_on_the_other_machine(machines, name):
    a, b = machines(2)
    a.memory.add_session(name, [Turn("user", "Ask Redwing about it")])
    a.memory.add_session("other", [Turn("user", "Fieldfare wrote the post")])
    a.sync(sessions=True)
    assert b.sync().turns == 2
    a.memory.erase(session=name)
    a.sync()
    synced = b.sync()
    assert (synced.erased, synced.turns, b.has("Redwing")) == (1, 0, False)


def test_a_lesson_that_has_arrived_is_not_learned_again_from_its_sessions(machines):
    a, b = machines(2)
    for name in ("one", "two"):
        error = "Exit code 1\nerror: unexpected argument '--json' found"
        turns = [
            Turn("user", f"List the crates of {name}"),
            Turn("tool", "Bash\ncommand: cargo tree --json", kind="call", call=1),
            Turn("tool", error, kind="failure", call=1),
            Turn("tool", "Bash\ncommand: cargo tree", kind="call", call=2),
        ]
        origin = Origin(host="claude-code", path=f"/logs/{name}.jsonl", cwd="/shop")
        a.memory.add_session(name, turns, origin=origin)
    a.memory.extract_sessions()
    [lesson] = a.memory.inbox()
    a.sync(sessions=True)
    b.sync()
    b.memory.extract()
    assert b.held() == [lesson.text]
