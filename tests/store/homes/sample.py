"""A small home whose journal has every kind of entry, and whose signing key guards nothing.

Before a format is released, `python tests/store/homes/sample.py` saves one for later versions,
with its export.
"""

import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import troth
from troth import Turn
from troth.model import events
from troth.store import schema

V1 = Path(__file__).with_name("v1")
CURRENT = V1.with_name(f"v{schema.VERSION}")
LOG = "worker {} finished its batch, and found the ledger as it had left it"


def fill(home):
    with ExitStack() as stack:

        def open_as(key=None, **options):
            return stack.enter_context(troth.open(home, key, cwd=os.sep, **options))

        def member(name):
            return open_as(owner.issue_key(name, person=name, role="reviewer", held_by="human").key)

        owner, agent = open_as(), open_as(agent="codex")
        shop = owner.create_workarea("shop").path
        team = owner.create_workarea("team", parent="universe").path
        owner.set_policy("high-only", workarea=shop)
        owner.set_crew(shop, {"lead": "Ana"})
        owner.set_brief_limit(300, workarea=shop)
        owner.set_mode(owner.create_workarea("spike").path, "in_progress")

        said = [
            Turn("user", "We always use pnpm here. We always call the project bluefinch.", "Ana"),
            Turn("assistant", "Understood: pnpm for every install."),
            Turn("tool", "Bash\ncommand: pnpm test", kind="call", call=1),
            Turn("tool", "12 passed", kind="result", call=1),
        ]
        owner.add_session("monday", said, workarea=shop)
        long = [Turn("tool", LOG.format(n)) for n in range(40)]  # enough to be compressed
        owner.add_session("nightly", [Turn("user", "Is the ledger sound?"), *long], workarea=shop)
        owner.extract_sessions()
        deploys = owner.remember("Deploys go out on Mondays", workarea=shop).id
        deploys = owner.edit(deploys, "Deploys go out on Tuesdays").id
        owner.feedback(deploys, "reinforced")
        owner.mark_brief(deploys)
        for plan in ("gold", "silver"):
            owner.remember(about="customer:alice", claim=f"plan={plan}", note=f"Bought {plan}")
        owner.reject(agent.remember("Skip the tests", workarea=shop).id, reason="Never")
        owner.reject(agent.remember("The staging port is 8443", workarea=shop).id)
        owner.undo()
        owner.curate(workarea=shop)
        owner.edit_scratchpad("add", "Renew the certificate", workarea=shop)
        owner.erase(owner.remember("We always call the project bluefinch", workarea=shop).id)

        ana, ben = member("ana"), member("ben")
        owner.grant("ana", team)
        alone = ana.remember("Reviews take a day at most", workarea=team).id
        owner.grant("ben", team)
        ben.approve(alone)
        owner.revoke_key("ben")
        with owner.connection.writing() as writing:
            writing.append(events.ProjectBound(team, "", ["remote:example.com/team/api"]))
            writing.append(events.BranchTrusted(shop, "owner", "remote:example.com/shop", "main"))
            writing.append(events.CallsMarked(1, [events.CallMark(4, "result", 1)]))
            writing.append(events.CheckoutSeen(shop, "owner", 1, "1:2", "/src/shop/.git", ""))
        owner.move(owner.remember("Prices are in cents").id, shop)
        owner.for_user("customer", workarea=shop).issue_key()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith("TROTH_")]:
            del os.environ[name]
        fill(scratch)
        with troth.open(scratch) as made:
            made.index()
            made.export(CURRENT.with_suffix(".jsonl"))
            made.connection.home.backend.purge()
        CURRENT.mkdir(exist_ok=True)
        for name in ("troth.db", "signing.key"):
            shutil.copyfile(Path(scratch, name), CURRENT / name)
