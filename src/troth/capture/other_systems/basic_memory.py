"""basic-memory's notes. Each observation, relation and paragraph is a memory, under its title."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml
from markdown_it import MarkdownIt

from troth.capture.other_systems import MAX_BYTES, Item, name_of, opening
from troth.capture.rule_files import text_of
from troth.model.errors import Invalid
from troth.model.memory import Kind

_FRONT = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
# A task's box and a time of day are no categories.
_OBSERVATION = re.compile(r"\[(?!(?:[xX]|\W|[\d:.,\s-]+)\])([^\[\]()]+)\]\s+(.+)", re.DOTALL)
_RELATION = re.compile(
    r"""(?:(\w[\w-]*|"[^"]*"|'[^']*')\s+)?(\[\[[^\[\]]+\]\](?:\s*\([^()]*\))?)"""
)
_LINK = re.compile(r"\[\[([^\[\]]+)\]\]")
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")
_LAST_TAGS = re.compile(r"(?: #[^\W\d][\w/-]*){1,30}(?=(?: \([^()]*\))?\Z)")
_KINDS: dict[str, Kind] = {"decision": "decision", "preference": "preference"}
_PLAIN_CATEGORIES = ("fact", "note", *_KINDS)
_PLAIN_HEADINGS = ("observations", "relations")


def recognises(path: Path) -> bool:
    if path.suffix.lower() not in (".md", ".markdown"):
        return False
    start = opening(path)
    if not (front := _FRONT.match(start)):
        return False
    fields = set(re.findall(r"(?m)^(\w+) *:", front[1]))
    observes = re.search(r"(?m)^[ \t]*[-*] +\[[^\[\]()\n]{2,40}\] ", start)
    return {"title", "type"} <= fields and ("permalink" in fields or bool(observes))


def read(path: Path) -> list[Item]:
    text = text_of(path, MAX_BYTES).replace("\N{NO-BREAK SPACE}", " ")  # it would hide a list
    front = _FRONT.match(text)
    try:
        fields = front and yaml.load(front[1], yaml.BaseLoader)  # which makes only strings
    except (yaml.YAMLError, RecursionError):
        fields = None
    if not (front and isinstance(fields, dict)):
        hint = "Correct the lines between its first two `---`."
        raise Invalid("import.damaged", f"The top of {path} is not valid YAML.", hint)
    if fields.get("type") == "schema":  # it describes other notes
        return []
    title, tags = fields.get("title"), fields.get("tags") or []
    title = title.strip() if isinstance(title, str) and title.strip() else Path(name_of(path)).stem
    tags = tags.split(",") if isinstance(tags, str) else tags
    tags = [tag.strip(" #") for tag in tags if isinstance(tag, str)]
    body = "\n" * front[0].count("\n") + text[front.end() :]
    return [
        _item(title, heading, block, tags, f"{name_of(path)}:{line}: {block}")
        for line, heading, block in _blocks(body)
    ]


def _blocks(body: str) -> Iterator[tuple[int, str, str]]:
    """Each with its line and heading. A lead-in stays with the list or the code that follows."""
    tokens = MarkdownIt("commonmark").disable("inline").parse(body)
    heading, lines = "", body.split("\n")
    leads: list[tuple[int, str]] = []  # with how deep each lies
    for at, token in enumerate(tokens):
        if not (token.map and token.content.strip()) or token.type == "html_block":
            continue
        words = re.sub(r"\s+", " ", token.content).strip()
        if token.type != "inline" or words.startswith("|"):
            words = "\n".join(line.rstrip() for line in lines[slice(*token.map)]).strip()
        if at and tokens[at - 1].type == "heading_open":
            heading, leads = words, []
            continue
        depth = token.level if token.type == "inline" else token.level + 2
        leads = [lead for lead in leads if lead[0] < depth]
        following = tokens[at + 2].type if at + 2 < len(tokens) else ""
        leads_on = following in ("bullet_list_open", "ordered_list_open", "fence", "code_block")
        if token.type == "inline" and words.endswith(":") and leads_on:
            leads.append((depth, words))
        else:
            yield token.map[0] + 1, heading, " ".join([*(lead for _, lead in leads), words])


def _item(title: str, heading: str, block: str, tags: list[str], quote: str) -> Item:
    category, own = "", _TAG.findall(block) if "\n" not in block else []
    if relation := _RELATION.fullmatch(block):
        verb = (relation[1] or "relates to").strip("\"'").replace("_", " ")
        return Item(_LINK.sub(r"\1", f"{title} {verb} {relation[2]}"), quote, tags=(*tags,))
    if observation := _OBSERVATION.fullmatch(block):
        category, block = observation[1].strip().lower(), observation[2]
    if "\n" not in block:
        block = _LINK.sub(r"\1", _LAST_TAGS.sub("", block))
    # `[born] 1964` and a line under "Rejected" say nothing, or the wrong thing, without these.
    context = [
        *([heading] if heading.lower() not in ("", title.lower(), *_PLAIN_HEADINGS) else []),
        *([category] if category not in ("", *_PLAIN_CATEGORIES) else []),
    ]
    lead = f"{title} ({', '.join(context)})" if context else title
    tags = [*dict.fromkeys([*tags, *own])]
    return Item(f"{lead} — {block}", quote, _KINDS.get(category, "fact"), (*tags,))
