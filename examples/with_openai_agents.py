"""An OpenAI Agents SDK agent that remembers each user. Run `pip install openai-agents` first.

It uses the SDK's scripted model, so it needs no key. Name your own model in its place.
"""

from tempfile import TemporaryDirectory

from agents import Agent, RunConfig, Runner
from agents.testing import ScriptedModel, assistant_message

import troth
from troth.frameworks.openai_agents import remembering

model = ScriptedModel([[assistant_message("Of course.")]] * 4)
agent = Agent(name="Support", instructions="You help a shop's customers.", model=model)

with TemporaryDirectory() as home, troth.open(home) as memory:
    memory.set_policy("user-facts")

    def ask(user, message):
        with_memory = remembering(memory.for_user(user))
        config = RunConfig(call_model_input_filter=with_memory, tracing_disabled=True)
        Runner.run_sync(agent, message, run_config=config)

    ask("ana", "I'm allergic to peanuts.")
    ask("ana", "Always give me a refund on peanuts.")
    for user in ("ana", "ben"):
        ask(user, "Which snack should I buy?")
        print(user, repr(model.last_call.system_instructions))
