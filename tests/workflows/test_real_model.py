"""The protocol against a real server, which TROTH_TEST_LLM_ENDPOINT names. It judges no quality."""

import os

import pytest

ENDPOINT = os.environ.get("TROTH_TEST_LLM_ENDPOINT")
pytestmark = pytest.mark.skipif(not ENDPOINT, reason="needs TROTH_TEST_LLM_ENDPOINT")


def test_both_phases_run_against_a_real_server(memory, talk, root, monkeypatch):
    monkeypatch.setenv("LLM_ENDPOINT", ENDPOINT)
    monkeypatch.setenv("LLM_MODEL", os.environ.get("TROTH_TEST_LLM_MODEL", "local"))
    said = ["We always use pnpm here.", ("assistant", "Understood.")]
    talk(*said)
    first = memory.extract()
    print(first)
    assert (first.sessions, first.failed) == (1, []) and first.tokens > 0
    for proposal in memory.inbox():
        assert proposal.evidence[0].quote in f"{said[0]}\n{said[1][1]}"
    memory.remember("Logs go to Loki")
    memory.remember("Deploys go out on Tuesdays")
    second = memory.consolidate(root)
    print(second)
    assert second.calls > 0 and not second.failed
    assert memory.extract().calls == memory.consolidate(root).calls == 0
