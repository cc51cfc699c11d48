"""Replace secrets with `[redacted:kind]` before text is stored or sent.

The provider prefixes and the placeholder forms follow the rules of gitleaks
(https://github.com/gitleaks/gitleaks, MIT licence, copyright Zachary Rice), with looser lengths.

Every pattern starts with a literal, is compiled only once that literal is seen, and cannot fail
after an unbounded repeat, so the time is linear. The work is on UTF-8 bytes, where lower-casing
moves nothing.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

_Span = tuple[int, int, str]
_MARK = b"[redacted:"

# Kind, prefixes, and what follows one. `#` stands for a letter or digit.
_PROVIDERS = (
    ("1password-token", "ops_eyJ", r"[\w+/=-]{100,}"),
    ("age-key", "AGE-SECRET-KEY-1", "#{50,}"),
    ("alibaba-key", "LTAI", r"#{20}\b"),
    ("anthropic-key", "sk-ant-", r"[\w-]{16,}"),
    ("artifactory-token", "AKCp cmVmd", r"#{59,69}\b"),
    ("atlassian-token", "ATATT3", r"[\w=-]{100,}"),
    ("aws-key", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}\b"),
    ("aws-key", "ABSK bedrock-api-key-", r"[\w+/=]{100,}"),
    ("databricks-token", "dapi", r"[a-f0-9]{32,}(?:-\d)?"),
    ("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", "#{40,}"),
    ("docker-token", "dckr_pat_ dckr_oat_", r"[\w-]{20,}"),
    ("doppler-token", "dp.pt. dp.st. dp.sa.", r"[\w.-]{40,}"),
    ("fly-token", "fo1_ fm2_", r"[\w+/=-]{43,}"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", r"#{20,}\w*"),
    ("github-token", "github_pat_", r"#{20,}\w*"),
    ("gitlab-token", "glpat- gldt- glrt- glptt- glcbt- gloas-", r"[\w-]{20,}(?:\.\w+)*"),
    ("google-key", "AIza GOCSPX- ya29.", r"[\w-]{24,}(?:\.[\w-]+)*"),
    ("grafana-token", "glc_ glsa_", r"#{32,}[\w+/=]*"),
    ("groq-key", "gsk_", "#{40,}"),
    ("heroku-key", "HRKU-", r"[\w-]{36,}"),
    ("huggingface-token", "hf_ api_org_", "#{30,}"),
    ("jwt", "eyJ", r"[\w-]{8,512}+\.[\w-]{8,}(?:\.[\w-]+)*"),
    ("langsmith-key", "lsv2_pt_ lsv2_sk_", r"\w{32,}"),
    ("linear-key", "lin_api_", "#{32,}"),
    ("notion-token", "ntn_ secret_", "#{40,}"),
    ("npm-token", "npm_", "#{30,}"),
    ("openai-key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{16,}"),
    ("perplexity-key", "pplx-", "#{40,}"),
    ("planetscale-token", "pscale_tkn_ pscale_pw_ pscale_oauth_", r"[\w=.-]{32,}"),
    ("postman-key", "PMAK-", r"[\w-]{40,}"),
    ("pulumi-token", "pul-", "[a-f0-9]{40,}"),
    ("pypi-token", "pypi-Ag", r"[\w-]{40,}"),
    ("replicate-token", "r8_", "#{36,}"),
    ("rubygems-token", "rubygems_", "#{48,}"),
    ("sendgrid-key", "SG.", r"[\w-]{16,32}\.[\w-]{16,}"),
    ("sentry-token", "sntrys_ sntryu_", r"[\w+/=]{40,}"),
    ("shopify-token", "shpat_ shpca_ shppa_ shpss_", "#{32,}"),
    ("slack-token", "xoxb- xoxp- xoxa- xoxe- xoxr- xoxs- xoxc- xapp-", r"\d[\w-]{14,}"),
    ("square-token", "sq0atp- sq0csp-", r"[\w-]{22,}"),
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", "#{14,}"),
    ("supabase-key", "sbp_ sb_secret_", r"#{20,}[\w-]*"),
    ("tailscale-key", "tskey-", r"[a-z]{3,8}-[\w-]{20,}"),
    ("twilio-key", "SK", r"[a-f0-9]{32}\b"),
    ("vault-token", "hvs. hvb.", r"[\w-]{24,}"),
    ("xai-key", "xai-", "#{40,}"),
    ("api-key", "sk- sk_", r"(?:#{1,12}-){0,3}#{20,}[\w-]*"),
)
_PREFIXES = [(p.encode(), kind, rest) for kind, names, rest in _PROVIDERS for p in names.split()]

# Every provider token holds twenty of these in a row, and little else does.
_TOKEN_BYTES = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-+"
_SHAPE = bytes(120 if byte in _TOKEN_BYTES else 32 for byte in range(256))
_LONG_RUN = b"x" * 20

_NEWLINE = r"(?:\s|\\{1,2}[nr])"
_QUOTE = r"""\\{0,3}["'`]"""
_VALUE = (
    rf"""(?:{_QUOTE}(?<=(?P<quote>.))(?P<quoted>(?:(?!\\{{0,3}}(?P=quote))[^\n]){{1,200}}+)"""
    r"""(?=\\{0,3}(?P=quote))"""
    # A call or a subscript is code, and `&name=` starts the next parameter.
    rf"""|(?:{_QUOTE})?(?![a-z_][\w.:?]{{0,80}}+[(\[])"""
    r"""(?P<bare>(?:[^\s"'`\\&;,<\xe2-\xe3\xef]|[&;,<](?![\w ]{1,40}=|[\s/"']))++))"""
)
# Only a name that ends in the word is a secret's: `token_limit` and `password_file` are not.
_ASSIGNED = (
    r"(?:[_-]?(?:\d{1,2}|prod(?:uction)?|staging|dev|test|live|old|new|value|base))?"
    rf"(?:(?:{_QUOTE}\]?|\*\*)?(?:: ?(?:str|string)(?= ?=))?"
    r"(?P<sign>[ \t]{0,20}(?::=|=>|=(?!=)|:(?![:=])(?:\*\*(?= ))?)[ \t]{0,20})"
    r"|(?P<said>(?: (?:for|of|to|on)(?: [\w.@-]{1,30}){1,3}?)? (?:is|was|to)(?: now| still)?:? )"
    r"|(?P<element>>(?=[^<\s]{1,200}</))|(?P<space> (?!-)))" + _VALUE
)

_PLACEHOLDER = (
    r"\$[{(]|\$[a-z_]+\b|\$[A-Z_][A-Z_\d]*\b|\$\d$|[<\[]|\{[{\w}]|#\{|%[(\w]\w*[%)]|%s$|[(|>{]$"
    r"|[xX*.#_-]+$|~?/[a-z.][\w.-]*(?:/|$)|/Users/|\.\.?/|[A-Z]:|(?:op|vault|https?)://|.{0,20}\.\.\.$"
    r"|(?i:your|redacted|(?:none|null|nil|true|false|undefined|required|optional|empty|yes|no|on|off"
    r"|str|string|bytes|text|any|bool|boolean|int|number|secretstr|hidden|unset|set|rotated|expired"
    r"|hashed|encrypted|enabled|disabled|invalid|incorrect|missing|vault|keychain|1password|await"
    r"|bcrypt|argon2\w*|sha-?\d+|base64\S*|utf-?8|oauth2?|include|omit|same-origin|write|read)$)"
)
_CODE = r"[&*!:@]?[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$|[A-Za-z]+<|\(|[A-Z]+(?:_[A-Z\d]+)+$"


def redact(text: str) -> str:
    """The text with each secret replaced. Redacting the result changes nothing."""
    data = text.encode("utf-8", "surrogatepass")
    spans = [*_provider_tokens(data), *_secrets_by_context(data)]
    if not spans:
        return text
    pieces = []
    position = 0
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if start >= position:
            pieces += [data[position:start], _MARK, kind.encode(), b"]"]
        position = max(position, end)
    return b"".join([*pieces, data[position:]]).decode("utf-8", "surrogatepass")


@cache
def _compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


def _provider_tokens(data: bytes) -> Iterator[_Span]:
    shape = data.translate(_SHAPE) + b" "
    runs = []
    end = 0
    while (start := shape.find(_LONG_RUN, end)) >= 0:
        end = shape.find(b" ", start)
        runs.append(data[start:end])
    if not (candidates := b" ".join(runs)):
        return
    for prefix, kind, rest in _PREFIXES:
        if candidates.find(prefix) >= 0:
            head = re.escape(prefix.decode())
            boundary = rf"(?:(?<!#{head})|(?<=\\[nrt]{head})|(?<=%..{head}))"
            pattern = (head + boundary + rest).replace("#", "[A-Za-z0-9]")
            for found in _compiled(pattern).finditer(data):
                yield *found.span(), kind


def _secrets_by_context(data: bytes) -> Iterator[_Span]:
    lower = data.lower()
    for word, kind, pattern in _CONTEXTS:
        if lower.find(word) >= 0:
            for found in _compiled(pattern).finditer(lower):
                if not _is_placeholder(data[found.start(1) : found.end(1)]):
                    yield *found.span(1), kind
    for word, name, judge in _NAMES:
        if lower.find(word) >= 0:
            yield from _assignments(data, lower, name, judge)


def _is_placeholder(value: bytes) -> bool:
    return not value or _compiled(_PLACEHOLDER).match(value) is not None


def _assignments(
    data: bytes, lower: bytes, name: str, judge: "Callable[[_Assignment], str | None]"
) -> Iterator[_Span]:
    position = 0
    while named := _compiled(name).search(lower, position):
        position = named.end()
        if not (found := _compiled(_ASSIGNED).match(lower, position)):
            continue
        assignment = _Assignment(data, named.start(), found)
        if not _is_placeholder(assignment.value) and (kind := judge(assignment)):
            yield assignment.start, assignment.start + len(assignment.value), kind
            position = found.end()
        elif len(assignment.value) > 200:
            position = found.end()  # looking inside it again would take quadratic time


class _Assignment:
    """A name that may be a secret's, and the value that follows it."""

    def __init__(self, data: bytes, at: int, found: re.Match[bytes]) -> None:
        before = data[max(0, at - 40) : found.start()]
        self.name = before[len(before.rstrip(_TOKEN_BYTES)) :]
        self.quoted = found["quoted"] is not None
        self.start, end = found.span("quoted" if self.quoted else "bare")
        self.value = data[self.start : end]
        if not self.quoted:
            self.value = self.value.rstrip(b".,;:)]}*?")
        end = self.start + len(self.value)
        self.next = data[end : end + 2]
        self.sign = found["sign"] or found["element"] or b""
        self.said = found["said"] is not None
        self.flag = self.name.startswith(b"--")
        self.variable = self.name.isupper() and self.sign == b"="

    def is_code(self) -> bool:
        return not self.quoted and _compiled(_CODE).match(self.value) is not None

    def looks_random(self, length: int) -> bool:
        """Long enough, and neither words nor a number."""
        wordy = r"[-+]?[\d.,_]+[a-zA-Z]{0,2}$|(?:[A-Z]?[a-z]++|[A-Z]++|[_./:'-]|[\x80-\xff])*+$"
        return (
            len(self.value) >= length
            and b" " not in self.value
            and not self.is_code()
            and not _compiled(wordy).match(self.value)
        )


def _password(it: _Assignment) -> str | None:
    pin = it.value.isdigit() and len(it.value) >= 4
    mentions = _compiled(r"(?i)pass|pw|secret").search(it.value) is not None
    if it.said:
        measure = _compiled(r"\d+-[a-z]+$").match(it.value)
        secret = it.quoted or pin or (it.looks_random(5) and not measure)
    elif not it.sign:
        secret = (it.flag and (it.quoted or not it.value.isupper())) or (
            it.looks_random(7) and _compiled(r"(?=.*\d)[\w!@#$%^&*-]+$").match(it.value) is not None
        )
    elif it.quoted:
        secret = not (mentions and b" " in it.value) and it.value[:1] not in b" ,)"
    elif it.variable or it.flag:
        secret = not it.is_code() or it.value.isupper()
    elif pin or it.looks_random(4):
        secret = True
    else:
        # A lone word is a value in YAML or a URL, but a variable or a type in code.
        ends = it.next[:1] in b"\r\n" or (it.sign == b"=" and it.next[:1] in b" &;\"'")
        secret = ends and not mentions and _compiled(r"[a-z-]{4,}$").match(it.value) is not None
    return "password" if secret else None


def _short_password(it: _Assignment) -> str | None:
    """`pass` is mostly another word: `bypass`, `PASS: test_x`, `first_pass = 2`."""
    name = it.name.lower()
    if name.endswith((b"_pass", b"-pass", b".pass", b"_pw")) and it.sign:
        return _password(it) if it.name.isupper() or it.looks_random(6) else None
    return "password" if name == b"pass" and it.sign and it.quoted and it.looks_random(6) else None


def _secret(it: _Assignment) -> str | None:
    if it.sign or it.flag:
        literal = it.variable or (it.quoted and b" " not in it.value and it.name.isupper())
        secret = it.looks_random(8) or (
            literal and len(it.value) >= 6 and not it.is_code() and not it.value.isdigit()
        )
    else:
        secret = it.looks_random(12 if it.said else 24)
    return "secret" if secret or (it.sign and it.looks_random(6) and it.quoted) else None


def _key(it: _Assignment) -> str | None:
    name = it.name.lower()
    if _compiled(r"(?:api|secret|access|private|signing|encryption|master|account|auth|licen[sc]e"
                 r"|subscription|app|client|service|role)[_.-]?key$").search(name):  # fmt: skip
        return _secret(it)
    harmless = _compiled(r"pub|cache|primary|foreign|sort|partition|idempot|storage|gpg|s3|object")
    if (it.variable and not harmless.search(name)) or (it.said and name == b"key"):
        return "secret" if it.looks_random(20) else None
    return None


_NAMES: tuple[tuple[bytes, str, Callable[[_Assignment], str | None]], ...] = (
    (b"pass", "pass(?:word|wd|phrase|code)", _password),
    (b"pass", "pass(?![a-z])", _short_password),
    (b"pw", "pwd", _password),
    (b"pw", "pw(?<=_pw)(?![a-z])", _short_password),
    (b"secret", "secret(?![a-z])", _secret),
    (b"token", "token(?![a-z])", _secret),
    (b"credential", "credentials?", _secret),
    (b"key", "key(?![a-z])", _key),
)

_HEADER = rf"(?:{_QUOTE})?\]? ?[:=] ?(?:{_QUOTE})?"
_COMMAND = r"\b[^\n|;&]{0,200}? "
_ARGUMENT = r"""([^\s"'`\\]+)"""
# A word to look for, the kind, and a pattern over lower-cased text whose group is the secret.
_CONTEXTS = (
    (
        b"-----begin",
        "private-key",
        r"(-----begin[ a-z0-9]{0,30} private key(?: block)?-----"
        # Listed files number their lines, and a key that was cut short has no last line.
        r"(?:(?:(?!-----)[\s\S]){40,16000}+-----end[ a-z0-9]{0,50}-----"
        rf"|(?:{_NEWLINE}{{1,40}}+(?:\d{{1,6}}(?:\t|\xe2\x86\x92))?"
        r"(?:[a-z0-9+/=]{16,}|(?:proc-type|dek-info): \S+))++"
        rf"(?:{_NEWLINE}{{1,40}}+(?:[a-z0-9+/=]{{1,15}}{_NEWLINE}{{1,40}}+)?"
        r"-----end[ a-z0-9]{0,50}-----)?))",
    ),
    (b"://", "password", r"""://[^\s/:@\["'`]{0,100}+(?:@[\w.-]{1,60})?:(?!\d{1,5}[/?,])"""
     r"""([^\s"'`]{1,200}?)@(?=[\w\[$][^\s@/"'`]{0,200}+(?!@))"""),
    (b"://", "webhook", r"://(?:hooks\.slack\.com/[a-z]{1,12}|discord(?:app)?\.com/api/webhooks)/"
     r"([\w/-]{20,})"),
    (b"://", "secret", r"://([a-z0-9]{32,200}+)@"),
    (b"sig", "secret", r"sig(?<=[?&-]sig)(?:nature)?=([\w%+/=-]{20,})"),
    (b"authorization", "credentials",
     rf"authorization{_HEADER}(?:(?:bearer|basic|token|bot|apikey|api-key) (?!token\b|auth)"
     r"|(?=[a-z_-]{0,40}\d[\w.~+/=-]{15}))([\w.~+/=|:-]{6,})"),
    (b"bearer ", "credentials", r"bearer (?=[a-z._-]{0,40}\d)([\w.~+/=|-]{11,}[\w=])"),
    (b'"auth"', "credentials", r'"auth": ?"([a-z0-9+/]{16,}=*)'),
    (b"cookie", "cookie",
     rf"""cookie(?:(?:{_QUOTE})?: ?| )(?:{_QUOTE})?[\w.-]{{1,60}}=(?=[^\s;]{{6}}|\S{{0,5}}; )"""
     r"""([^\s;"'`\\]+(?:; ?[\w.-]{1,60}=[^\s;"'`\\]*)*)"""),
    (b"curl", "password", rf"""curl{_COMMAND}(?:-u ?|--user[ =])["']?[^\s:]{{1,80}}:{_ARGUMENT}"""),
    (b"mysql", "password", rf"""mysql(?:dump|admin)?{_COMMAND}-p["']?(?!\d{{4,5}}\b){_ARGUMENT}"""),
    (b"sshpass", "password", rf"""sshpass -p ?["']?{_ARGUMENT}"""),
    (b"docker login", "password", rf"""docker login{_COMMAND}-p ["']?{_ARGUMENT}"""),
    (b"redis-cli", "password", rf"""redis-cli{_COMMAND}-a ["']?{_ARGUMENT}"""),
    (b"identified by", "password", r"identified by '([^'\n]{1,200})'"),
)  # fmt: skip
