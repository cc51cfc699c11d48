"""Repositories, transcripts and folders, as the folder's tests make and read them."""

import json
import subprocess


def git(folder, *arguments):
    command = ["git", "-c", "user.name=Ana", "-c", "user.email=ana@example.com", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout.decode()


def snapshot(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def transcript(path, text, cwd):
    path.write_text(json.dumps({"role": "user", "content": text, "cwd": str(cwd)}) + "\n")
    return path
