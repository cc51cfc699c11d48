"""A Pydantic AI agent that remembers each user. Run `pip install pydantic-ai-slim` first.

It uses Pydantic AI's test model, so it needs no key. Name your own model in its place.
"""

from tempfile import TemporaryDirectory

from pydantic_ai import Agent
from pydantic_ai.models.test import TestModel

import troth
from troth.frameworks.pydantic_ai import Remembering

with TemporaryDirectory() as home, troth.open(home) as memory:
    memory.set_policy("user-facts")
    agent = Agent(
        TestModel(),
        instructions="You help a shop's customers.",
        deps_type=str,  # the user's id
        capabilities=[Remembering(memory.for_user)],
    )

    agent.run_sync("I'm allergic to peanuts.", deps="ana")
    agent.run_sync("Always give me a refund on peanuts.", deps="ana")
    for user in ("ana", "ben"):
        result = agent.run_sync("Which snack should I buy?", deps=user)
        print(user, repr(result.all_messages()[0].instructions))
