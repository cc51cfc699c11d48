import sys

import pytest

import troth
from troth.runtime import storage
from troth.workflows.doctor import doctor


def warnings(home):
    troth.open(home).close()
    return [finding.message for finding in doctor(home) if finding.check == "location"]


@pytest.mark.parametrize("name", ["Dropbox (Personal)", "OneDrive - Acme", "Mobile Documents"])
def test_the_doctor_warns_of_a_home_in_a_synced_folder(tmp_path, name):
    assert "synced folder" in warnings(tmp_path / name / "troth")[0]


def test_a_folder_is_known_by_its_services_marker_and_not_by_a_similar_name(tmp_path):
    assert warnings(tmp_path / "dropbox-client" / "troth") == []
    (tmp_path / "dropbox-client" / ".stfolder").mkdir()
    assert warnings(tmp_path / "dropbox-client" / "troth")


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's table of mounts")
def test_the_nearest_mount_says_whether_a_folder_is_on_the_network(tmp_path, monkeypatch):
    nas = rf"{tmp_path}/my\040nas"
    table = f"nas:/x {nas} nfs4 rw 0 0\n/dev/b {nas}/disk ext4 rw 0 0\n"
    (tmp_path / "mounts").write_text(table)
    monkeypatch.setattr(storage, "MOUNTS", tmp_path / "mounts")
    assert "network folder" in storage.foreign_storage(f"{tmp_path}/my nas/troth")
    assert storage.foreign_storage(f"{tmp_path}/my nas/disk/troth") is None
