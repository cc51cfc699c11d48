"""The console in headless Chromium. `browse` also fails any request that leaves the server."""

import pytest

import troth

MARKUP = "<img src=x onerror=\"document.title='ran'\"></textarea></svg><b id=made>{{ 7*7 }} &amp;"


@pytest.fixture
def open_inbox(browse, link):
    def open_it(**options):
        page = browse(link, **options)
        page.get_by_role("navigation").get_by_role("link", name="Inbox").click()
        page.wait_for_url("**/inbox")
        return page

    return open_it


@pytest.fixture
def held(agent):
    return [agent.remember(about="alice", claim=claim).id for claim in "abcd"]


def decide(page, *keys):
    """Press keys, of which the last sends a form."""
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def states(memory, ids):
    return [memory.read(id).state for id in ids]


def test_a_key_logs_in_to_the_page_that_was_asked_for_and_logout_ends_it(browse, served, anas_key):
    page = browse(f"{served.url}/ui/journal")
    page.get_by_label("Your key").fill("wrong")
    decide(page, "Enter")
    assert "unknown" in page.get_by_role("alert").inner_text()
    page.get_by_label("Your key").fill(anas_key)
    decide(page, "Enter")
    assert (page.title(), page.evaluate("document.cookie")) == ("Journal · Troth", "")
    with page.expect_navigation():
        page.get_by_role("button", name="Log out").click()
    page.goto(f"{served.url}/ui/journal")
    assert page.title() == "Log in · Troth"


def test_keys_decide_the_proposal_in_focus_and_move_to_the_next(open_inbox, held, memory):
    page = open_inbox()
    decide(page, "j", "j", "k", "a")
    assert page.get_by_role("status").inner_text() == "Approved: alice — b"
    decide(page, "r")
    assert states(memory, held) == ["held", "approved", "rejected", "held"]
    decide(page, "o")
    assert page.url.endswith(held[3])


def test_a_held_down_key_decides_only_once(open_inbox, held, memory):
    page = open_inbox()
    with page.expect_navigation():
        page.keyboard.down("a")
    page.keyboard.down("a")
    page.keyboard.up("a")
    decide(page, "j", "r")
    assert states(memory, held) == ["approved", "held", "rejected", "held"]


def test_keys_decide_in_bulk(open_inbox, held, memory):
    page = open_inbox()
    decide(page, "x", "j", "j", "x", "Shift+A")
    assert states(memory, held) == ["approved", "held", "approved", "held"]
    decide(page, "Shift+X", "Shift+R")
    assert states(memory, held) == ["approved", "rejected", "approved", "rejected"]
    assert page.get_by_text("Nothing is waiting").is_visible()


@pytest.mark.parametrize(
    ("key", "outcome", "disputed"),
    [
        ("a", ["approved", "approved"], True),
        ("u", ["retired", "approved"], False),
        ("c", ["approved", "approved"], False),
        ("r", ["approved", "rejected"], False),
    ],
)
def test_a_conflict_stands_side_by_side_and_one_key_settles_it(
    open_inbox, memory, agent, key, outcome, disputed
):
    old = memory.remember("The staging database is on port 5432").id
    new = agent.remember("The staging database is on port 5433").id
    page = open_inbox()
    assert page.locator("mark").all_inner_texts() == ["5433", "5432"]
    left, right = (side.bounding_box() for side in page.locator(".statement").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    decide(page, key)
    assert (states(memory, [old, new]), bool(memory.conflicts())) == (outcome, disputed)


def test_typing_an_edit_decides_nothing_until_it_is_saved(open_inbox, agent, memory):
    agent.remember("Use npm here")
    page = open_inbox()
    for key in ("e", "a", "Escape", "e", "ControlOrMeta+a"):
        page.keyboard.press(key)
    page.keyboard.type("Always run pnpm\nand never npm")
    decide(page, "Control+Enter")
    assert [m.text for m in memory.learnings()] == ["Always run pnpm\nand never npm"]
    assert not memory.inbox()


def test_the_inbox_works_without_javascript(open_inbox, held, memory):
    page = open_inbox(java_script_enabled=False)

    def click(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name, exact=True).first.click()

    click("Approve")
    for id in held[1:3]:
        page.get_by_label(f"Select {id}").check()
    click("Reject selected")
    page.locator("summary").click()
    page.get_by_label("New wording").fill("Alice likes tea")
    click("Save")
    assert states(memory, held) == ["approved", "rejected", "rejected", "retired"]
    assert memory.learnings()[0].text == "Alice likes tea"


def test_markup_stays_text_and_hidden_characters_show_on_every_page(
    browse, link, served, memory, agent
):
    text, visible = f"{MARKUP} \u202e\x1b\U000e0041.", f"{MARKUP} \\u202e\\x1b\\U000e0041."
    memory.add_session("<b id=made>", [troth.Turn("user", text, speaker="<b id=made>")])
    id = memory.remember(f"8080 {text}", note=text, tags=["<b id=made>"]).id
    agent.edit(id, f"9090 {text}")
    agent.retire(id, reason=text)
    page = browse(link, viewport={"width": 360, "height": 700})
    searches = ("search", "search?q=onerror", "search?q=onerror&in=sessions")
    talk = ("sessions", "session?id=<b id=made>", "agents", f"erase?id={id}")
    for path in ("inbox", f"memories/{id}", "journal?text=1", *searches, *talk, "workareas", ""):
        page.goto(f"{served.url}/ui/{path}".rstrip("/"))
        assert (visible in page.inner_text("main")) == (path not in ("workareas", "")), path
        assert not page.locator("#made, main img, [style], style").count(), path
        assert page.title() != "ran" and "\u202e" not in page.content(), path
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        tab = page.locator(".side nav a").last.bounding_box()
        assert tab["x"] + tab["width"] <= 360, path


def test_the_page_follows_the_systems_light_or_dark(browse, link):
    page = browse(link)

    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    assert brightness("dark") < 50 < 200 < brightness("light")
