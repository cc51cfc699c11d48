"""Whether a folder is one that a sync service copies, or that is on another machine."""

import os
import re
import subprocess
import sys
from pathlib import Path

MOUNTS = Path("/proc/self/mounts")

_SERVICES = re.compile(
    r"(?:Dropbox|OneDrive|Google ?Drive|My Drive|iCloud ?Drive|Mobile Documents|CloudStorage"
    r"|Nextcloud|ownCloud|pCloudDrive|Box Sync|MEGAsync|Seafile|SynologyDrive)(?: [-(].*)?"
)
_MARKERS = (".stfolder", ".dropbox.cache", ".nextcloudsync.log", ".tmp.driveupload", ".sync/ID")
_NETWORK = re.compile(
    r"nfs\d?|cifs|smb\w*|afpfs|afs|9p|drvfs|webdav|davfs|ceph|lustre|vboxsf"
    r"|(?:fuse\.)?(?:sshfs|rclone|s3fs|gcsfuse|glusterfs)"
)


def foreign_storage(folder: str) -> str | None:
    """In words, if so."""
    path = Path(folder).resolve()
    for each in (path, *path.parents):
        if _SERVICES.fullmatch(each.name) or any(os.path.exists(each / m) for m in _MARKERS):
            return f"a synced folder, {each}"
    if path.drive.startswith("\\\\"):  # a mapped drive resolves to its share
        return f"a network folder, {path.drive}"
    mounts = _mounts()
    nearest = next((str(each) for each in (path, *path.parents) if str(each) in mounts), "")
    return f"a network folder, {nearest}" if _NETWORK.fullmatch(mounts.get(nearest, "")) else None


def _mounts() -> dict[str, str]:
    """The kind of file system at each mount point."""
    if sys.platform == "darwin":
        listed = subprocess.run(["/sbin/mount"], capture_output=True, text=True, errors="replace")
        return dict(re.findall(r"(?m) on (/.*) \((\w+)", listed.stdout))
    lines = MOUNTS.read_text("utf-8", "replace").splitlines() if MOUNTS.exists() else []
    return {point.replace("\\040", " "): kind for _, point, kind, *_ in map(str.split, lines)}
