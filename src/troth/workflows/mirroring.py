"""Keeping one person's homes in step through a folder. Each machine writes only its own files."""

import os
import platform
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock

from troth.model.errors import Conflict, Invalid, Refused
from troth.ops.erasure.erasing import erase_copies
from troth.ops.sharing.merging import Merging, Synced
from troth.ops.sharing.sessions import Listed, Sessions, Transcript
from troth.ops.sharing.snapshot import Mirror, Snapshot
from troth.runtime.caller import Caller, Standpoint
from troth.runtime.home import StrPath
from troth.runtime.operation import Client
from troth.runtime.unfinished import clean_up
from troth.store.compression import zstd
from troth.workflows import backup
from troth.workflows.effects import workflow
from troth.workflows.folders import purge_folders
from troth.workflows.sealed_folder import Foreign, Incomplete, Pairing, SealedFolder, secret_of
from troth.workflows.sharing import file_errors, purge_shared

T = TypeVar("T")


def _owner(client: Client) -> Caller:
    """The owner, in no project: where the command is run must not decide where a memory goes."""
    return Caller(backup.require_holder(client).home, None, Standpoint())


def pairing_code(client: Client) -> str:
    """The secret that pairs another machine with this one."""
    _owner(client)
    if pairing := Pairing.load(client.home):
        return pairing.code
    raise Conflict("sync.unpaired", "This home has not synced yet.", "Run `troth sync FOLDER`.")


def _lock(home: str) -> FileLock:
    return FileLock(os.path.join(home, "sync.lock"), mode=0o600)


@workflow("governs")
def sync(
    client: Client, folder: StrPath, *, pair: str | None = None, sessions: bool | None = None
) -> Synced:
    """Take in what the person's other machines wrote in a folder, and write this one's files.

    `pair` is the code that the first machine gave, and is needed once. `sessions` says whether
    this machine sends its sessions too, from now on.
    """
    caller, path = _owner(client), Path(os.path.abspath(os.path.expanduser(folder)))
    result = Synced(folder=str(path))
    with file_errors("sync.failed", path), _lock(client.home):
        pairing = _paired(client.home, path, pair, result)
        pairing.sessions = pairing.sessions if sessions is None else sessions
        pairing.folders = [*dict.fromkeys([*pairing.folders, str(path)])]
        pairing.save(client.home)
        sealed = SealedFolder(path, pairing)
        for machine in sealed.machines():
            try:
                theirs = _read(sealed, machine, Snapshot)
            except Incomplete:
                result.waiting.append(sealed.path(machine).name)
            except Foreign:
                result.problems.append(f"{machine}.troth is not from a paired machine.")
            else:
                # Its own file has news only for a home that was restored from a backup.
                if machine != sealed.machine:
                    result.machines.append(theirs.machine)
                _merge(client, sealed, machine, theirs, result)
        _publish(caller, pairing, [sealed])
        if result.erased:
            _publish(caller, pairing, _folders(pairing))
    client.after_deciding()
    return result


def _paired(home: str, folder: Path, code: str | None, result: Synced) -> Pairing:
    found = Pairing.load(home)
    pairing = found or Pairing.new()
    if code is not None:
        pairing.secret = secret_of(code)
    elif str(folder) not in pairing.folders:  # one that was there before may just be unmounted
        folder.mkdir(exist_ok=True)
    sealed, strangers = SealedFolder(folder, pairing), 0
    for machine in (machines := sealed.machines()):
        try:
            sealed.read(machine)
            return pairing
        except Incomplete:
            continue
        except Foreign:
            strangers += 1
    if code is not None:
        cause = "That code does not open" if strangers else "No whole file has arrived yet in"
        hint = "Check the code, and that the other machine's file has been copied."
        raise Invalid("sync.not_opened", f"{cause} {folder}.", hint)
    if strangers or (machines and not found):
        raise Refused(
            "sync.unpaired",
            f"This machine is not paired with those that use {folder}.",
            "Run `troth sync FOLDER --code` on one of them, and give that code here with --pair.",
        )
    result.code = None if found else pairing.code
    return pairing


def _read(sealed: SealedFolder, machine: str, shape: type[T], part: str = "") -> T:
    return msgspec.msgpack.decode(zstd.decompress(sealed.read(machine, part)), type=shape)


def _packed(content: Snapshot | Transcript) -> bytes:
    return zstd.compress(msgspec.msgpack.encode(content))


def _merge(
    client: Client, sealed: SealedFolder, machine: str, theirs: Snapshot, result: Synced
) -> None:
    caller = _owner(client)
    with caller.writing() as writing:
        merging = Merging(writing, theirs, result)
        merging.run()
        due = merging.to_erase()
    _erase(client, caller, due, result)
    if not theirs.sessions:
        return
    with caller.writing() as writing:
        merging = Merging(writing, theirs, result)
        sessions = Sessions(writing, merging.paths)
        for key in sessions.hear(theirs.sessions):
            try:
                transcript = _read(sealed, machine, Transcript, key)
                path = merging.place(theirs.sessions[key].place)
                result.turns += sessions.take(key, transcript, path)
            except (Incomplete, Foreign):
                result.waiting.append(f"{machine}/{key}.troth")
            except (Conflict, Refused) as refusal:
                result.note(refusal)
        sessions.ledger.save()
        due = sessions.to_erase()
    _erase(client, caller, due, result)


def _erase(client: Client, caller: Caller, due: dict[str, bool], result: Synced) -> None:
    if due:
        with clean_up(client.home, "folders"):
            result.problems += erase_copies(caller, due)
            purge_folders(client)
            purge_shared(client)
        result.erased += len(due)


def _folders(pairing: Pairing) -> list[SealedFolder]:
    return [SealedFolder(Path(each), pairing) for each in pairing.folders if os.path.isdir(each)]


def _publish(caller: Caller, pairing: Pairing, folders: list[SealedFolder]) -> None:
    with caller.writing() as writing:
        mirror = Mirror(writing)
        snapshot, sessions = mirror.snapshot(platform.node()), Sessions(writing, mirror.paths)
        snapshot.sessions = sessions.listed(mirror.places, sending=pairing.sessions)
        mirror.save()
        sessions.ledger.save()
    sent = {key: listed.revision for key, listed in snapshot.sessions.items() if listed.revision}
    for sealed in folders:
        had: dict[str, Listed] = {}
        with suppress(Incomplete, Foreign):
            had = _read(sealed, sealed.machine, Snapshot).sessions if sent else {}
        sealed.remove_drafts()
        parts = set(sealed.own_parts())
        for key in parts - sent.keys():
            sealed.path(sealed.machine, key).unlink()
        for key, revision in sent.items():
            if key not in parts or key not in had or had[key].revision != revision:
                with caller.reading() as request:
                    transcript = sessions.transcript(request, key)
                sealed.write(_packed(transcript), key)
        sealed.write(_packed(snapshot))


def purge_synced(client: Client) -> dict[str, list[str]]:
    """Write this machine's files anew after an erasure. It returns what `purge_shared` does."""
    if not (backup.holder(client) and (pairing := Pairing.load(client.home))):
        return {}
    with file_errors("sync.failed", "A synced folder"), _lock(client.home):
        _publish(_owner(client), pairing, _folders(pairing))
    copies = "your other machines and their files in {}, until each has synced, and old versions"
    return {folder: [copies.format(folder)] for folder in pairing.folders}
