"""Makes the small home that later versions must open: `python tests/store/homes/make_v1.py`.

Its journal has every kind of entry. Its signing key guards nothing.
"""

import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import troth
from troth import Turn
from troth.model import events

FOLDER = Path(__file__).with_name("v1")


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
        ]
        owner.add_session("monday", said, workarea=shop)
        owner.extract_sessions()
        deploys = owner.remember("Deploys go out on Mondays", workarea=shop).id
        deploys = owner.edit(deploys, "Deploys go out on Tuesdays").id
        owner.feedback(deploys, "reinforced")
        owner.mark_brief(deploys)
        for plan in ("gold", "silver"):
            owner.remember(about="customer:alice", claim=f"plan={plan}", note=f"Bought {plan}")
        owner.reject(agent.remember("Skip the tests", workarea=shop).id, reason="Never")
        agent.remember("The staging port is 8443", workarea=shop)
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith("TROTH_")]:
            del os.environ[name]
        fill(scratch)
        with troth.open(scratch) as made:
            made.connection.home.backend.purge()
        FOLDER.mkdir(exist_ok=True)
        for name in ("troth.db", "signing.key"):
            shutil.copyfile(Path(scratch, name), FOLDER / name)
