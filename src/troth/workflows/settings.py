"""The pipeline's settings. Each is a keyword, a flag, a variable and a config entry."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from troth.model.errors import Invalid
from troth.runtime.home import read_config, setting, switched_on

ABOUT_ROOT = (
    "The memory folder. [MEMORY_ROOT, or ~/.agent/memory;"
    " in a project, ~/.agent/projects/PROJECT/memory]"
)


ABOUT_AGENT = "Your own agent as the model: claude, codex, gemini, opencode, pi or none."

AgentName = Literal["", "none", "claude", "codex", "gemini", "opencode", "pi"]

# An agent's model has a large context, and each call to it has a fixed cost of its own.
AGENT_INPUT_TOKENS = 24_000


def _about(text: str, **limits: Any) -> Meta:
    return Meta(description=text, **limits)


class Settings(Struct, kw_only=True, frozen=True):
    memory_root: Annotated[str, _about(ABOUT_ROOT)] = ""
    llm_agent: Annotated[AgentName, _about(ABOUT_AGENT)] = ""
    llm_endpoint: Annotated[str, _about("An OpenAI-compatible address. [none: use rules]")] = ""
    llm_api_key: Annotated[str, _about("Its key. Other users can see a flag.")] = ""
    llm_model: Annotated[str, _about("The model's name.")] = "gpt-4o-mini"
    llm_command: Annotated[str, _about("A command to pipe prompts to, as the model.")] = ""
    llm_timeout_seconds: Annotated[float, _about("For one call.", gt=0, le=86400)] = 300
    llm_input_tokens: Annotated[int, _about("How much text one call is sent.", ge=200)] = 6000
    llm_budget_calls: Annotated[int, _about("Stop a run at this many; 0 never.", ge=0)] = 0
    llm_budget_tokens: Annotated[int, _about("Stop a run at this many; 0 never.", ge=0)] = 0
    extraction_max_concurrent: Annotated[int, _about("Projects read at once.", ge=1, le=256)] = 8
    extraction_reasoning_effort: Annotated[str, _about("Sent where it is accepted.")] = "low"
    consolidation_reasoning_effort: Annotated[str, _about("Sent where it is accepted.")] = "medium"
    max_phase2_inputs: Annotated[int, _about("Only the N most used memories; 0 all.", ge=0)] = 0
    phase2_cooldown_hours: Annotated[float, _about("Between runs.", ge=0, le=10**6)] = 0
    secret_redaction_enabled: Annotated[bool, _about("Redact secrets.")] = True

    @property
    def has_model(self) -> bool:
        return bool(self.llm_endpoint or self.llm_command or self.agent)

    @property
    def agent(self) -> str:
        """The agent that is the model, if one is. An endpoint or a command comes first."""
        unused = self.llm_endpoint or self.llm_command or self.llm_agent == "none"
        return "" if unused else self.llm_agent


_fields = cache(msgspec.structs.fields)  # which takes longer than all the rest of `read_settings`


def read_settings(home: str, given: Mapping[str, object] | None = None) -> Settings:
    """What is given, else the environment, else `config.toml`, else the default."""
    config, values = read_config(home), dict[str, object]()
    chosen = {name: value for name, value in (given or {}).items() if value is not None}
    if filed := config.get("memory_root"):  # or it would follow the user into every repository
        config["memory_root"] = os.path.join(home, os.path.expanduser(str(filed)))
    for name in chosen.keys() - Settings.__struct_fields__:
        raise Invalid("settings.unknown", f"There is no setting {name!r}.", "Check its spelling.")
    for field in _fields(Settings):
        name = field.name
        text = str(chosen.get(name, setting(config, name.upper()) or "")).strip()
        try:
            if text and field.default is True:
                values[name] = switched_on(text)
            elif text:
                values[name] = msgspec.convert(text, field.type, strict=False)
        except msgspec.ValidationError as error:
            default = "none" if field.default == "" else field.default
            raise Invalid(
                "settings.invalid",
                f"{name.upper()} cannot be {text[:40]!r}. {error}.",
                f"Correct it, or unset it to use {default}.",
            ) from error
    if "llm_endpoint" in chosen and "llm_command" not in chosen:
        values.pop("llm_command", None)  # a command is otherwise used before an endpoint
    if chosen.get("llm_agent", "none") not in ("", "none"):
        for name in {"llm_endpoint", "llm_command"} - chosen.keys():
            values.pop(name, None)
    if msgspec.convert(values, Settings).agent:
        values.setdefault("llm_input_tokens", AGENT_INPUT_TOKENS)
    return msgspec.convert(values, Settings)


def save_setting(home: str, name: str, value: str) -> None:
    """Keep the person's answer in `config.toml`, and leave the rest of that file as it is."""
    import tomlkit

    from troth.render.files import replacing

    path = Path(home, "config.toml").resolve()
    config = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
    config[next((key for key in config if key.lower() == name), name)] = value
    with replacing(path) as file:
        file.write(tomlkit.dumps(config).encode())
