"""What the journal has to learn about a place, once its workarea is chosen."""

from collections.abc import Iterator, Sequence

from troth.model import events
from troth.model.project import PATHS, REMOTES, Checkout, Known, checkout_in, resembles


def news_of(
    known: Known, aliases: Sequence[str], person: str, path: str, *, take: bool = False
) -> Iterator[events.Event]:
    """With `take`, an alias that leads to another workarea is taken from it."""
    bound = {each.alias: each.workarea for each in known.bindings if each.person}
    wanted, released = list(aliases), []
    if checkout := checkout_in(aliases):
        record = known.earlier(checkout)
        unchanged = record and (record.workarea, record.checkout.remote) == (path, checkout.remote)
        # A clone that still has the old address of a renamed remote must not bring it back.
        wanted = [checkout.remote] if checkout.remote and (take or not unchanged) else []
        wanted.append(checkout.alias)
        left = _left_behind(known, checkout, path)
        outdated = [*_outdated(known, checkout, aliases, path), *(each.alias for each in left)]
        released = [
            alias for alias in outdated if alias in bound and (take or bound[alias] == path)
        ]
        if record and record.checkout.alias != checkout.alias:
            released.append(record.checkout.alias)
        if not any(each.checkout == checkout and each.workarea == path for each in known.seen):
            born, inode, remote, folder = checkout
            yield events.CheckoutSeen(path, person, born, inode, folder, remote)
    elif any(each.workarea == path for each in known.seen) and not take:
        # A lost folder was traced to a checkout. Its path must not lead a later one there.
        wanted = [alias for alias in aliases if alias.startswith(REMOTES)]
    new = [
        alias
        for alias in wanted
        if alias not in bound or (bound[alias] != path and (take or alias.startswith("checkout:")))
    ]
    if new or released:
        yield events.ProjectBound(path, person, new, released)


def _outdated(known: Known, checkout: Checkout, aliases: Sequence[str], path: str) -> list[str]:
    """A checkout is known by itself from now on: not by its paths, nor by an earlier remote."""
    paths = [alias for alias in aliases if alias.startswith(PATHS)]
    record = known.earlier(checkout)
    if record:
        remotes = {record.checkout.remote}
    elif known.aliases_of(path, "git:") == {alias for alias in paths if alias.startswith("git:")}:
        # Format 1 kept every remote that its one checkout had.
        its_own = {each.alias for each in known.bindings if each.since >= checkout.born}
        remotes = known.aliases_of(path, REMOTES) & its_own
    else:
        remotes = set()
    return [*paths, f"tree:{checkout.path}", *sorted(remotes - {checkout.remote})]


def _left_behind(known: Known, checkout: Checkout, path: str) -> list[Checkout]:
    """The other clones of a starter, when this one has gone on to become a project."""
    record = known.earlier(checkout)
    if record is None or record.workarea != path:
        return []
    before = record.checkout.remote
    if not before or before == checkout.remote or resembles(before, checkout.remote):
        return []
    others = (each.checkout for each in known.beside(record))
    return [other for other in others if other.remote == before]
