"""The kinds of sentence that the sentence models tell apart."""

GROUPS = ("lasting", "habit", "passing")

GROUP_OF = {
    "convention": "lasting",
    "preference": "lasting",
    "decision": "lasting",
    "correction": "lasting",
    "reproach": "lasting",  # it only implies its rule: "why did you push to main?"
    "fact": "lasting",
    "identity": "lasting",
    "habit": "habit",  # a way of working, asked for once: "add a test for this"
    "task": "passing",
    "status": "passing",
    "musing": "passing",
}
LABELS = tuple(GROUP_OF)
