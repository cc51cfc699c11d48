"""The CPU time that `troth mcp` takes to list its tools, beside the SDK's own server. For Linux."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import Options

HOST = {"name": "benchmark", "version": "1"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": HOST}
MESSAGES = [
    {"id": 0, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 1, "method": "tools/list"},
]
SERVERS = {
    "troth mcp": ["-m", "troth", "mcp"],
    "the same tools through the SDK": ["-c", "import troth.mcp.server as s; s.Server(None).run()"],
}


def seconds(arguments: list[str], home: str) -> float:
    command, pipe = [sys.executable, *arguments], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env={"HOME": home}) as server:
        assert server.stdin and server.stdout
        for message in MESSAGES:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()
            if "id" in message:
                assert "result" in json.loads(server.stdout.readline())
        threads = Path(f"/proc/{server.pid}/task").glob("*/schedstat")
        return sum(int(each.read_text().split()[0]) for each in threads) / 1e9


def main(options: Options) -> None:
    for name, line in SERVERS.items():
        taken = statistics.median(seconds(line, str(options.scratch)) for _ in range(7))
        print(f"- {name}: {taken:.3f} s")
