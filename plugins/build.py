"""Write Claude Code's plugin and Gemini CLI's extension, with what `troth connect` gives them."""

import json
from importlib.metadata import metadata
from pathlib import Path

from troth.hosts.catalogue import Link, mcp_server
from troth.hosts.settings import Own, Settings

PROJECT = Path(__file__).resolve().parents[1]
MANIFESTS = {"claude-code": ".claude-plugin/plugin.json", "gemini": "gemini-extension.json"}


def files() -> dict[str, str]:
    about = metadata("troth")
    identity = {"name": "troth", "version": about["Version"], "description": about["Summary"]}
    listed = {**identity, "source": "./plugins/claude-code"}
    market = {"name": "troth", "owner": {"name": "Troth"}, "plugins": [listed]}
    documents, texts = {".claude-plugin/marketplace.json": market}, {}
    for host, manifest in MANIFESTS.items():
        link, hooks = Link(host, "", ["troth"], "", []), {}
        for file in link.files():
            if isinstance(file, Settings):
                hooks |= {keys[-1]: [hook] for keys, hook in file.hooks.items() if "hooks" in keys}
            elif isinstance(file, Own) and file.path.name == "SKILL.md":
                texts[f"plugins/{host}/skills/troth/SKILL.md"] = file.text
        servers = {"troth": mcp_server(link)}
        documents[f"plugins/{host}/{manifest}"] = {**identity, "mcpServers": servers}
        documents[f"plugins/{host}/hooks/hooks.json"] = {"hooks": hooks}
    return texts | {name: json.dumps(it, indent=2) + "\n" for name, it in documents.items()}


if __name__ == "__main__":
    for name, text in files().items():
        (PROJECT / name).parent.mkdir(parents=True, exist_ok=True)
        (PROJECT / name).write_text(text, "utf-8", newline="\n")
