from troth import Turn

RULE = "We always use pnpm here"


def hear(memory, name, *turns, **where):
    memory.add_session(name, [Turn("user", x) if isinstance(x, str) else x for x in turns], **where)
    memory.extract_sessions()


def test_what_was_said_in_more_sessions_comes_first_and_says_so(memory):
    hear(memory, "first", "Never force push")
    for number in range(4):
        hear(memory, f"s{number}", RULE)
    assert [(each.text, each.reason) for each in memory.inbox()] == [
        (RULE, "said in 4 sessions"),
        ("Never force push", None),
    ]
    assert [each.text for each in memory.inbox(limit=1, offset=1)] == ["Never force push"]


def test_equals_stay_oldest_first(memory, agent):
    ids = [agent.remember(f"Service {name} has its own queue").id for name in ("A", "B", "C")]
    assert [each.id for each in memory.inbox()] == ids


def test_a_quote_comes_with_the_exchange_around_it(memory):
    hear(
        memory,
        "s",
        "set the project up",
        Turn("tool", "Bash\ncommand: npm install", kind="call"),
        Turn("tool", "declined", kind="declined"),
        Turn("user", f"stop. {RULE}", kind="refusal"),
        Turn("assistant", "Understood. " + "I will switch over. " * 50),
    )
    [proposal] = memory.inbox()
    before, said, after = proposal.exchange
    assert proposal.reason == "said on refusing a tool call"
    assert (before.text, said.text) == ("Bash command: npm install", f"stop. {RULE}")
    assert (
        after.text.startswith("Understood.") and after.text.endswith("…") and len(after.text) < 250
    )


def test_another_reviewer_sees_the_quote_and_nothing_around_it(memory, member):
    shared = memory.create_workarea("shop").path
    reviewer = member("bea")
    memory.grant("bea", shared)
    for name in ("s1", "s2"):
        hear(memory, name, Turn("assistant", "A private aside."), RULE, workarea=shared)
    [own], [theirs] = memory.inbox(), reviewer.inbox()
    assert own.exchange and own.reason
    assert (theirs.exchange, theirs.reason, theirs.evidence[0].quote) == ([], None, RULE)


def test_what_resembles_a_rejected_proposal_sinks(memory, agent):
    first, second, other = (
        agent.remember(text).id
        for text in (
            "The preview build for the search branch is green",
            "The preview build for the billing branch is queued",
            "Invoices are kept for ten years",
        )
    )
    memory.reject(first)
    assert [each.id for each in memory.inbox()] == [other, second]


def test_a_kind_that_is_mostly_rejected_sinks(memory, agent):
    unwanted = [agent.remember(x, kind="decision").id for x in ("Use oak", "Drop tin", "Keep wax")]
    decision = agent.remember("Logs move to the new cluster", kind="decision").id
    fact = agent.remember("Invoices are kept for ten years").id
    assert [each.id for each in memory.inbox()][3:] == [decision, fact]
    memory.reject(unwanted)
    assert [each.id for each in memory.inbox()] == [fact, decision]
