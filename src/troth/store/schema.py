"""The tables, in SQL that every backend accepts, and the store's format version."""

from troth.model.errors import Unavailable
from troth.store.database import Database

VERSION = 2

# The source of truth. `head` is one row: the last entry, signed.
JOURNAL = """
CREATE TABLE journal (
    seq {key}, at BIGINT NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL,
    body TEXT NOT NULL, hash TEXT NOT NULL);
{texts};
CREATE TABLE head (
    version BIGINT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL, hash TEXT NOT NULL,
    signature TEXT NOT NULL, directory_stamp TEXT NOT NULL)
"""

# `texts` has the words that entries name by their digests. `texts.py` explains the packs.
TEXTS = {
    "postgres": """
CREATE TABLE texts (digest TEXT PRIMARY KEY, salt TEXT NOT NULL, body TEXT NOT NULL)""",
    "sqlite": """
CREATE TABLE stored_texts (
    no INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, salt TEXT NOT NULL, body TEXT,
    pack BIGINT, start BIGINT, size BIGINT);
CREATE TABLE packs (
    no INTEGER PRIMARY KEY, first BIGINT NOT NULL, last BIGINT NOT NULL, data BLOB NOT NULL);
CREATE VIEW texts AS SELECT digest,
    CASE TYPEOF(salt) WHEN 'blob' THEN LOWER(HEX(salt)) ELSE salt END AS salt,
    COALESCE(
        body, unpacked(pack, start, size),
        unpacked(pack, start, size, (SELECT data FROM packs WHERE no = t.pack))) AS body
    FROM stored_texts t""",
}

_FORBIDDING = ("%never%", "%not %", "%n_t %", "%dont %", "no %", "avoid %", "%forbid%", "%prohib%")
# Of a memory's text: true of every prohibition, and of some others.
MAY_FORBID = " OR ".join(f"LOWER(text) LIKE '{words}'" for words in _FORBIDDING)

# Derived from the journal alone, so `verify` can replay it and compare.
#
# A shelf is one audience in one workarea. Whatever is searchable stands on one shelf, and a
# reader sees whole shelves. `standings` records where each memory stood and when it held, by
# record time; `memories` repeats the present standing, with a null shelf for none. `changed` is
# the entry that last touched a row, which is how the search index follows these tables.
#
# The workarea of an application's user has an `@` in its path, and no row in `workareas`.
#
# `work` is the work record: a row for each file that a call read or edited, or command that it ran.
#
# The two numbers in `memories_for_a_time` are `ALWAYS` and `NEVER`, from `view.py`.
#
# `reopened` has how a proposal stood until a decision was undone, for reading the past.
#
# `asides` lists speakers' names, summaries and crews, replaced ones too, for erasure to find.
DERIVED = """
CREATE TABLE keys (
    name TEXT PRIMARY KEY, person TEXT NOT NULL, role TEXT NOT NULL, held_by TEXT NOT NULL,
    profile TEXT, follows TEXT, revoked_at BIGINT, secret_hash TEXT, issued_at BIGINT NOT NULL);
CREATE TABLE user_keys (
    secret_hash TEXT PRIMARY KEY, workarea TEXT NOT NULL, follows TEXT NOT NULL) {keyed};
CREATE INDEX user_keys_by_user ON user_keys (workarea);
CREATE TABLE grants (
    key_name TEXT NOT NULL, workarea TEXT NOT NULL, effect TEXT NOT NULL,
    PRIMARY KEY (key_name, workarea, effect)) {keyed};
CREATE TABLE workareas (
    path TEXT PRIMARY KEY, person TEXT, status TEXT NOT NULL, mode TEXT NOT NULL,
    policy TEXT, policy_by TEXT, brief_max_tokens BIGINT, crew TEXT, joined TEXT);
CREATE TABLE modes (workarea TEXT NOT NULL, since BIGINT NOT NULL, until BIGINT NOT NULL);
CREATE TABLE trusts (
    person TEXT NOT NULL, workarea TEXT NOT NULL, remote TEXT NOT NULL, branch TEXT NOT NULL,
    set_by TEXT NOT NULL, PRIMARY KEY (person, workarea)) {keyed};
CREATE TABLE projects (
    person TEXT NOT NULL, alias TEXT NOT NULL, workarea TEXT NOT NULL, since BIGINT NOT NULL,
    PRIMARY KEY (person, alias)) {keyed};
CREATE INDEX projects_by_workarea ON projects (workarea);
CREATE TABLE checkouts (
    person TEXT NOT NULL, born BIGINT NOT NULL, inode TEXT NOT NULL, path TEXT NOT NULL,
    remote TEXT NOT NULL, workarea TEXT NOT NULL, since BIGINT NOT NULL,
    PRIMARY KEY (person, born, inode, path)) {keyed};
CREATE INDEX checkouts_by_path ON checkouts (person, path);
CREATE INDEX checkouts_by_workarea ON checkouts (workarea);
CREATE TABLE shelves (
    no {key}, workarea TEXT NOT NULL, audience TEXT NOT NULL, UNIQUE (workarea, audience));
CREATE INDEX shelves_in_directory ON shelves (no, workarea, audience) WHERE workarea NOT LIKE '%@%';
CREATE TABLE sessions (
    no {key}, person TEXT NOT NULL, workarea TEXT NOT NULL, name TEXT NOT NULL,
    host TEXT, path TEXT, cwd TEXT, branch TEXT, turns BIGINT NOT NULL, extracted BIGINT NOT NULL,
    started_at BIGINT NOT NULL, last_at BIGINT NOT NULL, details TEXT, summary TEXT,
    started_by TEXT, erased BIGINT NOT NULL);
CREATE INDEX sessions_by_name ON sessions (person, name);
CREATE INDEX sessions_by_time ON sessions (person, workarea, last_at);
CREATE TABLE episodes (
    no {key}, shelf BIGINT, session BIGINT NOT NULL, position BIGINT NOT NULL,
    role TEXT NOT NULL, source TEXT NOT NULL, speaker TEXT, at BIGINT NOT NULL,
    text TEXT, fingerprint BIGINT NOT NULL, changed BIGINT NOT NULL,
    kind TEXT, call BIGINT, utc_offset BIGINT, unchecked BIGINT NOT NULL);
CREATE INDEX episodes_by_session ON episodes (session, position);
CREATE INDEX episodes_by_fingerprint ON episodes (fingerprint);
CREATE INDEX episodes_by_user ON episodes (session, position) WHERE role = 'user';
CREATE INDEX episodes_by_change ON episodes (changed);
CREATE TABLE work (
    episode BIGINT NOT NULL, part BIGINT NOT NULL, session BIGINT NOT NULL, action TEXT NOT NULL,
    subject TEXT NOT NULL, outcome TEXT NOT NULL, result BIGINT, error TEXT, cause TEXT,
    PRIMARY KEY (episode, part)) {keyed};
CREATE INDEX work_by_session ON work (session, action);
CREATE INDEX work_that_failed ON work (session, action, error) WHERE error IS NOT NULL;
CREATE TABLE memories (
    no {key}, id TEXT NOT NULL UNIQUE, workarea TEXT NOT NULL, state TEXT NOT NULL,
    text TEXT NOT NULL, kind TEXT NOT NULL, layer TEXT NOT NULL, author TEXT NOT NULL,
    about TEXT, token TEXT, value TEXT, negated BIGINT NOT NULL, tags TEXT NOT NULL,
    label TEXT, branch TEXT, triggers TEXT, certainty DOUBLE PRECISION NOT NULL,
    said_at BIGINT NOT NULL, recorded_at BIGINT NOT NULL, valid_from BIGINT, valid_until BIGINT,
    shelf BIGINT, holds_from BIGINT NOT NULL, holds_until BIGINT NOT NULL,
    fingerprint BIGINT NOT NULL, content TEXT, changed BIGINT NOT NULL);
CREATE INDEX memories_by_shelf ON memories (shelf, no, layer, holds_from, holds_until);
CREATE INDEX memories_by_claim ON memories (about, token) WHERE about IS NOT NULL;
CREATE INDEX memories_by_shelf_and_claim ON memories (shelf, about, token) WHERE about IS NOT NULL;
CREATE INDEX memories_of_users ON memories (workarea) WHERE workarea LIKE '%@%';
CREATE INDEX memories_by_token ON memories (token) WHERE token IS NOT NULL;
CREATE INDEX memories_by_fingerprint ON memories (fingerprint);
CREATE INDEX memories_with_triggers ON memories (no) WHERE triggers IS NOT NULL;
CREATE INDEX memories_by_change ON memories (changed);
CREATE INDEX memories_of_identity ON memories (layer, shelf, no, holds_from, holds_until)
    WHERE layer = 'L1';
CREATE INDEX memories_for_a_time ON memories (shelf)
    WHERE holds_from > -4611686018427387904 OR holds_until < 4611686018427387904;
CREATE INDEX memories_not_approved ON memories (workarea) WHERE state <> 'approved';
CREATE INDEX memories_that_may_forbid ON memories (no) WHERE {may_forbid};
CREATE TABLE standings (
    memory BIGINT NOT NULL, shelf BIGINT NOT NULL, since BIGINT NOT NULL, until BIGINT NOT NULL,
    holds_from BIGINT NOT NULL, holds_until BIGINT NOT NULL, PRIMARY KEY (memory, since)) {keyed};
CREATE TABLE evidence (
    memory TEXT NOT NULL, seq BIGINT NOT NULL, position BIGINT NOT NULL, source TEXT NOT NULL,
    given_by TEXT NOT NULL, quote TEXT NOT NULL, episode BIGINT, premise TEXT,
    said_at BIGINT NOT NULL, content TEXT, PRIMARY KEY (memory, seq, position)) {keyed};
CREATE INDEX evidence_by_episode ON evidence (episode) WHERE episode IS NOT NULL;
CREATE INDEX evidence_by_premise ON evidence (premise) WHERE premise IS NOT NULL;
CREATE INDEX evidence_repeated ON evidence (memory) WHERE position > 0 AND episode IS NOT NULL;
CREATE TABLE proposals (
    id TEXT PRIMARY KEY, action TEXT NOT NULL, workarea TEXT NOT NULL, state TEXT NOT NULL,
    proposer TEXT NOT NULL, person TEXT NOT NULL, by_human BIGINT NOT NULL, memory BIGINT,
    proposed_at BIGINT NOT NULL, label TEXT, note TEXT, first_name TEXT, second_name TEXT,
    decider TEXT, decided_at BIGINT, policy TEXT, self_signed BIGINT NOT NULL, reason TEXT,
    seconder TEXT, shared_at BIGINT, ended_at BIGINT, patch TEXT, content TEXT, verdict TEXT);
CREATE INDEX proposals_waiting ON proposals (workarea, proposed_at) WHERE state = 'held';
CREATE INDEX proposals_by_action ON proposals (action, state, workarea)
    WHERE action <> 'add';
CREATE INDEX proposals_by_decider ON proposals (decider, decided_at) WHERE policy IS NULL;
CREATE INDEX proposals_reviewed ON proposals (decider, decided_at)
    WHERE policy IS NULL AND proposer <> decider;
CREATE INDEX proposals_by_patch ON proposals (patch) WHERE patch IS NOT NULL;
CREATE INDEX proposals_self_signed ON proposals (person, workarea) WHERE self_signed = 1;
CREATE TABLE reopened (
    id TEXT NOT NULL, until BIGINT NOT NULL, state TEXT NOT NULL, decider TEXT, decided_at BIGINT,
    policy TEXT, self_signed BIGINT NOT NULL, seconder TEXT, shared_at BIGINT, ended_at BIGINT,
    PRIMARY KEY (id, until)) {keyed};
CREATE TABLE targets (
    proposal TEXT NOT NULL, position BIGINT NOT NULL, target TEXT NOT NULL, since BIGINT NOT NULL,
    PRIMARY KEY (proposal, position)) {keyed};
CREATE INDEX targets_by_target ON targets (target);
CREATE TABLE disputes (
    memory BIGINT NOT NULL, other BIGINT NOT NULL, cause TEXT NOT NULL,
    since BIGINT NOT NULL, until BIGINT NOT NULL, PRIMARY KEY (memory, other, since)) {keyed};
CREATE INDEX disputes_by_other ON disputes (other);
CREATE TABLE signals (
    memory TEXT NOT NULL, seq BIGINT NOT NULL, signal TEXT NOT NULL, given_by TEXT NOT NULL,
    at BIGINT NOT NULL, PRIMARY KEY (memory, seq)) {keyed};
CREATE TABLE patches (
    id TEXT PRIMARY KEY, workarea TEXT NOT NULL, name TEXT NOT NULL, author TEXT NOT NULL,
    created_at BIGINT NOT NULL, reverts TEXT, members TEXT NOT NULL);
CREATE TABLE asides (
    digest TEXT PRIMARY KEY, kind TEXT NOT NULL, session BIGINT, workarea TEXT, actor TEXT) {keyed};
CREATE INDEX asides_by_session ON asides (session);
CREATE TABLE blocked (
    fingerprint BIGINT NOT NULL, person TEXT NOT NULL, words BIGINT NOT NULL,
    opening BIGINT NOT NULL, workarea TEXT NOT NULL, PRIMARY KEY (fingerprint, workarea)) {keyed};
CREATE INDEX blocked_phrases ON blocked (person, opening, words) WHERE words > 0
"""

# Working state: private, mutable, never evidence, and so outside the journal.
WORKING = """
CREATE TABLE scratchpad (
    person TEXT NOT NULL, workarea TEXT NOT NULL, number BIGINT NOT NULL, text TEXT NOT NULL,
    done BIGINT NOT NULL, PRIMARY KEY (person, workarea, number)) {keyed};
CREATE TABLE cursors (
    person TEXT NOT NULL, topic TEXT NOT NULL, name TEXT NOT NULL, position TEXT NOT NULL,
    PRIMARY KEY (person, topic, name));
CREATE TABLE logins (
    token_hash TEXT PRIMARY KEY, kind TEXT NOT NULL, secret_hash TEXT NOT NULL,
    expires_at BIGINT NOT NULL) {keyed};
CREATE TABLE answers (
    key_name TEXT NOT NULL, name TEXT NOT NULL, request_hash TEXT NOT NULL, body TEXT NOT NULL,
    given_at BIGINT NOT NULL, PRIMARY KEY (key_name, name));
CREATE TABLE jobs (
    session BIGINT NOT NULL, person TEXT NOT NULL, position BIGINT NOT NULL, skip BIGINT NOT NULL,
    holder TEXT, leased_until BIGINT NOT NULL, error TEXT, retry_at BIGINT NOT NULL,
    calls BIGINT NOT NULL, tokens BIGINT NOT NULL, PRIMARY KEY (session, person)) {keyed};
CREATE TABLE layouts (
    person TEXT NOT NULL, workarea TEXT NOT NULL, file BIGINT NOT NULL, at BIGINT NOT NULL,
    ids TEXT NOT NULL, PRIMARY KEY (person, workarea, file, at));
CREATE TABLE deliveries (
    person TEXT NOT NULL, at BIGINT NOT NULL, workarea TEXT NOT NULL, host TEXT NOT NULL,
    session TEXT NOT NULL, moment TEXT NOT NULL, effect TEXT NOT NULL, memory TEXT,
    tokens BIGINT NOT NULL)
"""


def tables_of(script: str) -> list[str]:
    return [part.split()[0] for part in script.split("CREATE TABLE ")[1:]]


DERIVED_TABLES, WORKING_TABLES = tables_of(DERIVED), tables_of(WORKING)
JOURNAL_TABLES = ["journal", "head", "texts", *tables_of(TEXTS["sqlite"])]


def create(db: Database, script: str) -> None:
    """`keyed` stores small rows in the order of their key, which saves SQLite an index."""
    key, keyed = ("INTEGER", "WITHOUT ROWID") if db.dialect == "sqlite" else ("BIGINT", "")
    script = script.format(
        key=f"{key} PRIMARY KEY", keyed=keyed, texts=TEXTS[db.dialect], may_forbid=MAY_FORBID
    )
    for statement in script.split(";"):
        db.run(statement)


def exists(db: Database, table: str) -> bool:
    if db.dialect == "sqlite":
        return bool(db.value("SELECT 1 FROM sqlite_schema WHERE name = ?", table))
    return bool(db.value("SELECT to_regclass(?) IS NOT NULL", table))


def check_version(found: int) -> None:
    if found != VERSION:
        raise Unavailable(
            "store.newer_format",
            f"This store has format {found}, and this Troth reads format {VERSION}.",
            "Upgrade Troth. The store was not changed.",
        )
