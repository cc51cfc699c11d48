"""Short commands spend most of their time on imports, so each imports only what it uses."""

import json
import subprocess
import sys


def imported_by(*arguments):
    program = (
        "import sys, troth.cli.main as cli; status = cli.main(sys.argv[1:]); "
        "print(*sys.modules, file=sys.stderr); sys.exit(status)"
    )
    command = [sys.executable, "-c", program, *arguments, "--json"]
    return set(subprocess.run(command, check=True, capture_output=True, text=True).stderr.split())


def test_ingest_with_nothing_new_and_a_search_import_nothing_that_they_do_not_use(home, tmp_path):
    transcript = tmp_path / "chat.jsonl"
    transcript.write_text(json.dumps({"role": "user", "content": "Why did the build fail?"}))
    writing = {"cryptography", "troth.workflows.worker", "troth.capture.claims"}
    assert "cryptography" in imported_by("ingest", str(transcript))
    assert not imported_by("ingest", str(transcript)) & {*writing, "numpy", "onnxruntime"}
    searching = imported_by("session-search", "build", "--workarea", "universe")
    assert "numpy" in searching and not searching & {*writing, "numpy.ma"}
