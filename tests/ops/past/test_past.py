import pytest
from promises import refused, repository
from worked import asked, edited, ran, replied, worked

TAX = "3f2a9c1e-0000-4000-8000-000000000001"
CART = "77b0d4aa-0000-4000-8000-000000000002"
NO_TABLE = "sqlite3.OperationalError: no such table: rates (at /srv/shop/app/db.py:{})"


@pytest.fixture
def top(tmp_path):
    return repository(tmp_path / "shop")


@pytest.fixture
def shop(open_troth, top):
    shop = open_troth(cwd=top)
    worked(
        shop,
        TAX,
        asked("hello"),
        asked("Round the tax for each line, not for the total"),
        asked("go on"),
        replied("The total is rounded once, so I will move that into the loop."),
        edited(f"{top}/app/billing/tax.py"),
        ran("uv run pytest -q", NO_TABLE.format(12), failed=True),
        ran("ls app"),
        ran("make migrate"),
        edited(f"{top}/app/db.py"),
        ran("uv run pytest -q"),
        top=top,
    )
    worked(
        shop,
        CART,
        asked("Let a cart hold gift cards too"),
        ran("pytest", "zsh: command not found: pytest", failed=True),
        ran("uv run pytest -q tests/cart"),
        ran('git commit -m "run pytest less"'),
        ran("uv run pytest -q", NO_TABLE.format(40), failed=True),
        top=top,
        day=1,
    )
    helper = asked("Add the field"), edited(f"{top}/app/billing/tax.py")
    worked(shop, f"{CART}.a1b2c3", *helper, top=top, day=1.5)
    return shop


def test_sessions_are_listed_with_their_request_and_their_subagents_files(shop):
    cart, tax = shop.sessions()
    assert (cart.short, cart.subagents) == ("77b0d4aa", ["77b0d4aa.a1b2c3"])
    assert cart.edited == ["app/billing/tax.py"]
    assert tax.request == "Round the tax for each line, not for the total"
    assert shop.sessions(limit=1, offset=1).results == [tax]
    assert shop.sessions(branch="other").total == 0


def test_a_stretch_includes_both_ends_and_says_where_to_go_on(shop):
    assert [turn.index for turn in shop.session("3F2A9C1E", start=1, end=3)] == [1, 2, 3]
    talk = shop.session(TAX, tools=False, limit=3)
    assert (len(talk), talk.next) == (3, 3)
    assert shop.session(TAX, start=3, tools=False, limit=1).next is None
    assert shop.session("77b0d4aa").summary.session == CART
    assert shop.session("77b0d4aa.a1")[0].text == "Add the field"
    with refused("request.invalid"):
        shop.session(TAX, start=3, end=1)
    for unknown in ("", "%", "3f2a9c1f"):
        with refused("session.not_found"):
            shop.session(unknown)


def test_ids_that_begin_alike_are_shown_longer_and_never_guessed_between(shop, top):
    worked(shop, TAX.replace("-0000", "-1111"), asked("Another"), top=top, day=3)
    with refused("session.ambiguous"):
        shop.session("3f2a9c1e")
    for summary in shop.sessions():
        assert shop.session(summary.short).summary.session == summary.session


def test_a_files_past_has_the_request_that_led_to_the_edit(shop, top):
    cart, tax = shop.past_edits("app/billing/tax.py")
    assert (cart.short, cart.request) == ("77b0d4aa.a1b2c3", "Let a cart hold gift cards too")
    assert tax.request.startswith("Round the tax") and "into the loop" in tax.explanation
    assert (tax.index, tax.alongside) == (4, ["app/db.py"])
    for spelling in (f"{top}/app/billing/tax.py", "./app/billing/", "tax.py", "app\\billing"):
        assert shop.past_edits(spelling).results == [cart, tax]
    assert not shop.past_edits("ax.py") and not shop.past_edits(f"{top}/tax.py")


@pytest.mark.parametrize("error", ["No such  table", f"Traceback:\n{NO_TABLE.format(99)}\n"])
def test_an_errors_past_puts_first_the_session_that_got_past_it(shop, error):
    mended, stuck = shop.past_errors(error)
    assert (mended.session, mended.worked) == (TAX, "uv run pytest -q")
    assert (mended.steps, mended.edited) == (["make migrate"], ["app/db.py"])
    assert (stuck.session, stuck.worked, stuck.steps) == (CART, None, [])
    assert not shop.past_errors("no such column")


def test_a_missing_program_is_got_past_by_another_way_to_run_it(shop):
    [found] = shop.past_errors("command not found: pytest")
    assert found.worked == "uv run pytest -q tests/cart"


def test_a_commands_past_counts_each_way_and_leaves_out_mentions(shop):
    ways = [(w.command, w.worked, w.failed, w.sessions) for w in shop.past_commands("test")]
    assert ways == [("uv run pytest -q", 2, 2, 2), ("pytest", 0, 1, 0)]


def test_the_past_stays_with_its_person_and_an_agent_in_its_project(
    shop, open_troth, member, tmp_path
):
    def knows(client, **where):
        questions = [
            client.sessions(**where),
            client.past_edits("tax.py", **where),
            client.past_errors("no such table", **where),
            client.past_commands("pytest", **where),
        ]
        return [bool(answer) for answer in questions]

    path, blog = shop.current_workarea(), repository(tmp_path / "blog")
    assert all(knows(open_troth(cwd=tmp_path / "shop", agent="codex")))
    bob, elsewhere = member("bob", grants=[path]), open_troth(cwd=blog, agent="codex")
    assert not any(knows(bob, workarea=path)) and not any(knows(elsewhere))
    for stranger in (bob, elsewhere):
        with refused("session.not_found"):
            stranger.session(TAX)
    with refused("workarea.not_found"):
        elsewhere.session(TAX, workarea=path)
    assert open_troth(cwd=blog).session(TAX)  # a person reads their own from anywhere


def test_an_erased_session_has_no_past(shop):
    shop.erase(TAX)
    assert [each.session for each in shop.sessions()] == [CART]
    assert [each.session for each in shop.past_errors("no such table")] == [CART]


def test_the_commands_take_a_path_from_a_subfolder_and_one_question(shop, top, cli, monkeypatch):
    (top / "app").mkdir()
    monkeypatch.chdir(top / "app")
    assert [e["session"] for e in cli("past", "--file", "db.py", "--json").json["results"]] == [TAX]
    assert "make migrate" in cli("past", "--error", "no such table").out
    assert "never worked" in cli("past", "--command", "pytest").out
    assert cli("past").status == cli("past", "--file", "a", "--error", "b").status == 2
    read = cli("session", "3f2a9c1e", "--from", 1, "--to", 2, "--json").json["results"]
    assert [turn["index"] for turn in read] == [1, 2]
    assert "gift cards" in cli("sessions").out and "move that" in cli("session", TAX).out
