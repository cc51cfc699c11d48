import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth.capture.compare import compare, conflict_odds, network, same_words


def verdicts(a, b):
    return {*compare(a, [b]), *compare(b, [a])}


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Don't edit the lock-file.", "NEVER edit the lock file!"),
        ("We always use pnpm.", "Use pnpm"),
        ("The timeout is 60 seconds.", "Timeout is set to 1 min"),
        ("Leo is my manager.", "My manager is Leo"),
        ("Backups run nightly.", "Backups run every night."),
        ("Retry three times.", "Retry 3 times."),
        ("On Fridays, we deploy.", "We deploy on Friday."),
        ("Zoe\u0308 prefers tea", "Zoë  prefers tea."),
        ("Timestamps are stored in UTC.", "Store timestamps in UTC."),
        ("Priya owns the billing service.", "The billing service is owned by Priya."),
        ("Logs are kept for 30 days.", "We keep logs for thirty days."),
        ("Secrets must not be committed.", "Never commit secrets."),
        ("The pool has 8 threads.", "There are eight threads in the pool."),
        ("Dana's manager is Felix.", "Felix is Dana's manager."),
        ("Telemetry is on by default.", "By default, telemetry is on."),
        ("word " * 500, "WORD  " * 500),
    ],
)
def test_the_same_statement_respelled_is_a_duplicate(a, b):
    assert verdicts(a, b) == {"duplicate"}


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Timeout is 30 s", "Timeout is 90 s"),
        ("Timeout is 30 s", "Timeout is 30 ms"),
        ("timeout=30", "timeout=90"),
        ("The balance is -100", "The balance is 100"),
        ("We run Python 3.1", "We run Python 3.10"),
        ("I like tabs", "I dislike tabs"),
        ("CI is Jenkins", "CI is Buildkite"),
        ("The engine is written in C++", "The engine is written in C#"),
        ("Prefer tabs over spaces", "Prefer spaces over tabs"),
        ("Alice reports to Bob", "Bob reports to Alice"),
        ("Users must have age > 18", "Users must have age < 18"),
        ("Never deploy on Fridays.", "Friday deploys are fine."),
        ("Deploys go out on Tuesdays.", "We release every Thursday."),
        ("Maria owns billing.", "Billing is owned by Tom."),
        ("I live in Lisbon.", "I moved to Berlin."),
        ("The codename is bluefinch.", "The codename is redkite."),
        ("Sessions are held in memory.", "Sessions are held on disk."),
        ("The reverse proxy is nginx.", "Traffic is proxied by caddy."),
        ("Only admins can delete projects.", "Anyone can delete projects."),
        ("GitLab hosts the repository.", "The repository is on GitHub."),
        ("超时是30秒", "超时是90秒"),
        ("The importer runs on Python 3.9", "The importer was upgraded to Python 3.12"),
        ("We decided to use MySQL in 2024", "We use Postgres"),
        ("The audit is on 12 May", "The audit has been pushed back to 3 June"),
        ("The lab is on the third floor", "The lab is on the ninth floor"),
        ("The schema is owned by the data team", "The platform team owns the schema"),
        ("Only owners can rename projects", "Guests can rename projects"),
        ("Guests have access to the wiki", "Guests are denied access to the wiki"),
        ("Use Karma for tests", "We switched from Karma to Wallaby because it starts sooner"),
        ("Glyphs are hinted with Quillo", "We hint glyphs using Fontara"),
        ("In api/ > Setup > Server: The API listens on port 8080", "The API is on port 9000 now"),
    ],
)
def test_another_answer_to_the_same_question_is_a_conflict(a, b):
    assert verdicts(a, b) == {"conflict"}


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Staging runs Postgres 15", "Production runs Postgres 16"),
        ("The frontend uses TypeScript", "The backend uses Python"),
        ("The blog uses Postgres", "The shop uses MySQL"),
        ("Logs are kept for 30 days", "Logs go to Loki"),
        ("The office opens at 8", "The office closes at 6"),
        ("Priya owns the gateway", "The gateway is written in Kotlin"),
        ("The job starts at 2am", "The job takes 40 minutes"),
        ("Fact 1", "Fact 2"),
        ("fact number 1 about deploys", "fact number 2 about deploys"),
        ("service-12 listens on 80", "service-13 listens on 81"),
        ("Alice likes tea", "Bob hates tea"),
        ("I live in Lisbon", "My sister lives in Berlin"),
        ("Marco speaks Italian", "Marco speaks Spanish"),
        ("Use pnpm", "Use pnpm with a frozen lockfile"),
        ("Use pnpm", "Never use npm"),
        ("Use pnpm", "Use ruff"),
        ("We use kamal for deploys", "Deploys must be announced"),
        ("We do container-first.", "Use apple container"),
        ("We do cache warming", "Use the disk cache"),
        ("The app supports iOS 15 and later", "The app supports iOS 15+"),
        ("Tom is 34", "Tom is 34 years old"),
        ("Orders are stored in MySQL", "Orders are cached in Redis"),
        ("Timestamps are stored in UTC", "Timestamps are displayed in local time"),
        ("Releases are published to npm", "Releases are published by Olga"),
        ("The tool works on Linux", "The tool works on Windows too"),
        ("Never log passwords", "Never log tokens"),
        ("Run lint before tests", "Run tests after lint"),
        ("CI ran on Jenkins until 2023", "CI runs on Buildkite"),
        ("The timeout used to be 30 s", "The timeout is 90 s"),
        ("We have an office in Oslo", "We have an office in Lima"),
        ("Marco is fluent in Italian", "Marco is fluent in Polish"),
        ("Ana is allergic to cats", "Ana is allergic to pollen"),
        ("The budget is 25k", "The budget is 25,000"),
        ("`/orders` — staff only, update", "The sync endpoint updates a Ledger and its receipts."),
        ("Cancelled orders are refunded", "Orders are refunded within 5 days"),
    ],
)
def test_other_subjects_and_added_detail_are_compatible(a, b):
    assert verdicts(a, b) == {"compatible"}


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Use http", "Use https"),
        ("We use MySQL", "We used MySQL"),
        ("The table is called user", "The table is called users"),
        ("Deploy from prod", "Deploy from production"),
        ("Delete with git branch -d", "Delete with git branch -D"),
        ("Run git add .", "Run git add"),
        ("Tests do not always pass", "Tests do not pass"),
        ("Keep logs for 1 month", "Keep logs for 30 days"),
        ("Copy from a to b", "Copy from b to a"),
        ("A square is a rectangle", "A rectangle is a square"),
        ("Ana is the manager of Bo", "Bo is the manager of Ana"),
        ("Ana is managed by Bo", "Ana manages Bo"),
        ("Dana's manager is Felix", "Dana is Felix's manager"),
        ("Logs are stored in S3", "We stored logs in S3"),
        ("Logs are not stored in S3", "Store logs in S3"),
        ("Only logs are stored in S3", "Store logs only in S3"),
        ("The tests are fixed", "Fix the tests"),
        ("Use Redis for Celery", "Redis uses Celery"),
        ("The folder is called repo", "The folder is named repository"),
        ("Use pnpm?", "Use pnpm."),
        ("React with 👍", "React with 👎"),
        ("मुझे काम पसंद है", "मुझे कीमा पसंद है"),
        ("word " * 500 + "1", "word " * 500 + "2"),
    ],
)
def test_a_small_difference_in_meaning_is_never_swallowed(a, b):
    assert "duplicate" not in verdicts(a, b)
    assert same_words(a) != same_words(b)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("The API listens on port 8080", "8080", "9090"),
        ("We use Python 3.11", "3.11", "3.12"),
        ("Node 18 is required", "18", "20"),
        ("The timeout is 30 seconds", "30", "60"),
        ("Retry failed jobs 3 times", "3", "5"),
        ("Lines are at most 100 characters", "100", "120"),
        ("The staging database runs PostgreSQL 15", "15", "16"),
        ("Redis is on port 6379", "6379", "6380"),
        ("The dev server runs on localhost:3000", "localhost:3000", "localhost:5173"),
        ("Pin React to v18.2.0", "v18.2.0", "v19.0.1"),
        ("Standup is at 9:30", "9:30", "10:00"),
        ("Use 2 spaces for indentation", "2", "4"),
        ("Coverage must stay above 80%", "80%", "90%"),
        ("The bastion is at 10.0.0.4", "10.0.0.4", "10.0.0.9"),
        ("Pull requests need two approvals", "two", "three"),
        ("The cache holds 512 MB", "512 MB", "1 GB"),
        ("The freeze starts on 2026-03-01", "2026-03-01", "2026-04-01"),
        ("Call the v2 endpoint for invoices", "v2", "v3"),
        ("The base image is node:18-alpine", "node:18-alpine", "node:20-alpine"),
        ("Run the tests with python3.11", "python3.11", "python3.12"),
        ("We deploy on Tuesdays", "Tuesdays", "Thursdays"),
        ("Releases go out on Monday", "Monday", "Friday"),
        ("The retro is every Wednesday", "Wednesday", "Thursday"),
        ("The fiscal year starts in April", "April", "July"),
        ("Use pnpm for packages", "pnpm", "yarn"),
        ("We test with Jest", "Jest", "Vitest"),
        ("Format code with black", "black", "ruff"),
        ("CI runs on Jenkins", "Jenkins", "Buildkite"),
        ("The app is hosted on Heroku", "Heroku", "Vercel"),
        ("The default branch is master", "master", "main"),
        ("Logs go to Datadog", "Datadog", "Splunk"),
        ("The staging host is stage.example.com", "stage.example.com", "qa.example.com"),
        ("The database host is db1.internal", "db1.internal", "db2.internal"),
        ("We deploy to us-east-1", "us-east-1", "eu-west-1"),
        ("The API lives at https://api.acme.io", "https://api.acme.io", "https://gw.acme.io"),
        ("The config is in config/app.yaml", "config/app.yaml", "settings/app.yaml"),
        ("The build server is called hermes", "hermes", "apollo"),
        ("Alice owns the billing service", "Alice owns", "Bob now owns"),
        ("Always squash commits", "Always", "Never"),
        ("Commit the lock file", "Commit", "Do not commit"),
        ("The API is public", "is", "is not"),
        ("Tests need Docker", "need", "don't need"),
        ("We support Windows", "support", "no longer support"),
        ("Agents may push to main", "may", "may not"),
        ("Use semicolons", "Use", "Don't use"),
        ("Caching is enabled in staging", "enabled", "disabled"),
        ("Migrations run automatically on deploy", "run", "never run"),
        ("You should mock the database in tests", "should", "shouldn't"),
        ("Use tabs for indentation", "tabs", "spaces"),
    ],
)
def test_one_changed_value_or_negation_is_a_conflict(text, old, new):
    assert verdicts(text, text.replace(old, new, 1)) == {"conflict"}


@given(st.lists(st.integers(0, 99999), min_size=2, max_size=2, unique=True))
def test_any_other_number_in_the_same_words_is_a_conflict(numbers):
    for text in ("The API listens on port {}", "Call the v{} endpoint", "The host is db{}.local"):
        assert verdicts(*map(text.format, numbers)) == {"conflict"}


WORDS = "the we use is in on for always must Redis tabs port timeout before , and days s 5 a"
SENTENCES = st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join)


@given(SENTENCES, SENTENCES, st.lists(st.integers(-99, 9999), min_size=2, max_size=2, unique=True))
def test_a_changed_number_or_negation_is_never_a_duplicate(before, after, numbers):
    one, other = (f"{before} {number} {after}" for number in numbers)
    assert "duplicate" not in verdicts(one, other)
    assert "duplicate" not in verdicts(f"{before} {after}", f"{before} not {after}")


@given(SENTENCES | st.text(), SENTENCES | st.text())
def test_any_texts_get_one_verdict_each_in_order(text, other):
    assert compare(text, [other, text])[1:] == ["duplicate"]
    assert same_words(same_words(text)) == same_words(text)


def test_neighbours_about_other_things_are_not_judged():
    new = "We went camping in the mountains last weekend, and the children loved the campfire."
    other = "Painting helps me relax after a long weekend at the pottery workshop."
    assert conflict_odds(new, [other]) == [float("-inf")]


def test_the_odds_depend_on_neither_order_nor_company():
    new, rival = "The port is 80", "We listen on port 443"
    [alone] = conflict_odds(new, [rival])
    assert conflict_odds(rival, [new]) == pytest.approx([alone], abs=1e-4)
    company = ["The port of the old mail server is closed", rival]
    assert conflict_odds(new, company)[1] == pytest.approx(alone, abs=1e-4)


def test_the_first_network_dismisses_no_pair_that_all_would_flag(monkeypatch):
    with (Path(__file__).parents[2] / "training" / "conflict_pairs.tsv").open(
        encoding="utf-8"
    ) as f:
        rows = [line.rstrip("\n").split("\t") for line in f][1::3]
    screened = [compare(fact, others) for fact, *others in rows]
    monkeypatch.setattr(network, "_DISMISSED_BELOW", float("-inf"))
    assert screened == [compare(fact, others) for fact, *others in rows]


def test_comparing_needs_no_embedding_model():
    code = (
        "import sys; from troth.capture.compare import compare; compare('Use npm', ['Use yarn']);"
        "sys.exit('onnxruntime' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
