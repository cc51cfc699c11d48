"""Memory folders on this machine, rendered from whichever store the connection reaches."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from troth.model.errors import Conflict, Invalid, NotFound, Refused, TrothError
from troth.model.health import FolderStatus
from troth.model.workarea import UNIVERSE
from troth.ops.access import keys, workareas
from troth.ops.recall.folder_contents import folder_contents, propose_edits
from troth.ops.sessions.citations import Layout, record_layouts
from troth.render.folder import DEFAULT_ROOT, PROJECT_ROOT, RAW, Contents, mark, pages
from troth.render.folder_baseline import Baseline
from troth.render.folder_files import NOTES, PATIENCE, STATE, Folder, opened, read_manifest
from troth.runtime.home import REGISTER, StrPath
from troth.runtime.operation import Client
from troth.runtime.request import UNSEEN_PROJECT
from troth.workflows.settings import read_settings

_CLEAN = ".clean"  # an empty file beside a folder's entry: nothing erased is in its baseline
_BRIEFLY = 5.0  # seconds that a decision waits for a folder, which a model's run may keep locked


class Rendered(Struct, kw_only=True):
    root: str
    workarea: str = ""
    memories: int = 0  # approved
    in_projects: int = 0  # approved in the projects below its workarea, and so not shown
    changed: list[str] = []  # files written or removed
    proposed: list[str] = []  # from edits and notes
    left_alone: dict[str, str] = {}  # files, each with the reason

    def warnings(self) -> Iterator[str]:
        for name, reason in self.left_alone.items():
            yield f"Left {os.path.normpath(f'{self.root}/{name}')} as it is. {reason}"


class Rendering:
    """A folder and what it should show: this key's view if `asked` for, or else its maker's."""

    def __init__(self, client: Client, folder: Folder, workarea: str | None, asked: bool) -> None:
        self.client, self.folder = client, folder
        self.call = client.connection.call
        self.result = Rendered(root=str(folder.root))
        self.files: dict[str, bytes] = {}
        manifest = folder.manifest
        made_by = None if asked else manifest.key
        self.contents: Contents = self.call(folder_contents, made_by=made_by, workarea=workarea)
        if manifest.owner not in ("", self.contents.owner):
            raise Conflict(
                "folder.other_owner",
                f"{folder.root} shows the memory of another home or person.",
                "Name another folder, or move that one away.",
            )
        if manifest.workarea not in (None, self.contents.workarea):
            raise Conflict(
                "folder.other_workarea",
                f"{folder.root} shows {manifest.workarea}, not {self.contents.workarea}.",
                "Name another folder, or leave out --workarea.",
            )
        manifest.owner, manifest.workarea = self.contents.owner, self.contents.workarea
        manifest.key = made_by or self.contents.key
        self.result.workarea = self.contents.workarea

    def catch_up(self) -> None:
        self.contents = self.call(folder_contents, workarea=self.result.workarea)
        self.write()

    def take_edits(self) -> None:
        for name in list(self.folder.changed()):
            try:
                with self.folder.taking(name) as edits:
                    path = self.result.workarea
                    self.result.proposed += self.call(propose_edits, edits, workarea=path)
            except (Invalid, Refused, Conflict) as refusal:
                self.result.left_alone[name] = str(refusal)

    def write(self) -> None:
        result, wanted = self.result, pages(self.contents)
        self.files, changed, left = self.folder.write(wanted)
        result.memories = len(self.contents.memories)
        result.changed = sorted({*result.changed, *changed})
        result.in_projects = self.contents.in_projects
        for name in left:
            edited = name in self.folder.manifest.files
            reason = "It is being edited." if edited else "Troth did not write it."
            result.left_alone.setdefault(name, reason)
        layouts = [Layout(n, [row.id for row in wanted[n]]) for n in changed if n in wanted]
        try:
            if layouts:
                self.call(record_layouts, layouts, workarea=result.workarea)
        except Refused as refusal:
            if refusal.code != "access.read_only":  # such a key counts no citations either
                raise


@contextmanager
def rendering(
    client: Client,
    given: StrPath | None,
    workarea: str | None,
    *,
    asked: bool = True,
    patience: float = PATIENCE,
) -> Iterator[Rendering]:
    """Bring a folder up to date, its edits kept as proposals, and lock it for the block."""
    workarea = workarea_for(client, given, workarea)
    with opened(root := folder_path(client, given, workarea), patience) as folder:
        job = Rendering(client, folder, workarea, asked)
        listed = _register(client)
        listed.mkdir(0o700, parents=True, exist_ok=True)
        if not (entry := listed / mark(str(root))).exists() or not entry.stat().st_size:
            entry.write_bytes(os.fsencode(root))
        job.take_edits()
        job.write()
        # An erasure may have missed a folder that was moved, copied or not mounted at the time.
        baseline, clean = Baseline(folder), entry.with_suffix(_CLEAN)
        if not (baseline.exists and clean.exists()):
            baseline.reset(job.files)
            clean.touch()
        yield job


def render(
    client: Client, memory_root: StrPath | None = None, *, workarea: str | None = None
) -> Rendered:
    """Write a memory folder, made if need be. Its edits and notes become proposals first.

    A new folder shows the workarea that is named, or else the current project. Outside any, one
    whose path is given shows all the person's projects.
    """
    with rendering(client, memory_root, workarea) as job:
        return job.result


def refresh(client: Client) -> list[Rendered]:
    """Render the configured folder, and those rendered from this home before. Makes no other."""
    roots, rendered = registered(client), []
    if chosen := read_settings(client.home).memory_root:
        roots.append(folder_path(client, chosen))
    for root in dict.fromkeys(roots):
        try:
            manifest = read_manifest(root)
            shown = manifest.workarea if manifest else None
            with rendering(client, root, shown, asked=False) as job:
                rendered.append(job.result)
        except (TrothError, OSError) as error:
            rendered.append(Rendered(root=str(root), left_alone={".": str(error)}))
    return rendered


def update_folders(client: Client) -> list[Rendered]:
    """Bring the person's memory folders up to date, as each of their decisions does.

    A folder that cannot be written is reported, and fails nothing: the decision is kept.
    """
    updated = list[Rendered]()
    for root in registered(client):
        try:
            if client.connection.call(keys.whoami).held_by != "human":
                break
            if manifest := read_manifest(root):
                shown = manifest.workarea
                with rendering(client, root, shown, asked=False, patience=_BRIEFLY) as job:
                    updated.append(job.result)
        except Exception as error:  # noqa: BLE001 - the decision is already committed
            if getattr(error, "code", None) not in ("folder.other_owner", "workarea.not_found"):
                updated.append(Rendered(root=str(root), left_alone={".": str(error)}))
    return updated


def purge_folders(client: Client) -> dict[str, list[str]]:
    """Leave no erased text in the folders rendered from this home.

    Returns their paths, each with the parts that are the user's and may still have the text.
    One that this key cannot render loses all that Troth wrote there, until its next rendering.
    """
    purged, failures = dict[str, list[str]](), list[Exception]()
    for clean in _register(client).glob(f"*{_CLEAN}"):
        clean.unlink(missing_ok=True)
    for root in registered(client):
        try:
            with opened(root) as folder:
                (baseline := Baseline(folder)).reset(_purge(client, folder))
                purged[str(root)] = [*_theirs(root, baseline)]
        except (TrothError, OSError) as error:
            failures.append(error)  # the other folders must not wait for this one
    if failures:
        raise failures[0]
    return purged


def _theirs(root: Path, baseline: Baseline) -> Iterator[str]:
    if any((root / NOTES).glob("*")):
        yield f"your own notes in {root / NOTES}"
    if baseline.directory != root / ".git":
        for above in [path for path in (root, *root.parents) if os.path.exists(path / ".git")][:1]:
            yield f"whatever you committed of {root} to your repository {above}"


def _purge(client: Client, folder: Folder) -> dict[str, bytes]:
    try:
        job = Rendering(client, folder, folder.manifest.workarea, asked=False)
    except (Conflict, NotFound):
        folder.strip(list(folder.manifest.files))
        return {}
    job.take_edits()
    job.write()
    folder.strip(job.result.left_alone)
    return job.files


def folder_status(client: Client, memory_root: StrPath | None = None) -> FolderStatus:
    """What is in a memory folder. It changes nothing."""
    root = folder_path(client, memory_root)
    if (manifest := read_manifest(root)) is None:
        return FolderStatus(root=str(root), workarea=None)
    return FolderStatus(
        root=str(root),
        workarea=manifest.workarea,
        rollout_summaries=sum(name.startswith("rollout_summaries/") for name in manifest.files),
        skills=sum(name.startswith("skills/") for name in manifest.files),
        edited=len([*Folder(root, manifest).changed()]),
    )


def is_stale(client: Client, root: Path) -> bool:
    """Whether a folder of this person's shows other memories than those approved now."""
    if not (manifest := read_manifest(root)):
        return False
    try:
        job = Rendering(client, Folder(root, manifest), manifest.workarea, asked=False)
    except (Conflict, NotFound):
        return False
    # The unreviewed files are never injected, and differ from one key to another.
    changing = job.folder.compare(pages(job.contents)).stale
    return any(name != RAW and not name.startswith("rollout_summaries/") for name in changing)


def folder_path(client: Client, given: StrPath | None, workarea: str | None = None) -> Path:
    if not (chosen := given or read_settings(client.home).memory_root):
        chosen, project = DEFAULT_ROOT, _project(client, workarea)
        if project and not _serves(client, project, workarea):
            chosen = PROJECT_ROOT.format(project.partition(".")[2])
    return _resolved(chosen)


def _resolved(path: StrPath) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _serves(client: Client, project: str, workarea: str | None) -> bool:
    """Whether the person has made `~/.agent/memory` the folder of this project, or of all."""
    root = _resolved(DEFAULT_ROOT)
    manifest = read_manifest(root) if root in registered(client) else None
    named = workarea or client.connection.standpoint.workarea
    return manifest is not None and manifest.workarea in (project, project if named else UNIVERSE)


def workarea_for(
    client: Client, given: StrPath | None, workarea: str | None, read_into: Sequence[str] = ()
) -> str:
    """What a folder is to show. `read_into` are the workareas of the transcripts it is made for."""
    call = client.connection.call
    if named := workarea or client.connection.standpoint.workarea:
        return call(workareas.current_workarea, workarea=named)
    if (manifest := read_manifest(folder_path(client, given))) and manifest.workarea:
        return manifest.workarea
    if (project := _project(client)) is None:
        chosen = given or read_settings(client.home).memory_root
        return UNIVERSE if chosen else call(keys.whoami).root
    if len(read_into) == 1:
        return read_into[0]
    if not project.endswith(UNSEEN_PROJECT):
        return project
    me = call(keys.whoami)
    return me.root if me.role == "reader" else call(workareas.init_project).path


def _project(client: Client, workarea: str | None = None) -> str | None:
    here = client.connection.call(workareas.current_workarea, workarea=workarea)
    return None if here in (UNIVERSE, client.connection.call(keys.whoami).root) else here


def registered(client: Client) -> list[Path]:
    """The folders rendered from this home that are still there."""
    # An erasure may remove the `_CLEAN` files at any moment, so they are not read.
    entries = (entry for entry in _register(client).glob("*") if entry.suffix != _CLEAN)
    roots = (Path(os.fsdecode(entry.read_bytes())) for entry in entries)
    return sorted(root for root in roots if root.is_absolute() and _is_there(root))


def _is_there(root: Path) -> bool:
    try:
        return stat.S_ISDIR(os.stat(root / STATE).st_mode)
    except OSError as error:  # one that cannot be entered is there, and its own failure
        return not isinstance(error, FileNotFoundError | NotADirectoryError)


def _register(client: Client) -> Path:
    return Path(client.home, REGISTER)
