from hypothesis import given
from hypothesis import strategies as st

from troth.capture.compare import compare, repeat_key
from troth.model import events


def proposed(found):
    return [(suggestion.id, suggestion.rule) for suggestion in found]


def test_fresh_memories_need_nothing(memory):
    memory.remember("Use pnpm")
    found = memory.maintain()
    assert (found.examined, found.overdue, found.results, found.patch) == (1, 0, [], None)


def test_decay_only_proposes_and_does_not_compound(memory, wait):
    id = memory.remember("Use pnpm").id
    wait(400)
    patch = memory.maintain().patch
    assert memory.read(id).confidence == 0.9
    assert not memory.maintain()
    assert [proposal.proposer for proposal in memory.inbox()] == ["owner+upkeep"]
    memory.apply_patch(patch)
    assert not memory.maintain() and memory.read(id).confidence == 0.765


def test_disuse_never_retires_a_memory_nor_touches_an_identity_fact(memory, wait):
    id = memory.remember("Use pnpm").id
    identity = memory.remember("My name is Ana", layer="L1").id
    for _ in range(12):
        wait(31)
        if patch := memory.maintain().patch:
            memory.apply_patch(patch)
    assert memory.read(id).state == "approved" and 0.25 < memory.read(id).confidence <= 0.3
    assert memory.read(identity).confidence == 0.9


def test_what_was_rejected_is_not_proposed_again(memory, wait, repeated):
    repeated("Use pnpm", "Always use pnpm")
    wait(31)
    memory.reject_patch(memory.maintain().patch)
    memory.reject_patch(memory.maintain().patch)  # the repeat stays, so it is due for review too
    wait(400)
    assert not memory.maintain()


def test_a_decay_is_stale_once_the_memory_is_reinforced(memory, wait, refused):
    id = memory.remember("Use pnpm").id
    wait(31)
    patch = memory.maintain().patch
    memory.feedback(id, "reinforced")
    assert refused(memory.apply_patch, patch) == "patch.stale"


def test_saying_it_again_reinforces_and_lengthens_the_time_to_review(memory, wait):
    [id] = {memory.remember("Use pnpm").id for _ in range(3)}
    found = memory.maintain()
    assert proposed(found) == [(id, "reinforcement")]
    memory.apply_patch(found.patch)
    wait(100)
    assert not memory.maintain()
    wait(100)
    assert proposed(memory.maintain()) == [(id, "decay")]


def test_a_memory_in_use_is_reaffirmed_when_due(memory, wait):
    id = memory.remember("Use pnpm").id
    with memory.connection.writing() as writing:
        writing.append(events.Signalled(id, "cited"))
    wait(31)
    assert proposed(memory.maintain()) == [(id, "reinforcement")]


def test_two_corrections_propose_retiring_and_the_words_stay_a_tombstone(memory):
    id = memory.remember("Use pnpm").id
    memory.feedback(id, "corrected")
    assert not memory.maintain()
    memory.feedback(id, "corrected")
    found = memory.maintain()
    assert proposed(found) == [(id, "deprecation")] and memory.read(id).state == "approved"
    memory.apply_patch(found.patch)
    assert memory.read(id).state == "retired" and memory.maintain().tombstones == 1


def test_what_rests_only_on_retired_premises_is_proposed_for_retiring(memory):
    premises = [memory.remember(text).id for text in ("We host on AWS", "Invoices are in euros")]
    id = memory.remember("Budget reviews happen monthly", because=premises).id
    memory.retire(premises[0])
    assert not memory.maintain()
    memory.retire(premises[1])
    assert proposed(memory.maintain()) == [(id, "deprecation")]


def test_a_repeat_is_retired_but_not_a_changed_number_or_another_projects(memory, repeated):
    kept, repeat = repeated("We deploy on Fridays", "On Fridays, we deploy.")
    repeated("The timeout is 30 s", "The timeout is 90 s")
    for name in ("shop", "blog"):
        memory.remember("Use pnpm", workarea=memory.create_workarea(name).path)
    found = memory.maintain()
    assert proposed(found) == [(repeat, "duplicate")] and kept in found[0].reason
    memory.apply_patch(found.patch)
    assert memory.learnings().total == 5


def test_of_two_repeats_the_one_that_others_read_stays(memory, agent, member):
    shop = memory.create_workarea("shop").path
    shared = agent.remember("Use pnpm", workarea=shop).id
    memory.remember("Always use pnpm", workarea=shop)
    memory.approve(shared)
    bob = member("bob", grants=[shop])
    memory.apply_patch(memory.maintain().patch)
    assert [m.id for m in bob.learnings(workarea=shop)] == [shared]
    assert [m.id for m in memory.learnings(workarea=shop)] == [shared]


WORDS = st.lists(
    st.sampled_from(["on", "Fridays", "we", "deploy", ",", "the", "2", "two"]),
    min_size=1,
    max_size=5,
)


@given(WORDS.flatmap(lambda words: st.tuples(st.just(words), st.permutations(words))))
def test_looking_repeats_up_finds_every_pair_that_comparing_would(pair):
    one, other = map(" ".join, pair)
    assert compare(one, [other]) != ["duplicate"] or repeat_key(one) == repeat_key(other)


def test_the_command_asks_first_even_for_a_report(cli, memory, repeated):
    _, repeat = repeated("Use pnpm", "Always use pnpm")
    assert cli("maintain", "--report", "--json").json["error"]["code"] == "confirm.required"
    assert repeat in cli("maintain", "--dry-run").out and not memory.inbox()
    assert repeat in cli("maintain", "--report", "--yes").out and memory.inbox()


def test_a_reader_cannot_maintain(member, refused):
    assert refused(member("ann", role="reader").maintain) == "access.read_only"
