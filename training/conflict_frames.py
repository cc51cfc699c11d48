"""Made-up pairs that teach the pair model sentence shapes, with names that it cannot know."""

import random
import string
from collections.abc import Iterator

VERBS = """render parse sign scan compress encrypt index format lint benchmark profile translate
monitor archive convert schedule measure sample simulate publish package bundle deploy test cache
validate generate compile review trace filter sort merge upload import export encode decode print
record replay label mirror verify inspect calibrate route audit check train design edit draw"""
THINGS = """invoices reports images packets messages models charts receipts scripts templates
queries events tickets photos bundles modules drivers samples traces signals frames layers assets
widgets forms pages posts emails records logs metrics alerts patches builds binaries libraries
schemas tables documents slides videos fonts maps labels contracts payments shipments bookings
tests docs dependencies commits releases profiles comments recipes surveys circuits sprites
scenes levels molecules spectra kernels certificates"""
PARTS = """gateway worker dashboard crawler portal backend frontend website importer exporter
editor viewer installer launcher daemon controller simulator renderer scheduler checkout router
proxy client server firmware plugin console pipeline cluster device prototype archive catalogue
player"""
ROLES = """parser logger framework engine compiler linker debugger profiler formatter database
broker theme protocol license toolkit runtime bundler encoder allocator shell vendor registry
solver"""
HEADINGS = """testing setup tooling architecture code_style development tech_stack deployment git
workflow configuration commands security dependencies environment infrastructure conventions"""
PEOPLE = "Anna Ben Carla David Emma Farid Grace Henry Ingrid James Kate Luis Mary Omar Peter Sara"
SITES = "an office|a warehouse|a branch|a customer|a lab|a partner|a {part}"
CITIES = "Paris Tokyo Cairo Denver Madrid Dublin Seoul Vienna Nairobi Quito Sydney Toronto"
SETTINGS = "timeout limit version port size rate interval threshold depth width quota delay budget"
UNITS = ["", "", "", "", " seconds", " ms", " MB", " Hz", " days", "%", " mm", " volts", " rows"]

DOING = """{things} are {done} with {x}|{things} are {done} by {x}|{things} are {done} in {x}
|we {do} {things} with {x}|we {do} the {things} in {x}|{do} {things} using {x}
|{do} all {things} with {x}|{x} {does} the {things}|{x} {does} our {things}
|use {x} to {do} {things}|we use {x} for {doing} {things}|always {do} {things} through {x}
|{doing} {things} is done with {x}|{things} must be {done} via {x}"""
USING = """use {x} for {things}|we use {x} for the {things}|{things} go through {x}
|{things} use {x}|{things} are handled by {x}|{things} are managed in {x}|{things} live in {x}
|our {things} are on {x}|we moved the {things} to {x}|we switched to {x} for {things}
|{things} are done with {x}"""
RUNNING = """the {part} runs on {x}|the {part} is built with {x}|our {part} uses {x}
|{x} powers the {part}|the {part} is written in {x}|we use {x} for the {part}
|we ported the {part} to {x}|build the {part} on {x}|the {part} is based on {x}
|we rewrote the {part} in {x}|the {part} was migrated to {x}"""
BEING = """the {role} is {x}|our {role} is {x}|we use {x} as the {role}|{x} is our {role}
|use the {x} {role}|we changed the {role} to {x}|use {x} as {role}|we picked {x} for the {role}"""
SETTING = """the {part} {setting} is {x}|set the {part} {setting} to {x}
|the {part} has a {setting} of {x}|the {setting} of the {part} is {x}
|we raised the {part}'s {setting} to {x}|the {part} uses {setting} {x}
|use a {setting} of {x} for the {part}|keep the {part} {setting} at {x}|{part} {setting}={x}
|the {part} is on {setting} {x}"""
CHANGING = """we switched from {old} to {x}|we replaced {old} with {x}|we moved from {old} to {x}
|use {x} instead of {old}|use {x}, not {old}|we dropped {old} for {x}|{x} replaces {old}
|we migrated from {old} to {x}|stop using {old}|we no longer use {old}|don't use {old}, use {x}
|we use {x} rather than {old}|never use {old}|we don't use {old} anymore"""
AFFIRMING = """always {do} {things}|{things} must be {done}|{things} are {done}|we {do} {things}
|it is fine to {do} {things}|{do} the {things}|you can {do} {things}|{doing} {things} is allowed
|make sure to {do} {things}|{doing} {things} is required|{things} should always be {done}"""
DENYING = """never {do} {things}|don't {do} the {things}|{things} must not be {done}
|{things} are not {done}|we no longer {do} {things}|stop {doing} {things}|avoid {doing} {things}
|no need to {do} {things}|{doing} {things} is forbidden|{things} are never {done}
|do not {do} any {things}|skip {doing} {things}"""
TASKS = """fix the {x} {things}|{x} fails on some {things}|{x} is slow
|the {x} config is in the root folder|update {x} in the {part}|{x} needs a token
|add a test for {x}|{x} prints a warning in the {part}|{things} are broken in the {part}
|the {part} shows {things} twice|add {things} to the {part}"""
ABOUT = """always {do} the {x} {things}|the {part} must call {x}|always pin the {x} {setting}
|CI must run {x}|commit the {x} {things}|keep {x} up to date|never {do} {x} {things}
|{x} is required"""
LISTING = """{things} {n}|{things} item {n}|note {n} about {things}|fact number {n} on the {part}
|{part}-{n} has {setting} {m}|step {n} is to {do} {things}|{part} {n} {does} {things}
|rule {n}: {do} {things}|{x} {does} {things}, part {n}|the {part} supports {x}
|the {part} also works with {x}|memory {n}"""
ORDERING = """prefer {x} over {old}|{x} reports to {old}|{do} {x} before {old}
|{x} depends on {old}|use {x}, not {old}|use {x} instead of {old}|we switched from {old} to {x}
|{x} is faster than {old}"""
BYGONE = ["{} until 2019", "{} before the rewrite", "Previously, {}", "Originally {}", "{} too"]
# Words that turn a sentence's sense, and that the written pairs have too few of.
TELLING = """switch replace move migrate drop stop avoid skip forbidden allowed instead rather
until only anyone everyone previously originally also too prefer over support decided agreed
picked used upgraded renamed bumped anymore without before after = < >"""
_CONFLICTS = {DOING: "things verb", USING: "things", RUNNING: "part", BEING: "role"}
_DOUBLED = ("scan", "format")


def letters(chance: random.Random) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(6, 8)))


def name(chance: random.Random) -> str:
    word = letters(chance)
    forms = [word, word, word[:4].upper(), f"{word}2", f"{word.title()} {word[::-1].title()}"]
    return chance.choice([word.title()] * 5 + forms)


def headed(text: str, chance: random.Random) -> str:
    """The text as it comes from a rule file."""
    heading = chance.choice(f"{PARTS} {HEADINGS} {HEADINGS}".split()).replace("_", " ")
    return f"{heading.capitalize()}: {text}"


def pairs(count: int, chance: random.Random, words: list[str]) -> Iterator[tuple[str, str, str]]:
    """`words` are ordinary ones, which products are often named after."""

    def fill() -> dict[str, str]:
        lists = {"verb": VERBS, "things": THINGS, "part": PARTS, "role": ROLES, "setting": SETTINGS}
        slots = {slot: chance.choice(listed.split()) for slot, listed in lists.items()}
        named = chance.choice(words).title() if chance.random() < 0.3 else name(chance)
        return slots | {"x": named}

    def say(frames: str, slots: dict[str, str], tail: str = "") -> str:
        verb = slots["verb"]
        root = verb + verb[-1] if verb in _DOUBLED else verb.removesuffix("e")
        does = f"{verb}es" if verb.endswith(("s", "sh", "x")) else f"{verb}s"
        frame = chance.choice(frames.split("|")).strip()
        text = (
            frame.format(**slots, do=verb, does=does, done=f"{root}ed", doing=f"{root}ing") + tail
        )
        text += chance.choice([""] * 12 + [" now", " from now on", " these days", " here"])
        return text[0].upper() + text[1:] if chance.random() < 0.85 else text.lower()

    for _ in range(count):
        one, other = fill(), fill()
        frames = chance.choice(
            [DOING, DOING, USING, RUNNING, BEING, SETTING, DENYING, *[CHANGING] * 2]
        )
        if chance.random() < 0.06:
            frame = chance.choice(LISTING.split("|"))
            renamed = {"x": other["x"]} if "{n}" not in frame else {}
            numbered = ({"n": str(n), "m": str(n * 7 % 90)} for n in chance.sample(range(60), 2))
            first, second = (one | each for each in numbered)
            yield say(frame, first), say(frame, second | renamed), "compatible"
            frame, swapped = chance.choice(ORDERING.split("|")), {"x": other["x"], "old": one["x"]}
            yield say(frame, one | {"old": other["x"]}), say(frame, one | swapped), "conflict"
            both = one | {"old": other["things"]}
            before = say("{do} {things} before {old}", both)
            yield before, say("{do} {old} after {things}", both), "compatible"
            yield before, say("{do} {things} after {old}", both), "conflict"
            yield say("the {role} used to be {x}", one), say(BEING, one | swapped), "compatible"
            who = chance.choice(["admins", "owners", "staff", "maintainers", "reviewers", one["x"]])
            only = say(f"only {who} {chance.choice(['can', 'may'])} {{do}} {{things}}", one)
            anyone = f"{chance.choice(['anyone', 'everyone', 'guests'])} can {{do}} {{things}}"
            yield only, say(anyone, one), "conflict"
            yield only, say(anyone, other), "compatible"
            people = [{"x": x} for x in chance.sample(PEOPLE.split(), 2)]
            liking, loathing = (
                "{x} likes {things}|{x} {does} {things}",
                "{x} hates {things}|{x} never {does} {things}|{x} dislikes {things}",
            )
            yield say(liking, one | people[0]), say(loathing, one | people[1]), "compatible"
            yield (
                say("{x} likes {things}", one | people[0]),
                say("{x} hates {things}", one | people[0]),
                "conflict",
            )
            having = chance.choice(["we have", "they have", "the team has", "the company has"])
            site = f"{having} {chance.choice(SITES.split('|'))} in {{x}}"
            cities = [{"x": city} for city in chance.sample(CITIES.split(), 2)]
            yield say(site, one | cities[0]), say(site, one | cities[1]), "compatible"
            practice = say("we do {part} {doing}", one)
            yield practice, say("use the {role} {part}", one), "compatible"
        elif frames == DENYING:
            tail = chance.choice(["", "", f" in the {one['part']}", f" with {one['x']}"])
            slot = chance.choice(["things", "verb"])
            yield say(AFFIRMING, one, tail), say(DENYING, one, tail), "conflict"
            same = chance.choice([AFFIRMING, DENYING])
            yield say(same, one, tail), say(same, one), "compatible"
            if one[slot] != other[slot]:
                changed = say(chance.choice([AFFIRMING, DENYING]), one | {slot: other[slot]}, tail)
                yield say(DENYING, one, tail), changed, "compatible"
        elif frames == CHANGING:
            stated, change = chance.choice([*_CONFLICTS]), other | {"old": one["x"]}
            tail = chance.choice(["", "", f" for {one['things']}"]) if stated == USING else ""
            yield say(stated, one), say(CHANGING, change, tail), "conflict"
            yield say(stated, one | {"x": other["x"]}), say(CHANGING, change, tail), "compatible"
            yield say(CHANGING, change), say(CHANGING, change), "compatible"
            yield say(stated, one), say(CHANGING, other | {"old": name(chance)}), "compatible"
            earlier = say(CHANGING.partition("|stop")[0], one | {"old": name(chance)})
            yield earlier, say(CHANGING, change), "conflict"
            yield (
                say(chance.choice([stated, CHANGING]), one | change),
                say(TASKS, one),
                "compatible",
            )
        else:
            if frames == SETTING:
                unit, numbers = chance.choice(UNITS), chance.sample(range(2, 999), 2)
                one["x"], other["x"] = (f"{number}{unit}" for number in numbers)
            slot = chance.choice(_CONFLICTS.get(frames, "part setting").split())
            rival = one | {"x": other["x"]}
            yield say(frames, one), say(frames, rival), "conflict"
            if chance.random() < 0.15:
                yield (
                    say(frames, one),
                    chance.choice(BYGONE).format(say(frames, rival)),
                    "compatible",
                )
            same_tool = other | {"x": one["x"]}
            yield (
                say(frames, one),
                say(chance.choice([*_CONFLICTS, ABOUT, ABOUT]), same_tool),
                "compatible",
            )
            unlike = rival | {slot: other[slot]}
            if one[slot] != other[slot]:
                yield say(frames, one), say(frames, unlike), "compatible"
            yield say(frames, one), say(chance.choice([frames, TASKS]), one), "compatible"
