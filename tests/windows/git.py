#!python -IS
"""Stands for Git for Windows under Wine, by running this machine's own git.

Wine can start a Linux program, but cannot wait for it or give it a pipe. So files carry both.
"""

import _winapi
import os
import sys
import time


def unix(text):
    if text == "nul" or text.endswith("=nul"):
        return text.removesuffix("nul") + "/dev/null"
    on_drive = "Z:\\" in text or "Z:/" in text
    return text.replace("Z:", "").replace("\\", "/") if on_drive else text


def quoted(text):
    return "'" + unix(text).replace("'", "'\\''") + "'"


def take(name):
    with open(f"{stem}.{name}", "rb") as file:
        content = file.read()
    os.unlink(file.name)
    return content


stem = os.path.join(sys.prefix, "Tools", os.urandom(8).hex())
settings = [f"{name}={value}" for name, value in os.environ.items() if name.startswith("GIT_")]
line = " ".join(map(quoted, ["env", "-i", *settings, "git", *sys.argv[1:]]))
script = f"""at={quoted(stem)}
cd {quoted(os.getcwd())} && {line} <"$at.in" >"$at.out" 2>"$at.err"
echo $? >"$at.new"
/bin/mv "$at.new" "$at.status"
"""
with open(f"{stem}.in", "wb") as file:
    file.write(sys.stdin.buffer.read() if {"fast-import", "--batch"} & {*sys.argv} else b"")
with open(f"{stem}.sh", "wb") as file:
    file.write(script.encode())
_winapi.CreateProcess("Z:\\bin\\sh", f'sh "{unix(stem)}.sh"', None, None, 0, 0, None, None, None)
while not os.path.exists(f"{stem}.status"):
    time.sleep(0.01)
take("in"), take("sh")
sys.stdout.buffer.write(take("out"))
sys.stderr.buffer.write(take("err"))
sys.exit(int(take("status")))
