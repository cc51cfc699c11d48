"""People, keys and workareas."""

from starlette.responses import Response

from troth.model.workarea import lineage
from troth.ops.access.keys import IssuedKey
from troth.ops.access.workareas import Workarea
from troth.web.console.visit import Visit, unknown_button


def show(visit: Visit, issued: IssuedKey | None = None) -> Response:
    below: dict[str, list[tuple[Workarea, str]]] = {"": []}
    for area in visit.tree:
        parent = next((path for path in lineage(area.path) if path in below), "")
        below[parent].append((area, area.path.removeprefix(f"{parent}.")))
        below[area.path] = []
    keys = visit.memory.keys()
    return visit.show("workareas.html", below=below, keys=keys, issued=issued)


def change(visit: Visit) -> Response:
    memory, field = visit.memory, visit.field
    name, path = field("name"), field("path")
    match field("form"), field("effect"):
        case "issue", _:
            person = field("person") or None
            issued = memory.issue_key(
                name, person=person, role=field("role"), held_by=field("held_by")
            )
            return show(visit, issued)  # its secret must never be in an address
        case "revoke", _:
            memory.revoke_key(name)
        case "grant", "grant" | "only" as effect:
            memory.grant(name, path, only=effect == "only")
        case "grant", "deny":
            memory.deny(name, path)
        case "clear", _:
            memory.clear_grant(name, path)
        case "create", _:
            memory.create_workarea(name, parent=path)
        case "join", _:
            memory.join_workareas([name], path)
        case "setting", "standard" | "in_progress":
            memory.set_mode(path, field("effect"))
        case "setting", _:
            memory.set_policy(field("effect"), workarea=path)
        case _:
            raise unknown_button()
    return visit.done("/workareas", "access", [])
