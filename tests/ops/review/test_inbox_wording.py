"""A reviewer can tell what they are deciding, whatever has become of its targets."""

import pytest

from troth import TrothError


def test_retiring_a_link_shows_the_link(memory, agent):
    ends = [memory.remember(text).id for text in ("Use pnpm", "Commit the lockfile")]
    memory.approve(link := agent.link(ends[0], "supports", ends[1]).id)
    agent.retire(link)
    assert memory.inbox()[0].text == "Undo: Link: “Use pnpm” supports “Commit the lockfile”"


def test_a_link_to_an_edited_memory_shows_its_words_and_that_it_ended(memory, agent):
    ends = [memory.remember(text).id for text in ("Use pnpm", "Commit the lockfile")]
    agent.link(ends[0], "supports", ends[1])
    memory.edit(ends[0], "Use pnpm 10")
    [link] = memory.inbox()
    assert link.text == "Link: “Use pnpm (retired since)” supports “Commit the lockfile”"


def test_an_ended_memory_that_the_reviewer_may_not_read_stays_hidden(memory, member):
    for name in ("shop", "vault"):
        memory.create_workarea(name, parent="universe")
    ana, bob = (member(name, grants=["shop", "vault"]) for name in ("ana", "bob"))
    cy = member("cy", grants=["shop"])
    ends = [ana.remember(f"Rule of the {name}", workarea=name).id for name in ("shop", "vault")]
    bob.approve(ends)
    ana.link(ends[0], "supports", ends[1])
    bob.approve(ana.retire(ends[1]).id)
    assert [p.text for p in cy.inbox()] == [
        "Link: “Rule of the shop” supports “a memory that is not shown here”"
    ]


def test_a_refusal_among_many_names_its_proposal(memory, member):
    memory.create_workarea("shop", parent="universe")
    ana, bob = (member(name, grants=["shop"]) for name in ("ana", "bob"))
    ids = [one.remember(text, workarea="shop").id for one, text in ((ana, "Tabs"), (bob, "Yarn"))]
    with pytest.raises(TrothError, match=f"{ids[1]}: You proposed this"):
        bob.approve(ids)


def test_a_rewording_can_be_approved_once_the_original_is_rejected(memory, member):
    memory.create_workarea("shop", parent="universe")
    ana, bob, cy = (member(name, grants=["shop"]) for name in ("ana", "bob", "cy"))
    original = cy.remember("Staging is PostgreSQL 16", workarea="shop").id
    reworded = bob.edit(original, "Staging is PostgreSQL 17").id
    ana.reject(original)
    ana.approve(reworded)
    assert [each.id for each in cy.learnings(workarea="shop")] == [reworded]
    assert ana.read(original).state == "rejected"


def test_a_writer_is_not_told_that_their_own_proposals_wait_for_them(memory, member):
    memory.create_workarea("shop", parent="universe")
    ana, cy = member("ana", grants=["shop"]), member("cy", role="writer", grants=["shop"])
    cy.remember("Use pnpm", workarea="shop")
    assert (ana.opening_context().waiting, cy.opening_context().waiting) == (1, 0)
