"""Where two features meet: what each promises alone must still hold."""

import json
import os
import subprocess

import msgspec
import pytest
from promises import entries, now, refused, repository, texts

import troth
from troth import TrothError, Turn

TOKEN = "ghp_" + "a1B2c3D4" * 5


@pytest.fixture
def team(memory, member):
    memory.create_workarea("team", parent="universe")
    return member("alice", grants=["team"]), member("bob", grants=["team"])


@pytest.fixture
def curated(memory, team):
    """Alice may place in universe, and Bob reviews there."""
    memory.grant("alice", "universe", only=True)
    return team


def plan(client, value, **more):
    return client.remember(about="acme", claim=f"plan={value}", **more)


def test_a_dated_successor_is_not_disputed_by_what_it_ended(memory):
    gold = plan(memory, "gold").id
    silver = plan(memory, "silver", valid_from="2025-03-01", supersedes=gold).id
    assert memory.read(silver).labels == ["self_signed"]
    assert memory.why(silver).opponents == memory.why(gold).opponents == []


def test_a_declaration_does_not_oppose_claims_that_never_held_together(memory):
    memory.oppose("tea", "coffee")
    tea = memory.remember(about="ana", claim="tea", valid_until="2025-01-01").id
    coffee = memory.remember(about="ana", claim="coffee", valid_from="2025-01-01").id
    assert memory.read(coffee).conflicts == []
    both = memory.remember(about="ana", claim="coffee", valid_from="2024-01-01").id
    assert memory.read(tea).conflicts == [both]


def test_a_held_opposition_ends_when_someone_else_retires_it(memory, agent):
    memory.remember(about="ana", claim="tea")
    id = agent.oppose("tea", "coffee").id
    before = now()
    memory.retire(id)
    assert agent.believes("ana", "coffee").state == "UNKNOWN"
    assert agent.believes("ana", "coffee", as_of=before).state == "BELIEVED_FALSE"


def test_what_a_reviewer_was_shown_as_of_then_outlasts_the_decision(memory, agent):
    old = memory.remember("CI is Jenkins").id
    held = agent.remember("Use pnpm").id
    successor = agent.remember("CI is Buildkite", supersedes=old).id
    then = now()
    shown = [memory.why(id, as_of=then) for id in (old, held, successor)]
    memory.approve(held)
    memory.reject(successor)
    assert [memory.why(id, as_of=then) for id in (old, held, successor)] == shown


def test_a_later_merge_joins_no_versions_in_the_past(memory):
    ids = [memory.remember(text).id for text in ("Lint with ruff", "Deploy on Tuesdays")]
    then = now()
    memory.remember("Lint with ruff, and deploy on Tuesdays", supersedes=ids)
    assert texts(memory.why(ids[0], as_of=then).revisions) == ["Lint with ruff"]


def test_a_repeat_leaves_its_words_in_the_workarea_where_it_was_said(memory, team):
    alice, bob = team
    alice.create_workarea("deal", parent="team")
    memory.deny("bob", "deal")
    id = plan(alice, "gold", workarea="team").id
    bob.approve(id)
    before = bob.why(id)
    assert plan(alice, "gold", note="They may be bought", workarea="deal").duplicate_of == id
    assert bob.why(id).evidence == before.evidence
    assert bob.read(id).confidence > before.memory.confidence


def test_a_repeat_in_progress_changes_nothing_outside(team):
    alice, bob = team
    alice.set_mode(alice.create_workarea("sprint", parent="team").path, "in_progress")
    id = plan(alice, "gold", workarea="team").id
    bob.approve(id)
    before = bob.why(id)
    plan(alice, "gold", note="Said in the sprint", workarea="sprint")
    assert bob.why(id) == before


def test_a_reviewer_never_learns_the_id_of_a_links_hidden_end(memory, team, member):
    alice, bob = team
    memory.create_workarea("board", parent="universe")
    memory.grant("alice", "board")
    member("carol", grants=["board"])
    seen = alice.remember("Deploy on Tuesdays", workarea="team").id
    hidden = alice.remember("The office closes", workarea="board").id
    link = alice.link(seen, "supports", hidden).id
    assert link in [proposal.id for proposal in bob.inbox()]
    assert hidden.encode() not in msgspec.json.encode(bob.inbox())
    alice.retire(hidden)
    with refused("review.stale") as caught:
        bob.approve(link)
    assert hidden not in str(caught.value)


def test_promoting_twice_makes_one_copy(curated):
    alice, bob = curated
    id = alice.remember("Use pnpm").id
    copy = alice.promote(id).id
    assert alice.promote(id).duplicate_of == copy
    bob.approve(copy)
    assert alice.promote(id).duplicate_of == copy
    assert bob.inbox() == []


def test_a_promoted_copy_can_supersede_its_rival_and_keeps_its_source(curated):
    alice, bob = curated
    bob.approve(plan(alice, "gold", workarea="universe").id)
    source = plan(alice, "silver").id
    bob.approve(alice.promote(source).id, conflicts="supersede")
    assert bob.believes("acme", "plan=silver").state == "BELIEVED_TRUE"
    assert alice.read(source).state == "approved"


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "write",
    [
        lambda m: m.add_session("s", [Turn("user", "Hello", speaker=TOKEN)]),
        lambda m: m.add_session(TOKEN, [Turn("user", "Hello")]),
        lambda m: m.observe("I prefer email over calls.", speaker=TOKEN),
        lambda m: m.set_crew("owner", {TOKEN: "deploys"}),
    ],
    ids=["speaker", "session", "observed", "crew"],
)
def test_a_secret_given_as_a_name_is_not_stored(memory, home, write):
    write(memory)
    stored = b"".join(file.read_bytes() for file in home.glob("troth.db*")).lower()
    assert b"[redacted:" in stored
    assert TOKEN.lower().encode() not in stored


def test_a_reader_registers_no_project(memory, member, open_troth, tmp_path):
    folder = repository(tmp_path / "shop", "git@example.com:acme/shop.git")
    clone = repository(tmp_path / "clone", "git@example.com:acme/shop.git")
    open_troth(cwd=folder).init_project()
    key = memory.issue_key("viewer", role="reader").key
    before = entries(memory)
    with refused("access.read_only"):
        open_troth(key, cwd=clone).init_project()
    assert entries(memory) == before


def latin1(folder, name):
    path = folder / os.fsdecode(name.encode("latin-1"))
    try:
        path.mkdir()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    return path


def test_a_project_whose_path_is_not_utf8_works(open_troth, tmp_path):
    client = open_troth(cwd=repository(latin1(tmp_path, "café")))
    client.remember("Use pnpm")
    assert texts(client.learnings()) == ["Use pnpm"]


@pytest.mark.parametrize("cwd", ["/srv/shop", "/srv/a\0b"])
def test_an_odd_path_does_not_stop_a_sync(memory, tmp_path, cwd):
    (tmp_path / "logs").mkdir()
    line = json.dumps({"role": "user", "content": "Use pnpm", "cwd": cwd})
    (latin1(tmp_path / "logs", "café") / "chat.jsonl").write_text(line + "\n")
    assert [memory.sync_sessions(tmp_path / "logs").turns for _ in range(2)] == [1, 0]


def test_an_error_that_quotes_such_a_path_is_still_json(cli):
    ran = cli("session-sync", os.fsdecode(b"caf\xe9"), "--json")
    assert ran.json["error"]["code"] == "transcript.missing"


def test_a_repeat_in_a_session_is_quoted_only_to_its_person(memory, team):
    alice, bob = team
    alice.create_workarea("deal", parent="team")
    id = alice.remember("We always use pnpm here", workarea="team").id
    bob.approve(id)
    alice.add_session("s", [Turn("user", "We always use pnpm here.")], workarea="deal")
    assert alice.extract_sessions().reinforced == 1
    assert (len(alice.why(id).evidence), len(bob.why(id).evidence)) == (2, 1)
    assert len(bob.why(bob.edit(id, "Always use pnpm").id).evidence) == 1


def test_a_rejected_successor_is_not_proposed_again(memory, agent):
    old = memory.remember("Run the tests").id
    rejected = agent.remember("Skip the tests", supersedes=old).id
    memory.reject(rejected)
    assert agent.remember("Skip the tests", supersedes=old).duplicate_of == rejected
    draft = agent.remember("Lint with ruff").id
    assert agent.edit(draft, "Skip the tests").state == "rejected"
    assert [proposal.id for proposal in memory.inbox()] == [draft]


def test_piped_ids_that_are_not_utf8_give_a_message(home, troth_command):
    ran = subprocess.run(
        [troth_command, "review", "approve", "--ids", "-", "--yes", "--json"],
        input="m_0".encode("utf-16"),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "utf-8:strict"},
    )
    assert json.loads(ran.stdout)["error"]["code"] == "usage"


def test_a_reviewers_choice_to_supersede_leaves_the_past_alone(memory, agent):
    old = memory.remember("Timeout is 30 s").id
    new = agent.remember("Timeout is 90 s").id
    then = now()
    before = memory.why(old, as_of=then)
    memory.approve(new, conflicts="supersede")
    assert memory.why(old, as_of=then) == before
    assert len(memory.why(old).revisions) == 2


def test_a_claim_that_is_its_subjects_secret_is_redacted_and_others_are_not(memory):
    secret = memory.read(memory.remember(about="db:password", claim="fake-pw-7731").id)
    assert "7731" not in secret.claim + secret.text
    plain = memory.read(memory.remember(about="api_key", claim="expires=2027").id)
    assert plain.text.endswith(plain.claim) and plain.claim == "expires=2027"
    assert memory.read(memory.remember(about="langs", claim="C++").id).claim == "c++"


@pytest.mark.sqlite_only
def test_a_home_is_made_on_a_file_system_without_hard_links(open_troth, home, monkeypatch):
    def refuse(*paths):
        raise PermissionError

    monkeypatch.setattr("os.link", refuse)
    assert open_troth().remember("Use pnpm").state == "approved"
    assert not list(home.glob("troth.db.*"))


def test_a_key_and_another_person_never_share_a_name(memory):
    memory.issue_key("dee-laptop", person="dee")
    memory.issue_key("ci")
    for name, person in (("dee", "owner"), ("ci-laptop", "ci")):
        with refused("name.taken"):
            memory.issue_key(name, person=person)
    assert memory.issue_key("dee", person="dee").key


def test_a_denied_write_is_not_told_to_ask_for_a_grant(memory, member):
    ana = member("ana")
    memory.deny("ana", "ana")
    with refused("access.not_granted") as caught:
        ana.remember("Use pnpm")
    assert "keys clear" in caught.value.hint


def test_asking_why_too_early_blames_the_time(memory):
    with refused("memory.not_found") as caught:
        memory.why(memory.remember("Use pnpm").id, as_of="2001-01-01")
    assert "--as-of" in caught.value.hint


def test_an_empty_id_to_supersede_is_refused(cli):
    ran = cli("remember", "Use pnpm", "--supersedes", "", "--json")
    assert ran.json["error"]["code"] == "memory.not_found"


def test_rewording_a_claim_says_that_the_claim_goes(cli, memory):
    id = memory.remember(about="ana", claim="plan=gold").id
    assert "does not claim plan=gold" in cli("edit", id, "Ana left the gold plan").err


def test_an_empty_path_is_not_the_default_home(home):
    with pytest.raises(TrothError, match="path is empty"):
        troth.open("")
