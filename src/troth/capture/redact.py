"""Replace secrets with `[redacted:kind]` before text is stored or sent.

The provider prefixes and the placeholder forms follow the rules of gitleaks
(https://github.com/gitleaks/gitleaks, MIT licence, copyright Zachary Rice), with looser lengths.

Every pattern starts with a literal, is compiled only once that literal is seen, and cannot fail
after an unbounded repeat, so the time is linear. The work is on UTF-8 bytes, where lower-casing
moves nothing.
"""

import re
from collections.abc import Iterator

from troth.capture.assignments import QUOTE, Span, assigned_secrets, compiled, is_placeholder

_MARK = b"[redacted:"
_LONGEST_MARK = 40

# Kind, prefixes, and what follows one. `#` stands for a letter or digit.
_PROVIDERS = (
    ("1password-token", "ops_eyJ", r"[\w+/=-]{100,}"),
    ("1password-key", "A3-", r"[A-Z0-9]{6}-[A-Z0-9-]{29,30}\b"),
    ("adobe-secret", "p8e-", r"[\w-]{32,}"),
    ("age-key", "AGE-SECRET-KEY-1", "#{50,}"),
    ("alibaba-key", "LTAI", r"#{20}\b"),
    ("anthropic-key", "sk-ant-", r"[\w-]{16,}"),
    ("artifactory-token", "AKCp cmVmd", r"#{59,69}\b"),
    ("atlassian-token", "ATATT3", r"[\w=-]{100,}"),
    ("aws-key", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}\b"),
    ("aws-key", "ABSK bedrock-api-key-", r"[\w+/=]{100,}"),
    ("brevo-key", "xkeysib-", r"[\w-]{64,}"),
    ("cloudflare-key", "v1.0-", r"[a-f0-9]{24}-[a-f0-9]{146}"),
    ("databricks-token", "dapi", r"[a-f0-9]{32,}(?:-\d)?"),
    ("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", "#{40,}"),
    ("docker-token", "dckr_pat_ dckr_oat_", r"[\w-]{20,}"),
    ("doppler-token", "dp.pt. dp.st. dp.sa.", r"[\w.-]{40,}"),
    ("dynatrace-token", "dt0c01.", r"#{24}\.#{64}"),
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
    ("new-relic-key", "NRAK- NRII-", r"[\w-]{27,}"),
    ("notion-token", "ntn_ secret_", "#{40,}"),
    ("npm-token", "npm_", "#{30,}"),
    ("openai-key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{16,}"),
    ("perplexity-key", "pplx-", "#{40,}"),
    ("planetscale-token", "pscale_tkn_ pscale_pw_ pscale_oauth_", r"[\w=.-]{32,}"),
    ("postman-key", "PMAK-", r"[\w-]{40,}"),
    # A PEM file in base64, as Kubernetes keeps one: RSA, PKCS #8, EC and OpenSSH.
    ("private-key", "LS0tLS1CRUdJTiB", r"(?:SU0EgUFJJ|QUklW|FQyBQUklW|PUEVOU1NI)[\w+/=]*"),
    ("pulumi-token", "pul-", "[a-f0-9]{40,}"),
    ("pypi-token", "pypi-Ag", r"[\w-]{40,}"),
    ("replicate-token", "r8_", "#{36,}"),
    ("rubygems-token", "rubygems_", "#{48,}"),
    ("sendgrid-key", "SG.", r"[\w-]{16,32}\.[\w-]{16,}"),
    ("sentry-token", "sntrys_ sntryu_", r"[\w+/=]{40,}"),
    ("shopify-token", "shpat_ shpca_ shppa_ shpss_", "#{32,}"),
    ("slack-token", "xoxb- xoxp- xoxa- xoxe- xoxr- xoxs- xoxc- xapp-", r"\d[\w-]{14,}"),
    ("sourcegraph-token", "sgp_", r"\w{40,}"),
    ("square-token", "sq0atp- sq0csp-", r"[\w-]{22,}"),
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", "#{14,}"),
    ("supabase-key", "sbp_ sb_secret_", r"#{20,}[\w-]*"),
    ("tailscale-key", "tskey-", r"[a-z]{3,8}-[\w-]{20,}"),
    ("twilio-key", "SK", r"[a-f0-9]{32}\b"),
    ("vault-token", "hvs. hvb.", r"[\w-]{24,}"),
    ("xai-key", "xai-", "#{40,}"),
    ("api-key", "sk- sk_", r"(?:#{1,12}-){0,3}#{20,}[\w-]*"),
)
_PREFIXES = [(p, kind, rest) for kind, names, rest in _PROVIDERS for p in names.split()]

# Every provider token holds twenty of these in a row, and little else does.
_TOKEN_BYTES = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-+"
_SHAPE = bytes(120 if byte in _TOKEN_BYTES else 32 for byte in range(256))
_LONG_RUN = b"x" * 20

_NEWLINE = r"(?:\s|\\{1,2}[nr])"
_HEADER = rf"(?:{QUOTE})?\]? ?[:=] ?(?:{QUOTE})?"
_COMMAND = r"\b[^\n|;&]{0,200}? "
_ARGUMENT = r"""([^\s"'`\\]+)"""
# A word to look for, the kind, and a pattern over lower-cased text whose group is the secret.
_CONTEXTS = (
    (
        "-----begin",
        "private-key",
        r"(-----begin[ a-z0-9]{0,30} private key(?: block)?-----"
        # Listed files number their lines, and a key that was cut short has no last line.
        r"(?:(?:(?!-----)[\s\S]){40,16000}+-----end[ a-z0-9]{0,50}-----"
        rf"|(?:{_NEWLINE}{{1,40}}+(?:\d{{1,6}}(?:\t|\xe2\x86\x92))?"
        r"(?:[a-z0-9+/=]{16,}|(?:proc-type|dek-info): \S+))++"
        rf"(?:{_NEWLINE}{{1,40}}+(?:[a-z0-9+/=]{{1,15}}{_NEWLINE}{{1,40}}+)?"
        r"-----end[ a-z0-9]{0,50}-----)?))",
    ),
    ("://", "password", r"""://[^\s/:@\["'`]{0,100}+(?:@[\w.-]{1,60})?:(?!\d{1,5}[/?,])"""
     r"""([^\s"'`]{1,200}?)@(?=[\w\[$][^\s@/"'`]{0,200}+(?!@))"""),
    ("://", "webhook", r"://(?:hooks\.slack\.com/[a-z]{1,12}|discord(?:app)?\.com/api/webhooks)/"
     r"([\w/-]{20,})"),
    ("://", "secret", r"://([a-z0-9]{32,200}+)@"),
    ("sig", "secret", r"sig(?<=[?&-]sig)(?:nature)?=([\w%+/=-]{20,})"),
    ("key=", "secret", r"key=(?<=[?&]key=)(?=[a-z]{0,40}\d)([a-z0-9]{24,200}+)(?![\w./%-])"),
    (":aa", "telegram-token", r":(?<=\d{8}:)(aa[\w-]{30,})"),
    ("auth=", "password",
     rf"""auth=(?:["']?[\w.@-]{{1,80}}:(?![/:])|\(["'][^"'\n]{{1,80}}["'], ?["']){_ARGUMENT}"""),
    (".login(", "password", rf"""\.login\(["'][^"'\n]{{1,80}}["'], ?["']{_ARGUMENT}"""),
    ("authorization", "credentials",
     rf"authorization{_HEADER}(?:(?:bearer|basic|token|bot|apikey|api-key) (?!token\b|auth)"
     r"|(?=[a-z_-]{0,40}\d[\w.~+/=-]{15}))([\w.~+/=|:-]{6,})"),
    ("bearer ", "credentials", r"bearer (?=[a-z._-]{0,40}\d)([\w.~+/=|-]{11,}[\w=])"),
    ('"auth"', "credentials", r'"auth": ?"([a-z0-9+/]{16,}=*)'),
    ("cookie", "cookie",
     rf"""cookie(?:(?:{QUOTE})?: ?| )(?:{QUOTE})?[\w.-]{{1,60}}=(?=[^\s;]{{6}}|\S{{0,5}}; )"""
     r"""([^\s;"'`\\]+(?:; ?[\w.-]{1,60}=[^\s;"'`\\]*)*)"""),
    ("curl", "password", rf"""curl{_COMMAND}(?:-u ?|--user[ =])["']?[^\s:]{{1,80}}:{_ARGUMENT}"""),
    ("mysql", "password", rf"""mysql(?:dump|admin)?{_COMMAND}-p["']?(?!\d{{4,5}}\b){_ARGUMENT}"""),
    ("sshpass", "password", rf"""sshpass -p ?["']?{_ARGUMENT}"""),
    (" login ", "password",
     rf"""\b(?:docker|podman|registry|az|oc|cf) login{_COMMAND}-p ["']?(?!-){_ARGUMENT}"""),
    ("mongo", "password", rf"""mongo(?:sh|dump|restore){_COMMAND}-p ["']?(?!-){_ARGUMENT}"""),
    (" pass:", "password", rf"""-pass(?:in|out|word)? pass:["']?{_ARGUMENT}"""),
    ("gh secret", "secret", rf"""gh secret set{_COMMAND}(?:-b|--body)[ =]["']?{_ARGUMENT}"""),
    ("redis-cli", "password", rf"""redis-cli{_COMMAND}-a ["']?{_ARGUMENT}"""),
    ("- name: ", "secret",
     rf"""- name: \w{{0,60}}?(?:password|secret|token|api_key)\s{{1,60}}value: ["']?{_ARGUMENT}"""),
    ("identified by", "password", r"identified by '([^'\n]{1,200})'"),
)  # fmt: skip


def redact(text: str) -> str:
    """The text with each secret replaced. Redacting the result changes nothing."""
    data = original = text.encode("utf-8", "surrogatepass")
    # A replacement can change how its neighbours read, so look again until nothing is left.
    while spans := [
        span
        for span in (*_provider_tokens(data), *_secrets_by_context(data))
        if not _touches_a_mark(data, span[0], span[1])
    ]:
        data = _replaced(data, spans)
    return text if data is original else data.decode("utf-8", "surrogatepass")


def _touches_a_mark(data: bytes, start: int, end: int) -> bool:
    at = data.rfind(_MARK, max(0, start - _LONGEST_MARK), end + len(_MARK) - 1)
    return at >= 0 and data.find(b"]", at, at + _LONGEST_MARK) >= start


def _replaced(data: bytes, spans: list[Span]) -> bytes:
    pieces = []
    position = 0
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if start >= position:
            pieces += [data[position:start], _MARK, kind.encode(), b"]"]
        position = max(position, end)
    return b"".join([*pieces, data[position:]])


def _provider_tokens(data: bytes) -> Iterator[Span]:
    shape = data.translate(_SHAPE) + b" "
    runs = []
    end = 0
    while (start := shape.find(_LONG_RUN, end)) >= 0:
        end = shape.find(b" ", start)
        runs.append(data[start:end])
    if not (candidates := b" ".join(runs).decode()):
        return
    for prefix, kind, rest in _PREFIXES:
        if prefix in candidates:
            head = re.escape(prefix)
            boundary = rf"(?:(?<!#{head})|(?<=\\[nrt]{head})|(?<=%..{head}))"
            pattern = (head + boundary + rest).replace("#", "[A-Za-z0-9]")
            for found in compiled(pattern).finditer(data):
                yield *found.span(), kind


def _secrets_by_context(data: bytes) -> Iterator[Span]:
    lower = data.lower()
    words = lower.decode("latin-1")  # `in` costs a fraction on a str of what it does on bytes
    for word, kind, pattern in _CONTEXTS:
        if word in words:
            for found in compiled(pattern).finditer(lower):
                if not is_placeholder(data[found.start(1) : found.end(1)]):
                    yield *found.span(1), kind
    yield from assigned_secrets(data, lower, words)
