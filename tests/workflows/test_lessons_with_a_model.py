from troth import Turn


def test_lessons_are_learned_when_a_model_reads_the_sessions(memory, model):
    for name in ("s1", "s2"):
        turns = [
            Turn("tool", "Bash\ncommand: cargo tree --json", kind="call"),
            Turn("tool", "error: unexpected argument '--json' found", kind="failure"),
        ]
        memory.add_session(name, turns)
    memory.extract()
    assert [each.memory.trigger.commands for each in memory.inbox()] == [("cargo tree --json",)]
