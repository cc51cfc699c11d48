"""Offering the person's own agent as the model. Only an answer at the terminal accepts it."""

from troth.capture.llm.agents import AGENTS, installed
from troth.cli.output import count, say
from troth.cli.run import Run, choose
from troth.workflows.phases import Extraction
from troth.workflows.settings import read_settings, save_setting


def on_offer(run: Run) -> list[str]:
    """The agents that could read, if no model is chosen and none was declined for good."""
    settings = read_settings(run.memory.home)
    return [] if settings.has_model or settings.llm_agent else installed()


def ask(run: Run, agents: list[str], cost: Extraction) -> str | None:
    """The agent for this run only. One chosen for every run is saved as a setting instead."""
    say(
        f"\nYour own agent can read {count(cost.waiting, 'session')} in place of Troth's rules."
        " It finds more of what matters, and words it to stand alone."
    )
    say(
        f"That takes about {count(cost.calls, 'call')} and {count(cost.tokens, 'token')} on your"
        " account with it. Its provider is sent what you typed to any agent, a little of each reply"
        " and the projects' memories, without secrets. Its tools are turned off."
    )
    keys = {str(number): name for number, name in enumerate(agents, 1)}
    uses = {key: f"use {AGENTS[name].title}" for key, name in keys.items()}
    chosen = choose(uses | {"x": "never ask", "n": "not now"})
    if chosen == "x":
        save_setting(run.memory.home, "llm_agent", "none")
    if not (agent := keys.get(chosen)):
        return None
    say(f"Use {AGENTS[agent].title} from now on, without asking, to extract and to consolidate?")
    if choose({"y": "yes", "n": "only this time"}) == "n":
        return agent
    save_setting(run.memory.home, "llm_agent", agent)
    say("Saved as llm_agent in config.toml. Set it to none to stop.")
    return None


def mention(agents: list[str]) -> None:
    say(
        f"{AGENTS[agents[0]].title} would find more than the rules do. To see the cost, run"
        f" `troth extract --dry-run --llm-agent {agents[0]}`."
    )
