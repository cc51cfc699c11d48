"""Whole tasks in the browser. Those that take `console` also run behind a TLS proxy."""

import pytest
from promises import texts

import troth
from troth.client import Plumbing
from troth.web.console import inbox

OLD, NEW = "The staging database is on port 5432", "The staging database is on port 5433"


@pytest.fixture
def page(browse, console, memory):
    link = f"{console}/login?link={memory.login_link().token}"
    return browse(link, ignore_https_errors=True)


@pytest.fixture
def at_inbox(browse, link, served):
    def open_it():
        page = browse(link)
        page.goto(f"{served.url}/ui/inbox")
        return page

    return open_it


def click(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def press(page, *keys):
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def unfold(page, title, **fields):
    """Open a folded form and fill it in."""
    form = page.locator("details", has=page.locator("summary", has_text=title)).first
    form.locator("summary").click()
    for name, value in fields.items():
        field = form.locator(f"[name={name}]")
        is_list = field.evaluate("field => field.matches('select')")
        field.select_option(value) if is_list else field.fill(value)


def waiting(memory):
    return [proposal.id for proposal in memory.inbox()]


def test_a_bulk_decision_is_undone_and_what_is_personal_goes_everywhere(
    page, console, memory, agent
):
    for name in ("shop", "blog"):
        memory.create_workarea(name)
    said = ["In all my projects, never commit to main", "Prices are in cents"]
    ids = [agent.remember(text, workarea="shop").id for text in said]
    page.goto(f"{console}/inbox")
    press(page, "Shift+X", "Shift+R")
    assert page.get_by_role("status").inner_text() == "Rejected: 2 proposals."
    press(page, "z")
    assert waiting(memory) == ids and not page.locator("[form=bulk]:checked").count()
    press(page, "Shift+X", "Shift+A")
    assert texts(memory.learnings(workarea="blog")) == said[:1] and not waiting(memory)
    [cookie] = page.context.cookies()
    assert cookie["secure"] == console.startswith("https")


def test_choosing_a_project_shows_it_at_once_so_that_select_all_keeps_to_it(
    at_inbox, memory, agent
):
    ids = []
    for name in ("shop", "blog"):
        ids += [agent.remember(f"The {name} is red", workarea=memory.create_workarea(name).path).id]
    page = at_inbox()
    with page.expect_navigation():
        page.get_by_label("Workarea").select_option("universe.owner.blog")
    page.get_by_label("Select all").check()
    click(page, "Approve selected")
    assert waiting(memory) == ids[:1]
    assert "1 proposal waits in other workareas" in page.inner_text("main")


def test_after_scrolling_a_key_decides_a_card_in_view_and_names_it(at_inbox, memory, agent):
    ids = [agent.remember(about="a", claim=f"c{n}").id for n in range(15)]
    page = at_inbox()
    page.mouse.move(600, 400)
    page.mouse.wheel(0, 1200)
    page.wait_for_function("() => scrollY >= 1200")
    tops = {id: page.locator(f"#text-{id}").bounding_box()["y"] for id in ids}
    press(page, "a")
    [approved] = memory.learnings()
    assert 0 < tops[approved.id] < page.viewport_size["height"]
    assert approved.text in page.get_by_role("status").inner_text()


def test_typed_text_and_ticks_outlast_a_decision_a_page_and_a_login(
    browse, console, memory, agent, served, anas_key, monkeypatch
):
    monkeypatch.setattr(inbox, "PAGE", 3)
    memory.create_workarea("shop")
    memory.grant("ana", "shop")
    ids = [agent.remember(about="a", claim=f"c{n}", workarea="shop").id for n in range(6)]
    page = browse(f"{console}/inbox", ignore_https_errors=True)

    def log_in():
        page.get_by_label("Your key").fill(anas_key)
        press(page, "Enter")

    log_in()
    draft = page.locator(f"#{ids[1]} textarea")
    page.locator(f"#{ids[1]} summary").click()
    draft.fill("Half a thought")
    page.get_by_label(f"Select {ids[0]}").check()
    click(page, "Approve selected")
    page.get_by_label(f"Select {ids[2]}").check()
    click(page, "Next", "link")
    click(page, "Previous", "link")
    with served.home.backend.writing() as db:
        db.run("UPDATE logins SET expires_at = 0")
    click(page, "Save")
    log_in()
    assert draft.is_visible() and draft.input_value() == "Half a thought"
    assert page.get_by_label(f"Select {ids[2]}").is_checked()
    click(page, "Log out")
    assert "thought" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_the_second_reviewer_learns_who_decided_and_keeps_their_wording(
    at_inbox, memory, agent, member
):
    memory.create_workarea("shop")
    ana, id = member("ana", grants=["shop"]), agent.remember("Use npm", workarea="shop").id
    page = at_inbox()
    ana.approve(id)
    page.keyboard.press("e")
    page.get_by_label("New wording").fill("Use pnpm")
    press(page, "Control+Enter")
    assert "ana approved it" in page.get_by_role("alert").inner_text()
    assert page.get_by_label("which was not saved").input_value() == "Use pnpm"
    assert not waiting(memory)


def test_no_button_is_offered_that_must_fail_and_keeping_both_approves_both(
    at_inbox, memory, agent, member
):
    memory.create_workarea("shop")
    member("ana", grants=["shop"])
    own = memory.remember("Use pnpm", workarea="shop").id
    older, newer = (agent.remember(text).id for text in (OLD, NEW))
    page = at_inbox()

    def offered(id):
        buttons = page.locator(f"#decide-{id} button").all()
        return [button.get_attribute("value") for button in buttons]

    assert offered(own) == ["withdraw"]
    assert "supersede" in set(offered(newer)) - set(offered(older))
    page.get_by_label("Select all").check()
    assert page.get_by_role("button", name="Approve selected").is_disabled()
    click(page, "Keep both")
    assert [m.labels for m in memory.learnings(workarea="owner") if m.id != own] == [
        ["disputed"]
    ] * 2


def test_a_rewording_can_supersede_the_other_side(at_inbox, memory, agent):
    memory.remember(OLD)
    agent.remember(NEW)
    page = at_inbox()
    page.keyboard.press("e")
    page.get_by_label("New wording").fill("Staging moved to 5433")
    page.get_by_label("The other side").select_option("supersede")
    click(page, "Save")
    assert texts(memory.learnings()) == ["Staging moved to 5433"]


def test_a_memory_is_added_changed_and_erased_on_its_page(page, console, memory):
    shop = memory.create_workarea("shop").path
    page.goto(f"{console}/search")
    click(page, "Add a memory", "link")
    page.get_by_label("What should your agents know?").fill("Always force-push")
    click(page, "Remember")
    unfold(page, "Edit", text="Never force-push")
    click(page, "Save")
    assert page.locator(".quote", has_text="Always").get_by_text("earlier wording").is_visible()
    unfold(page, "Trigger", commands="git push --force\n\n", enforce="deny")
    click(page, "Save the trigger")
    unfold(page, "Move", to=shop)
    click(page, "Move it")
    [kept] = memory.learnings()
    assert (kept.text, kept.workarea, kept.trigger.enforce) == ("Never force-push", shop, "deny")

    click(page, "Add to the brief")
    memory.approve(waiting(memory))
    page.reload()
    assert memory.brief(workarea=shop)
    click(page, "Take out of the brief")
    assert not memory.brief(workarea=shop)

    unfold(page, "Retire", reason="No longer")
    click(page, "Retire it")
    assert not memory.learnings()
    click(page, "Undo")
    assert texts(memory.learnings()) == [kept.text]
    memory.retire(kept.id)
    page.reload()
    click(page, "Restore")
    click(page, "Erase…", "link")
    assert texts(memory.learnings()) == [kept.text]
    click(page, "Erase for good")
    assert page.inner_text("h1") == "Erased" and not memory.learnings() and memory.verify().ok


def test_a_quote_and_a_hit_open_their_conversation_with_tool_calls_folded(page, console, memory):
    turns = [
        troth.Turn("user", "Let us keep the queue in Redis"),
        troth.Turn("tool", "Bash\ncommand: ls", kind="call", call=1),
        troth.Turn("tool", "walrus.txt", kind="result", call=1),
        troth.Turn("user", "No, the database will do"),
    ]
    memory.add_session("a/b?c", turns)
    id = memory.remember("The queue is in the database", quoting=[("a/b?c", 3)]).id
    page.goto(f"{console}/memories/{id}")
    click(page, "session, turn 3", "link")
    assert "the database will do" in page.inner_text(".named")
    page.goto(f"{console}/sessions")
    page.get_by_label("Search for").fill("Redis")
    press(page, "Enter")
    click(page, turns[0].text, "link")
    shown = page.inner_text(".talk")
    assert "the database will do" in shown and "1 tool call: Bash" in shown
    assert "walrus" not in shown and "Redis" in page.inner_text(".named")


def test_what_agents_are_told_shows_the_opening_and_what_was_given(page, console, memory, agent):
    shop = memory.create_workarea("shop").path
    id = memory.remember("Prices are in cents", workarea=shop).id
    Plumbing(agent).log_delivery("s1", "prompt", {id: 12}, 30, workarea=shop)
    page.goto(f"{console}/agents?workarea={shop}")
    assert page.inner_text("pre") == agent.opening_context(workarea=shop).context.text
    assert "Prices are in cents" in page.inner_text("table")
    assert page.locator(".chart rect.accent").count() == 1


def test_an_admin_adds_a_member_and_sees_their_true_access(page, console, memory, open_troth):
    page.goto(f"{console}/workareas")
    for name, parent in (("acme", "universe"), ("payroll", "universe.acme")):
        unfold(page, "Add a workarea", name=name, path=parent)
        click(page, "Create")
    unfold(page, "Add a member", name="ana", person="ana")
    click(page, "Issue the key")
    ana = open_troth(page.inner_text("#secret"))

    def reaches():
        shown = page.locator(".tree li li li .access").inner_text()
        return shown.strip(), "universe.acme.payroll" in [area.path for area in ana.workareas()]

    for effect, path in (("grant", "universe.acme.payroll"), ("deny", "universe.acme")):
        unfold(page, "Grant or deny", name="ana", effect=effect, path=path)
        click(page, "Set access")
    assert reaches() == ("", False) and "overruled by a denial" in page.inner_text("table")
    click(page, "Remove acme from ana")
    assert reaches() == ("ana", True)
    unfold(page, "Policy and mode", path="universe.owner", effect="high-only")
    click(page, "Save")
    unfold(page, "Revoke…")
    click(page, "Revoke ana for good")
    assert memory.policy().policy == "high-only"
    assert [key.name for key in memory.keys().results if key.revoked] == ["ana"]


@pytest.mark.parametrize(
    "forgery",
    [
        "UPDATE proposals SET decider = 'eve'",
        "UPDATE journal SET actor = 'eve' WHERE action = 'proposal.decided'",
    ],
)
def test_the_journal_is_filtered_and_a_forged_approver_fails_verification(
    page, console, memory, agent, served, forgery
):
    id = memory.approve(agent.remember("Use pnpm").id)[0].id
    page.goto(f"{console}/journal")
    page.get_by_label("Person").fill("owner")
    page.get_by_label("Action").select_option("approved")
    page.get_by_label("To").fill(f"{memory.read(id).recorded_at:%Y-%m-%d}")
    click(page, "Filter")
    assert page.locator("tbody tr:not(.day)").count() == 1
    assert "Verified just now" in page.inner_text(".checks")
    with served.home.backend.writing() as db:
        db.run(forgery)
    for path in ("", "/journal", f"/memories/{id}"):
        page.goto(console + path)
        assert "failed verification" in page.inner_text("main")
        assert not page.locator(".checks .good").count()
