import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth.capture.claims import claims_in

ALICE = "customer:alice"


def claims(text, **context):
    return [f"{f.claim.about} {f.claim.spelled}" for f in claims_in(text, **context)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The customer wants to upgrade to enterprise.", "intends_to_upgrade"),
        ("I prefer annual billing", "prefers_annual_billing"),
        ("i prefer annual billing", "prefers_annual_billing"),
        ("Hi, I’d really like to cancel my subscription.", "intends_to_cancel"),
        ("I want to cancel my dentist appointment.", "intends_to_cancel_dentist_appointment"),
        ("We have decided to renew the contract.", "intends_to_renew"),
        ("She is planning to migrate to Postgres.", "intends_to_migrate_to_postgres"),
        ("Alice loves hiking.", "likes_hiking"),
        ("Alice Smith uses C++.", "uses_c++"),
        ("I work at Acme Corp as a designer.", "works_at=acme_corp"),
        ("She moved to São Paulo last month.", "lives_in=são_paulo"),
        ("She's allergic to peanuts.", "allergic_to_peanuts"),
        ("I have a peanut allergy.", "allergic_to_peanut"),
        ("Alice's plan is gold.", "plan=gold"),
        ("We are on the gold plan.", "plan=gold"),
        ("My favourite colour is green!", "favourite_colour=green"),
        ("I'm vegetarian because it is cheaper.", "is_vegetarian"),
        ("Spoke with the customer today. She prefers email.", "prefers_email"),
        ("I do not want to cancel", "not:intends_to_cancel"),
        ("I do not\r\nwant to cancel", "not:intends_to_cancel"),
        ("We will never upgrade", "not:intends_to_upgrade"),
        ("We won't renew.", "not:intends_to_renew"),
        ("We refuse to renew.", "not:intends_to_renew"),
        ("Customer has no plans to cancel.", "not:intends_to_cancel"),
        ("In the call, Alice said her budget is $5,000.", "budget=$5,000"),
        ("We decided not to renew.", "not:intends_to_renew"),
        ("She hates annual billing", "not:likes_annual_billing"),
        ("I can't stand phone calls.", "not:likes_phone_calls"),
        ("Alice no longer works at Acme.", "not:works_at=acme"),
        ("We stopped using Jira.", "not:uses_jira"),
        ("Her plan is not gold.", "not:plan=gold"),
    ],
)
def test_a_plain_statement_gives_its_claim(text, expected):
    assert claims(text, about=ALICE) == [f"{ALICE} {expected}"]


@pytest.mark.parametrize(
    "text",
    [
        *("Should I cancel?", "I want to cancel?", "Do I want to cancel", "How do I upgrade"),
        *("If prices rise, I will cancel.", "I will cancel unless you fix it."),
        *("If prices rise,\nI want to cancel.", "I want to cancel\nif prices rise."),
        *("I might cancel.", "Maybe I want to upgrade.", "I think she prefers email."),
        *("I am considering cancelling.", "I have not decided to cancel.", "I would cancel."),
        *("I wanted to cancel.", "I used to live in Rome.", "She lived in Rome."),
        *("I was going to cancel.", "Her plan was gold.", "I decided to cancel last year."),
        *("I don't hate annual billing.", "I don't always use Vim.", "I hate to cancel."),
        *("I want to cancel or downgrade.", "I want to cancel, but not yet.", "I like it."),
        *("I want to know how to cancel.", "My plan is to wait.", "I will call tomorrow."),
        *("Nobody wants to cancel.", "No one wants to cancel.", "Customers prefer email."),
        *("Postgres uses MVCC.", "Billing uses Stripe.", "We moved to Postgres."),
        "It is not the case that I like tea and I like coffee.",
        'The form says "Hello. I want to cancel. Goodbye."',
        *("My colleague hates tabs.", "Alice's sister lives in Rome.", "You prefer email."),
        *("My boss called. She wants to cancel.", "I spoke to Bob. He wants to cancel."),
        *("Bob called. He wants to cancel.", "", "ok thanks"),
    ],
)
def test_what_is_not_plainly_asserted_of_someone_gives_nothing(text):
    assert claims(text, about=ALICE) == []


def test_a_named_person_is_the_subject_and_the_text_stands_alone():
    [found] = claims_in("Good call.  Alice mentioned she prefers email over calls.")
    assert (found.claim.about, found.claim.spelled) == ("person:alice", "prefers_email_over_calls")
    assert found.text == "Alice prefers email over calls."
    assert found.quote == "Alice mentioned she prefers email over calls."


def test_a_denial_reads_as_one():
    [found] = claims_in("I don't want to cancel my plan.", about=ALICE)
    assert found.text == "Alice does not intend to cancel their plan."


@pytest.mark.parametrize(
    ("text", "about", "speaker", "subject"),
    [
        ("I use Vim.", "vendor:z0", None, "vendor:z0"),
        ("I use Vim.", None, "Bob", "person:bob"),
        ("I use Vim.", ALICE, "Bob", "person:bob"),
        ("I use Vim.", ALICE, "alice@acme.com", ALICE),
        ("I use Vim.", ALICE, "user", ALICE),
        ("We use Vim.", "company:acme", "jo@acme.com", "company:acme"),
        ("Bob uses Vim.", ALICE, None, "person:bob"),
        ("Bob said he uses Vim.", ALICE, None, "person:bob"),
        ("Bob called. He uses Vim.", None, None, "person:bob"),
        ("Alice Jones uses Vim.", "customer:alice_smith", None, "person:alice_jones"),
        ("Dr. Émile Roy uses Vim.", None, None, "person:émile_roy"),
        ("Globex Inc uses Vim.", ALICE, None, "company:globex_inc"),
    ],
)
def test_a_claim_is_about_whoever_the_sentence_speaks_of(text, about, speaker, subject):
    assert claims(text, about=about, speaker=speaker) == [f"{subject} uses_vim"]


def test_a_pronoun_with_nobody_to_stand_for_gives_nothing():
    assert claims("I prefer email. She prefers calls. The customer uses Vim.") == []


def test_each_clause_and_list_item_gives_its_own_claim_once():
    text = (
        "I don't want to cancel, I want to upgrade. I live in Oslo and work at Acme, but Bob lives "
        "in Rome.\n- I am allergic to nuts, eggs and soy\n- I live in Oslo"
    )
    assert claims(text, about=ALICE) == [
        *(f"{ALICE} not:intends_to_cancel", f"{ALICE} intends_to_upgrade"),
        *(f"{ALICE} lives_in=oslo", f"{ALICE} works_at=acme", "person:bob lives_in=rome"),
        *(f"{ALICE} allergic_to_{food}" for food in ("nuts", "eggs", "soy")),
    ]


PIECES = (
    "I,she,Bob,Bob's,my,plan is,not,never,prefer,likes,want to,cancel,the,a,and,tea,_,=,:,.,\n,é"
)


@given(st.lists(st.sampled_from(PIECES.split(",")) | st.text(max_size=3)).map(" ".join))
def test_any_text_gives_only_exact_quotes(text):
    text += "\n\nI prefer " + text
    assert all(found.quote in text for found in claims_in(text, about=ALICE))


@given(
    st.sampled_from(["I do not", "I don't", "We never", "I no longer", "I really do not"]),
    st.sampled_from(["want to cancel", "like tea", "use Vim", "live in Oslo", "prefer email"]),
)
def test_a_negated_sentence_gives_only_the_negated_claim(lead, predicate):
    [found] = claims_in(f"{lead} {predicate}.", about=ALICE)
    [plain] = claims_in(f"I {predicate}.", about=ALICE)
    assert found.claim.spelled == f"not:{plain.claim.spelled}"
