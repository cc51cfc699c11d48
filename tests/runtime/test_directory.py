"""What a process keeps between requests ends when another process changes it."""

import subprocess

import pytest

import troth


def test_another_process_sees_the_first_declaration(memory, open_troth):
    other = open_troth()
    memory.remember(about="ana", claim="vegan")
    memory.remember(about="ana", claim="eats_fish")
    assert other.believes("ana", "vegan").state == "BELIEVED_TRUE"
    memory.oppose("vegan", "eats_fish")
    assert other.believes("ana", "vegan").state == "CONTRADICTED"


def test_another_process_obeys_the_first_erasure(memory, open_troth):
    other = open_troth()
    memory.erase(other.remember("The door code is written under the mat").id)
    with pytest.raises(troth.TrothError) as refusal:
        other.remember("The door code is written under the mat")
    assert refusal.value.code == "memory.erased"


def test_another_process_sees_a_folder_bound_to_a_workarea(memory, open_troth, tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path / "shop"], check=True)
    area = memory.create_workarea("store").path
    memory.remember("Deploys go out on Tuesdays", workarea=area)
    one, other = (open_troth(cwd=tmp_path / "shop") for _ in range(2))
    assert other.learnings().total == 0
    one.bind(area)
    assert other.learnings().total == 1
