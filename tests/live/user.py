"""One person's machine, with one real agent on it. Every agent is started here."""

import json
import os
import signal
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from live.agents import AGENTS
from live.playing import Model

ROOT = Path(__file__).resolve().parents[2]
INSTALLED = ROOT / ".agents"
TROTH = Path(sys.executable).with_name("troth")
_PROGRAMS = INSTALLED / "node_modules/.bin"
_PATH = (_PROGRAMS, INSTALLED / "node/bin", "/usr/bin", "/bin")
# Agents read these whatever HOME is.
_SYSTEM_SETTINGS = ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/opencode")
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_PATIENCE = 240  # seconds, far more than a run takes on a busy machine


def check_isolation():
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "Agents run only without a network: use `make test-hosts`."
    found = [*filter(os.path.exists, _SYSTEM_SETTINGS)]
    assert not found, f"Agents would read this machine's settings in {found}."


def start_loopback():
    """It is down in a new network namespace."""
    import fcntl  # not on Windows, where these tests are only collected

    check_isolation()
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


class User:
    def __init__(self, host, folder):
        self.host, self.agent, self.model = host, AGENTS[host], Model()
        self.home, self.project = folder / "home", folder / "home/shop"
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": os.pathsep.join(map(str, _PATH)),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "HF_HOME": os.environ["HF_HOME"],
            "HF_HUB_OFFLINE": "1",
            "npm_config_offline": "true",  # or OpenCode waits to fetch its types for plugins
            **{name: self._filled(text) for name, text in self.agent.environment.items()},
        }
        for made in (self.project, folder / "tmp"):
            made.mkdir(parents=True)
        for name, content in self.agent.files.items():
            self.write(self.home / name, content)
        self.run("/usr/bin/git", "init", "-q")

    def write(self, path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self._filled(content if isinstance(content, str) else json.dumps(content)))

    def troth(self, *arguments, **settings):
        return json.loads(self.run(TROTH, *arguments, "--json", "--yes", **settings))

    def connect(self, program=None):
        """With `program`, the agent's hooks and MCP server run that in place of `troth`."""
        for change in self.troth("connect", self.host)["changed"]:
            path = Path(change["path"])
            path.write_text(path.read_text().replace(str(TROTH), str(program or TROTH)))
        if self.host == "codex":
            self.trust_hooks()

    def trust_hooks(self):
        """As a person does in Codex's `/hooks`, with the digests that Codex itself gives."""
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with self.start(self.program, "app-server", **streams) as server:
            for id, given in (
                ("initialize", {"clientInfo": {"name": "test", "version": "1"}}),
                ("hooks/list", {"cwds": [str(self.project)]}),
            ):
                call = {"id": id, "method": id, "params": given}
                print(json.dumps(call), file=server.stdin, flush=True)
                answer = next(it for it in map(json.loads, server.stdout) if it.get("id") == id)
            stop(server)
        with (self.home / ".codex/config.toml").open("a") as file:
            for hook in answer["result"]["data"][0]["hooks"]:
                file.write(f'\n[hooks.state."{hook["key"]}"]\n')
                file.write(f'trusted_hash = "{hook["currentHash"]}"\n')

    def ask(self, prompt, *steps, resume=False):
        """Runs the agent on a prompt, and gives the requests that the steps answered."""
        self.model.scripts[prompt] = [*steps, "Done."]
        self.run(self.program, *(self.agent.resume if resume else self.agent.start), prompt)
        requests = self.requests(prompt)
        assert len(requests) > len(steps), "The agent stopped before the script's end."
        return requests

    def requests(self, prompt):
        return [request for request in self.model.requests if request.prompt == prompt]

    @property
    def program(self):
        path = _PROGRAMS / self.agent.program
        assert path.resolve(strict=True).is_relative_to(INSTALLED.resolve())
        return path

    def start(self, *command, settings=(), **streams):
        """With nothing of this process's environment, and in a process group of its own."""
        check_isolation()
        return subprocess.Popen(
            command,
            cwd=self.project,
            env={**self.environment, "PWD": str(self.project), **dict(settings)},
            start_new_session=True,
            **streams,
        )

    def run(self, *command, **settings):
        with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": errors}
            process = self.start(*command, settings=settings, **streams)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_PATIENCE)
            stop(process)
            output.seek(0), errors.seek(0)
            printed, complaints = output.read(), errors.read()
        print("$", *command, f"\n{printed}{complaints}")  # pytest shows it if the test fails
        assert process.returncode == 0
        return printed

    def _filled(self, text):
        return text.replace("URL/", f"{self.model.url}/") if text != "URL" else self.model.url


def stop(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
