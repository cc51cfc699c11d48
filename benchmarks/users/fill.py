"""A store of very many users, made by copying the rows of ten real ones.

Every table and index that a request reads has its full size, and every copy can be reached by its
own id. The journal, which is only appended to, is not copied, so such a store does not verify.
"""

from troth.runtime import users

REAL = 10
_FACTS = (
    "I'm allergic to peanuts.",
    "I live in Town{0}.",
    "My shoe size is {1}.",
    "I prefer email to phone calls.",
    "I work as a nurse at Clinic{0}.",
    "I have two cats and a dog.",
    "My daughter is {1} months old.",
    "I'm on the family plan.",
    "I drive a blue estate car.",
    "I speak Polish and English.",
)
_NUMBERS = {  # each column that counts rows of a table
    "shelves": {"no": "shelves"},
    "sessions": {"no": "sessions"},
    "episodes": {"no": "episodes", "shelf": "shelves", "session": "sessions"},
    "memories": {"no": "memories", "shelf": "shelves"},
    "proposals": {"memory": "memories"},
    "standings": {"memory": "memories", "shelf": "shelves"},
    "evidence": {"episode": "episodes"},
    "texts": {},
    "search_memories": {"no": "memories", "shelf": "shelves"},
    "search_episodes": {"no": "episodes", "shelf": "shelves"},
    "search_holders": {"no": "memories", "shelf": "shelves"},
}
_IDS = {"memories.id", "proposals.id", "evidence.memory", "texts.digest", "stored_texts.digest"}
_INDEXES = {
    "sqlite": "SELECT name, sql FROM sqlite_schema"
    " WHERE tbl_name = ? AND type = 'index' AND sql IS NOT NULL",
    "postgres": "SELECT CAST(indexname AS TEXT), indexdef FROM pg_indexes"
    " WHERE tablename = ? AND indexdef NOT LIKE 'CREATE UNIQUE%'",
}
_NAMES = ("workarea", "audience", "person", "author", "proposer")


def id_of(number):
    return f"customer{number}@example.com"


def facts(number):
    return [fact.format(number, 30 + number % 15) for fact in _FACTS]


def fill(memory, count):
    memory.set_policy("user-facts")
    for number in range(REAL):
        user, (first, *rest) = memory.for_user(id_of(number)), facts(number)
        user.add(first)
        for fact in rest:
            user.remember(fact)
    memory.index()
    _copy(memory, count)
    memory.remember("Returns take thirty days and need a receipt.")


def _copy(memory, count):
    with memory.connection.reading() as request:
        root, salt = request.root, request.directory.salt
    names = [
        users.workarea_of(root, users.spelled(id_of(number)), salt).rpartition(".")[2]
        for number in range(count)
    ]
    with memory.connection.home.backend.writing() as db:
        sqlite = db.dialect == "sqlite"
        db.run(
            "PRAGMA cache_size=-2000000" if sqlite else "SET LOCAL maintenance_work_mem = '256MB'"
        )
        db.run("CREATE TABLE copies (path TEXT, k BIGINT, was TEXT, becomes TEXT)")
        db.run_many(
            "INSERT INTO copies VALUES (?, ?, ?, ?)",
            [
                (f"{root}.{names[n % REAL]}", n // REAL, names[n % REAL], names[n])
                for n in range(REAL, count)
            ],
        )
        db.run("CREATE INDEX copies_by_path ON copies (path)")
        db.run("CREATE TABLE rounds AS SELECT DISTINCT k FROM copies ORDER BY k")
        sizes = {t: db.value(f"SELECT MAX(no) FROM {t}") for t in [*_NUMBERS][:4]}
        sizes["texts"] = db.value("SELECT COUNT(*) FROM texts")
        for table, numbers in _NUMBERS.items():
            if table == "texts" and sqlite:
                table, numbers = "stored_texts", {"no": "texts"}
            columns = db.column(
                "SELECT name FROM pragma_table_info(?)"
                if sqlite
                else "SELECT CAST(column_name AS TEXT) FROM information_schema.columns"
                " WHERE table_name = ? ORDER BY ordinal_position",
                table,
            )
            values = ", ".join(_copied(table, name, numbers, sizes, sqlite) for name in columns)
            source = (
                "copies c ON c.path = t.workarea" if "workarea" in columns else "rounds c ON TRUE"
            )
            db.run(f"CREATE TABLE originals AS SELECT * FROM {table}")
            indexes = db.rows(_INDEXES[db.dialect], table)
            for name, _ in indexes:  # making them afterwards is quicker
                db.run(f"DROP INDEX {name}")
            db.run(f"INSERT INTO {table} SELECT {values} FROM originals t JOIN {source}")
            for _, statement in indexes:
                db.run(statement)
            db.run("DROP TABLE originals")
        db.run("DROP TABLE copies")
        db.run("DROP TABLE rounds")
        db.run("PRAGMA cache_size=-12000" if sqlite else "ANALYZE")  # as autovacuum would have


def _copied(table, name, numbers, sizes, sqlite):
    if name == "head":  # it begins with the row's number, lowest byte first
        no = f"(t.no + c.k * {sizes[numbers['no']]})"
        low = [f"CAST(({no} >> {shift}) & 255 AS INTEGER)" for shift in (0, 8, 16)]
        if sqlite:
            return f"unhex(printf('%02x%02x%02x', {', '.join(low)}) || hex(substr(t.head, 4)))"
        return "set_byte(set_byte(set_byte(t.head, 0, {}), 1, {}), 2, {})".format(*low)
    if name in numbers:
        return f"t.{name} + c.k * {sizes[numbers[name]]}"
    if f"{table}.{name}" in _IDS:
        return f"t.{name} || '_' || c.k"
    if name in _NAMES:
        return f"REPLACE(t.{name}, c.was, c.becomes)"
    return "t.fingerprint + c.k" if name == "fingerprint" else f"t.{name}"
