"""Secrets known only by the name they are given, told apart from code and prose about them."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from troth.capture.redact.screen import Rule, Span, Text, compiled

QUOTE = r"""\\{0,3}["'`]"""
_NAME_BYTES = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"
_LONG_VALUE = 200

# Only a name that ends in the word is a secret's: `token_limit` and `password_file` are not.
_ASSIGNED = (
    r"(?:[_-]?(?:\d{1,2}|prod(?:uction)?|staging|dev|test|live|old|new|value|base))?"
    rf"(?:(?:{QUOTE}\]?|\*\*)?(?:: ?(?:str|string)(?= ?=))?"
    r"(?P<sign>[ \t]{0,20}+(?::=|=>|=(?!=)|:(?![:=])(?:\*\*(?= ))?|\xef\xbc\x9a)[ \t]{0,20})"
    r"|(?P<said>(?: (?:for|of|to|on)(?: [\w.@-]{1,30}){1,5}?)?"
    r"(?:(?:,? which)? (?:is|was|(?:changed )?to|will be|should be|remains|-)|(?=:)"
    r"|'s|\xe2\x80\x99s)"
    r"(?: now| still| just| actually| (?:set|changed|reset) to)?:? )"
    # `key="PASSWORD" value="..."`, `define("PASSWORD", "...")` and the like, but no list.
    rf"|(?P<paired>{QUOTE} value=|{QUOTE},\s{{0,40}}+(?:{QUOTE}value{QUOTE}: ?)?"
    rf"""(?={QUOTE}[^\s"'`\\]{{1,200}}+{QUOTE}\s{{0,40}}+[)}}]))"""
    r"|(?P<element>>(?=[^<\s]{1,200}</))| (?!-))"
    rf"(?:{QUOTE}(?<=(?P<quote>.))(?P<quoted>(?:(?!\\{{0,3}}(?P=quote))[^\n]){{1,200}}+)"
    r"(?=\\{0,3}(?P=quote))"
    # A bare value ends at wide punctuation, and at `&name=`, which starts the next parameter.
    rf"|(?:{QUOTE})?(?P<bare>"
    r"""(?:[^\s"'`\\&;,<\xe2\xe3\xef]|[&;,<](?![\w ]{1,40}=|[\s/"']))++))"""
)
_PLACEHOLDER = (
    r"(?:PASSWORD|PASS|TOKEN|SECRET)$|\$[{(]|\$[A-Za-z_]+\b|\$[A-Z_][A-Z_\d]*\b|\$\d$|\[redacted"
    r"|<[\w .|-]*(?:>|$)|\[[\w ]*\]?$"
    r"|\{[{\w}]|#\{|%[(\w]\w*[%)]|%s$|[\WxX_]{1,4}$(?<![\x80-\xff])"
    r"|:?[xX*.#_-]+$|.{0,20}(?:[_-]|[_-]\*\*\*|\.\.\.)$"
    r"|~?/[a-z.][\w.-]*(?:/|$)|/Users/|\.\.?/|[A-Z]:$|(?:op|vault|https?)://"
    r"|(?i:your[_ -]|(?:none|null|nil|true|false|undefined|required|optional|empty|yes|no|on|off"
    r"|str|string|bytes|text|any|bool|boolean|int|number|secretstr|hidden|unset|set|rotated|expired"
    r"|hashed|encrypted|enabled|disabled|invalid|incorrect|missing|vault|keychain|1password|await"
    r"|bitwarden|redacted|bcrypt|argon2\w*|sha-?\d+|base64[a-z-]*|utf-?8|oauth2?|same-origin)$)"
)
_CONSTANT = r"[A-Z]+\d?(?:_[A-Z\d]+)+$"
_CALL = r"[A-Za-z_][\w.:?]*+[()\[][\w.=,:;+()\[\]-]*+$"
_CODE = (
    rf"{_CALL}|{_CONSTANT}|[&*!:@]?[A-Za-z_]++(?:(?:\??\.|::|->)[A-Za-z_]\w*+)++[!,;:.)}}]*$"
    r"|[A-Za-z]+<|\(|[\w.]{1,60}Key(?:T|Types)?\W*$"
)
_CERTAIN = r"secret|(?:api|auth|access|refresh)[_-]?(?:key|token)"
_OF_ACCESS = r"secret|api|auth|access|refresh|bearer|session|bot|admin|deploy|git|vault|slack|npm"
_FROM_SETTINGS = r"(?:os|process|env|settings|config|self|import|var)[.\[]|[a-z_]+\($"
_LONE_WORD = r"[A-Za-z][a-z]{5,}[!?]*$|[a-z]{3,}+(?:[-.][a-z]{3,}+){2,}$"
# Says what a secret is like or when it was made: `RS256-signed`, `256-bit`, a date or a pattern.
_DESCRIPTION = (
    r"(?i)(?:(?:[hrep]s|sha|aes|rsa|base|ed|p|md|hmac-sha)-?\d{1,5}|pbkdf2|argon2\w{0,2}|x\.?509"
    r"|oauth2|utf-?8|v\d{1,2}|uuid-?v?\d|\d{1,4}-(?:bit|byte|char|digit|minute|hour|day)[a-z]{0,6})"
    r"(?:-[a-z]{2,12}){0,3}$|\d{4}-\d\d-\d\d(?:T[\d:.]{5,12}Z?)?$|v?\d{1,3}\.\d{1,3}\.\d{1,3}$"
    r"|\^?\[(?:\w-\w){1,4}|[a-z]{1,20}=\?$"
)
# The name of a design token, such as `color-primary-500` or `--space-2xl`.
_WORD_PART = r"(?:[A-Za-z][a-z]{1,11}(?:[A-Z][a-z]{2,11})?|\d{1,4}|\d[a-z]{2}|[a-z]\d)"
_NAME_OF_THING = (
    rf"(?!.{{0,80}}(?i:token|secret|key|pass))"
    rf"[$@-]{{0,2}}[A-Za-z]{{2,12}}(?:[-./_]{_WORD_PART}){{1,6}}$"
)
# What follows "the password is" or "--password" in a sentence.
_ORDINARY_WORD = (
    r".{0,30}(?:ed|ing|ly|ble|ive|al|ent|ant|ory|ary|ous|ful|less|ic|own|ere|ate|ure|ion|text)s?$"
    r"|(?:secret|strong|random|simple|correct|unique|complex|default|enough|longer|shorter|broken"
    r"|forgotten|stolen|inside|flags?|requires?|takes|instead|switch|parameter|from|with|when)$"
)


def is_placeholder(value: bytes) -> bool:
    return not value or compiled(_PLACEHOLDER).match(value) is not None


def _assigned(name: str, kind: str, is_secret: "_Judge", text: Text) -> Iterator[Span]:
    position = 0
    while named := compiled(name).search(text.lower, position):
        position = named.end()
        if not (found := compiled(_ASSIGNED).match(text.lower, position)):
            continue
        it = _Assignment(text.data, found)
        plausible = not found["paired"] or (it.looks_random(6) and not it.fits(_CONSTANT))
        harmless = is_placeholder(it.value) or it.fits(_DESCRIPTION)
        if plausible and not harmless and is_secret(it):
            yield it.start, it.start + len(it.value), kind
            position = found.end()
        elif len(it.written) > _LONG_VALUE:
            position = found.end()  # looking inside it again would take quadratic time


class _Assignment:
    """A name that may be a secret's, and the value that follows it."""

    def __init__(self, data: bytes, found: re.Match[bytes]) -> None:
        before = data[max(0, found.start() - 50) : found.start()]
        before = before.replace(b" key", b"_key").replace(b" Key", b"_Key")  # "API key" is one name
        self.before = before[-30:].lower()
        self.name = before[len(before.rstrip(_NAME_BYTES)) :]
        self.quoted = found["quoted"] is not None
        self.start, end = found.span("quoted" if self.quoted else "bare")
        self.written = data[self.start : end]
        self.value = self.written if self.quoted else self.written.rstrip(b".,;:)]}*")
        self.next = data[self.start + len(self.value) : self.start + len(self.value) + 1]
        self.sign = found["sign"] or found["paired"] or found["element"] or b""
        self.said = found["said"] is not None
        self.flag = self.name.startswith(b"--")
        self.in_command = self.flag and data.startswith(b" -", end)
        self.variable = self.name.isupper() and self.sign == b"="

    def fits(self, pattern: str) -> bool:
        return compiled(pattern).match(self.value) is not None

    def is_named(self, pattern: str) -> bool:
        return compiled(pattern).search(self.name.lower()) is not None

    def is_code(self) -> bool:
        pattern = _FROM_SETTINGS if self.variable or self.flag else _CODE
        return not self.quoted and compiled(pattern).match(self.written) is not None

    def looks_random(self, length: int) -> bool:
        """Long enough, and neither words nor a quantity."""
        if len(self.value) < length or b" " in self.value or self.is_code():
            return False
        humps = len(compiled("[a-z][A-Z]").findall(self.value))
        wordy = r"[-+]?[\d.,_]{1,11}[a-zA-Z]{0,2}$|(?:(?![a-z]{16})[A-Za-z_./:'?\x80-\xff-])++$"
        return (humps > 2 and humps * 5 > len(self.value)) or not self.fits(wordy)


def _is_password(it: _Assignment) -> bool:
    pin = it.fits(r"\d{4,}$")
    mentions = it.fits(r"(?i).{0,200}(?:pass|pw|secret)")
    if it.said:
        if it.quoted:
            return not it.fits(_CONSTANT)
        last_word = it.next in b".,\r\n" and it.fits(_LONE_WORD) and not it.fits(_ORDINARY_WORD)
        return (
            pin or last_word or (it.looks_random(5) and not it.fits(r"\d+-[a-z]+$|\w+-[a-z]+ed$"))
        )
    if not it.sign:
        if it.flag:
            prose = it.fits(rf"[a-z]{{1,3}}$|(?=[a-z-]+$)(?!secret$)(?:{_ORDINARY_WORD})")
            return it.quoted or not (it.fits(r"[A-Z_]+$|--") or (prose and not it.in_command))
        if it.quoted and it.name.isupper():  # SQL
            return it.fits(r"\S+$")
        return it.fits(r"(?=\D*+\d)[\w!@#$%^&*-]++$") and it.looks_random(7)
    if it.quoted:
        return not (mentions and b" " in it.value) and it.value[:1] not in b" ,)"
    if it.variable or it.flag:
        return not it.is_code()
    if pin or it.looks_random(4):
        return True
    # A lone word is a value in YAML or a URL, but a variable or a type in code.
    ends = it.next in b"\r\n" or (it.sign == b"=" and it.next in b" &;\"'")
    return ends and it.fits("[a-z-]{4,}$") and not it.fits(r"(?:pass(?:word|wd|phrase)?|value)$")


def _is_short_password(it: _Assignment) -> bool:
    """`pass` is mostly another word: `bypass`, `PASS: test_x`, `first_pass = 2`."""
    if not it.is_named(r"(?:^|[_.-]|ssh|db|pg|admin|root|user)(?:pass|pw)$"):
        return False
    if not it.sign:
        named = it.flag or (it.said and it.name.lower() == b"pw")
        return named and (it.in_command or it.looks_random(6)) and _is_password(it)
    if len(it.name) > len("pass") and it.name.isupper():
        return _is_password(it)
    return it.name != b"PASS" and it.looks_random(6) and (it.quoted or it.name != b"pass")


def _is_secret(it: _Assignment) -> bool:
    may_be_another_kind = it.is_named("token") and not (
        it.variable or it.flag or compiled(_OF_ACCESS).search(it.before)
    )
    if may_be_another_kind and it.fits(_NAME_OF_THING):
        return False
    if not (it.sign or it.flag):
        named = it.said or (b"_" in it.name and (it.name.isupper() or it.is_named(_CERTAIN)))
        return it.looks_random(12 if named else 24) and not it.fits(_CONSTANT)
    # A token may be a parser's or a model's, so under most names it has to look like a secret.
    literal = (it.variable or (it.quoted and it.is_named(_CERTAIN))) and it.fits(r"(?!\d+$)\S{6,}$")
    return it.looks_random(8) or (literal and not it.is_code() and not it.fits(_CONSTANT))


def _is_key(it: _Assignment) -> bool:
    if it.is_named(
        r"(?:api|secret|access|private|signing|encryption|master|account|auth|licen[sc]e"
        r"|subscription|app|client|service|role)[_.-]?key$"
    ):
        return _is_secret(it)
    harmless = r"pub|cache|primary|foreign|sort|partition|idempot|storage|gpg|s3|object"
    jumble = r"(?=.*\d)(?=.*[a-z][A-Z])(?!.*[a-z]{8})[A-Za-z\d]{24,}$"  # no hash, and no words
    labelled = bool(it.sign or it.said) and it.fits(jumble)
    return (it.variable or labelled) and not it.is_named(harmless) and it.looks_random(20)


_Judge = Callable[[_Assignment], bool]
# A clue, the end of a name that has it, the kind, and the judge.
_NAMES: tuple[tuple[str, str, str, _Judge], ...] = (
    ("pass", "pass(?:wor[dt]|wd|phrase|code)", "password", _is_password),
    ("pass", "pass(?![a-z])", "password", _is_short_password),
    ("pwd", "pwd", "password", _is_password),
    ("psk", "psk(?=[=:])", "password", _is_password),
    ("pw", "pw(?![a-z])", "password", _is_short_password),
    ("secret", "secret(?![a-z])", "secret", _is_secret),
    ("token", "token(?![a-z])", "secret", _is_secret),
    ("credential", "credentials?", "secret", _is_secret),
    ("key", "key(?![a-z])", "secret", _is_key),
)
ASSIGNED: list[Rule] = [
    ([clue], partial(_assigned, name, kind, judge)) for clue, name, kind, judge in _NAMES
]
