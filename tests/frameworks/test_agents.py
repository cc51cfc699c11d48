import asyncio

import pytest

from troth import AsyncUser


@pytest.fixture
def ana(memory):
    memory.set_policy("user-facts")
    return memory.for_user("ana")


def test_the_agents_sdk_stores_each_message_once_through_tools_and_history(ana):
    sdk = pytest.importorskip("agents")
    from agents.testing import ScriptedModel, assistant_message, function_call

    from troth.frameworks.openai_agents import remembering

    @sdk.function_tool
    def track() -> str:
        return "I live in a warehouse."

    steps = [function_call("track", {}, call_id="1"), *map(assistant_message, ("Soon.", "Bye."))]
    model = ScriptedModel([[step] for step in steps])
    agent = sdk.Agent(name="Support", model=model, tools=[track])
    config = sdk.RunConfig(
        call_model_input_filter=remembering(AsyncUser(ana)), tracing_disabled=True
    )

    async def chat():
        first = await sdk.Runner.run(agent, "I live in Oslo.", run_config=config)
        history = [*first.to_input_list(), {"role": "user", "content": "I moved to Rome."}]
        async for _ in sdk.Runner.run_streamed(agent, history, run_config=config).stream_events():
            pass

    asyncio.run(chat())
    assert [turn.text for turn in ana.messages()] == [
        "I live in Oslo.",
        "Soon.",
        "I moved to Rome.",
    ]
    told = model.last_call.system_instructions
    assert "Rome" in told and "Oslo" not in told and "warehouse" not in told


def test_pydantic_ai_stores_prompts_and_replies_when_streaming_too(ana):
    pydantic_ai = pytest.importorskip("pydantic_ai")
    from pydantic_ai.models.test import TestModel

    from troth.frameworks.pydantic_ai import Remembering

    model = TestModel(custom_output_text="Noted.")
    agent = pydantic_ai.Agent(model, capabilities=[Remembering(lambda _: ana)])

    async def chat():
        first = await agent.run("I live in Oslo.")
        async with agent.run_stream(
            ["I moved to Rome."], message_history=first.all_messages()
        ) as run:
            await run.get_output()
        return run.new_messages()[0].instructions

    told = asyncio.run(chat())
    said = [turn.text for turn in ana.messages()]
    assert said == ["I live in Oslo.", "Noted.", "I moved to Rome.", "Noted."]
    assert "Rome" in told and "Oslo" not in told
