"""Secrets known by their place: in a URL, a header, a command, a tool's own file or a sentence."""

from collections.abc import Iterator

from troth.capture.redact.assignments import QUOTE, Span, compiled, is_placeholder
from troth.capture.redact.layouts import NAME, apart_from_name

_NEWLINE = r"(?:\s|\\{1,2}[nr])"
_HEADER = rf"(?:{QUOTE})?\]? ?[:=] ?(?:{QUOTE})?"
_BARE = r"""(?:[^\s"'`\\]|\\(?![nrt"'\s]))++"""
_SETTING = rf"""["']?({_BARE})(?=["'`\r\n]|$| -)"""
_LOGIN = rf"\s{{1,20}}login\s{{1,20}}\S{{1,200}}\s{{1,20}}password\s{{1,20}}({_BARE})"
_NO_EXAMPLE = r"(?!user(?:name)?:pass(?:word)?\b)"
# A word that is not ordinary language: letters, then a digit or a symbol inside it.
_ODD = (
    r"""(?![^\s"'`]{0,40}(?:\.[a-z]{2,4}\b|[/_(]))(?=[^\s"'`]{0,40}[a-z])"""
    r"""(?=[^\s"'`]{0,40}(?:\d|[!@#$%^&*]\w))[^\s"'`]{5,60}(?<![.,;:)])"""
)
_PAIR = (
    r"(?: (?:for|to)(?: [\w.@-]{1,30}){1,3}?)?(?: are| is|:) `?[\w.@-]{1,60}`?"
    rf"(?: ?/ ?|:| and )`?(?!1password)({_ODD})"
)

# Words that a sentence about a password is made of, and that a random phrase seldom has.
_GRAMMAR = (
    r"(?:an?|the|and|or|but|not?|is|are|was|be|been|ha[sd]|have|to|of|in|on|at|by|for|from|with|as"
    r"|if|it|its|that|this|you|your|my|our|we|must|should|can|may|will|only|too|via|per|same|see|ask"
    r"|use|min|minimum|max|maximum|char(?:acter)?s|string|optional|none|never|always|user|password"
    r"|every|when|hash|field|\w{2,20}(?<!e)ed|using|\w{2,20}ly)\b"
)
_PHRASE = rf"(?!{_GRAMMAR})[a-z]{{2,20}}(?: (?!{_GRAMMAR})[a-z]{{2,20}}){{2,23}}(?=\.?(?:\r?\n|$))"
_DEFAULT = r"""["']?[\])]? ?(?:\|\||\?\?|\?:|or) ?["'`]([^\s"'`]{4,200})["'`]"""

# A word to look for, the kind, and a pattern over lower-cased text whose group is the secret.
Form = tuple[str, str, str]

_WITH_COLON: tuple[Form, ...] = (
    ("://", "password", rf"""://{_NO_EXAMPLE}[^\s/:@\["'`]{{0,100}}+(?:@[\w.-]{{1,60}})?:"""
     r"""(?!\d{1,5}[/?,])([^\s"'`]{1,200}?)@(?=[\w\[$/][^\s@/"'`]{0,200}+(?!@))"""),
    ("://", "webhook", r"://(?:hooks\.slack\.com/[a-z]{1,12}|discord(?:app)?\.com/api/webhooks)/"
     r"([\w/-]{20,})"),
    ("://", "secret", r"://([a-z0-9]{32,200}+)(?::|:x-oauth-basic)?@"),
    ("@tcp(", "password", r""":([^\s"'`:]{1,200}?)@tcp\("""),
    (":oracle:", "password", r""":oracle:\w{1,8}:\w{1,60}/([^\s"'`@]{1,200})@"""),
    (":aa", "telegram-token", r":(?<=\d{8}:)(aa[\w-]{30,})"),
    # A line of htpasswd or /etc/shadow
    (":$", "password-hash",
     r":(?<=\w:)(\$\$?(?:apr1|[1567y]|2[abxy]|argon2i?d?)\$[\w./+=$,-]{20,})"),
    ("sha}", "password-hash", r":\{s?sha\}([a-z0-9+/]{26,}=*)"),
    ('"auth"', "credentials", r'"auth": ?"(?=[a-z]{0,15}[\d+/=]|[a-z]{16})([a-z0-9+/]{7,}=*)"'),
    ("authident", "credentials", r"""authident: ["']?[\w.@-]{1,80}:([^\s"']{1,200})"""),
    (".docker", "credentials", r"""\.docker(?:configjson|cfg)"?: ?["']?([a-z0-9+/]{16,}=*)"""),
)  # fmt: skip
_WITH_EQUALS: tuple[Form, ...] = (
    ("sig", "secret", r"sig(?<=[?&-]sig)(?:nature)?=([\w%+/=-]{20,})"),
    ("key=", "secret", r"key=(?<=[?&]key=)(?=[a-z]{0,40}\d)([a-z0-9]{24,200}+)(?![\w./%-])"),
    ("auth=", "password",
     rf"""auth=(?:["']?[\w.@-]{{1,80}}:(?![/:])|\(["'][^"'\n]{{1,80}}["'], ?["'])({_BARE})"""),
    ("_auth", "credentials", r"""_auth(?<!\w_auth) ?= ?["']?([a-z0-9+/]{8,}=*)(?![\w.(\[])"""),
    ("={", "password", r";(?:pwd|password)=\{(?=\w{0,60}[\d;!@#$%^&* ])([^{}\n]{1,200})\}"),
)  # fmt: skip
_WITH_PASS: tuple[Form, ...] = (
    ("login ", "password",  # a .netrc file
     rf"(?:machine(?<!\w machine)\s{{1,20}}\S{{1,200}}|default(?<!\w default)){_LOGIN}"),
    ("login ", "password",  # its later entries on one line, which would each take another pass
     rf"password\s{{1,20}}\S++ (?=(?:machine\s{{1,20}}\S{{1,200}}|default){_LOGIN})"),
    ("machine ", "password",
     rf"machine \S{{1,200}}\s{{1,20}}password\s{{1,20}}({_BARE})(?=\s{{1,20}}login )"),
    ("requirepass", "password", rf"requirepass {_SETTING}"),
    ("app password", "password", r"app password(?: is)?:? ((?:[a-z]{4} ){3}[a-z]{4})(?![\w ])"),
    ("chpasswd", "password", r""":([^\s"':]{1,200})["']? ?\| ?(?:sudo )?chpasswd"""),
    ("--password-stdin", "password",
     rf"""echo (?:-n )?["']?({_BARE})["']? ?\|[^\n|]{{1,200}}--password-stdin"""),
    ("pass", "password",
     rf"pass(?:word(?=(?::| =| is)(?: [a-z]{{2,20}}){{4}})|phrase)(?::| =| is) ({_PHRASE})"),
    (" password ", "password",
     r"(?:(?:log|sign)(?:ged|ed)?[ -]?in as|user(?:name)?) \S{1,60} (?:with|and) "
     r"password (?!(?:reset|fields?|auth\w{0,12}|login|are|is)\b)([a-z]{5,60})(?=[.,]?(?:\n|$))"),
    (" password", "password",
     rf"""(?<![^\s"'`])({_ODD})["'`]? (?:as|is|for) (?:the|my|our|your) (?:\w{{1,20}} )?"""
     r"password(?=[.,!]|\s{0,9}$|\n| (?:for|to|on|and|if|when)\b)"),
)  # fmt: skip
_WITH_OPTION: tuple[Form, ...] = (
    ("sudo ", "password",
     rf"""(?:echo|printf) (?:-[ne] )?["']?({_BARE})(?:\\n)?["']? ?\| ?sudo (?:-\w{{1,4}} ){{0,3}}"""
     r"(?:-[a-z]{0,3}s|--stdin)"),
    ("<<<", "password", rf"""sudo -[a-z]{{0,3}}s[^\n<]{{0,200}}<<< ?["']?({_BARE})"""),
    (" -u ", "password", rf""" -u \S{{1,80}} -p ["']?({_ODD})(?![\w/])"""),  # of any program
    (" -u ", "secret", r""" -u ["']?([\w-]{16,200}+):(?![^\s"'])"""),  # a key as the user's name
)  # fmt: skip
_WITH_IN: tuple[Form, ...] = (
    *((word, "password",
       rf"{word} (?:with|as|using) `?[\w.@-]{{1,60}}`?(?: ?/ ?|:)`?({_ODD})")
      for word in ("login", "log in", "sign in", "logged in")),
)  # fmt: skip
_ANYWHERE: tuple[Form, ...] = (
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
    (".login(", "password", rf"""\.login\(["'][^"'\n]{{1,80}}["'], ?["']({_BARE})"""),
    ("authorization", "credentials",
     rf"authorization{_HEADER}(?:(?:bearer|basic|token|bot|apikey|api-key) (?!token\b|auth)"
     r"|(?=[a-z_-]{0,40}\d[\w.~+/=-]{15}))([\w.~+/=|:-]{6,})"),
    ("bearer ", "credentials", r"bearer (?=[a-z._-]{0,40}\d)([\w.~+/=|-]{11,}[\w=])"),
    ("cookie", "cookie",
     rf"""cookie(?:(?:{QUOTE})?: ?| )(?:{QUOTE})?[\w.-]{{1,60}}=(?=[^\s;]{{6}}|\S{{0,5}}; )"""
     r"""([^\s;"'`\\]+(?:; ?[\w.-]{1,60}=[^\s;"'`\\]*)*)"""),
    ("identified ", "password", r"identified (?:with \w{1,40} )?by '([^'\n]{1,200})'"),
    ("cred", "password", f"cred(?:s|entials){_PAIR}"),
    ("login", "password", f"login{_PAIR}"),
    (" pin ", "password",
     r" pin (?:code |number )?(?:(?:for|to)(?: \w{1,30}){1,3} )?is:? (\d{4,8})(?![\w-]|\.\d)"),
    *((word, "secret", rf"{word}:? (?:is )?({_PHRASE})") for word in ("seed phrase", "mnemonic")),
    ("masterauth", "password", rf"masterauth {_SETTING}"),
    ("user ", "password",  # Redis's access lists
     rf"""user (?:(?<=setuser )\S{{1,80}}|\S{{1,80}} on)(?: [^\s>]{{1,80}}){{0,12}}? """
     rf"""["'\\]?>(?![=>/&])({_BARE})"""),
    ("rabbitmqctl", "password", rf"ctl (?:add_user|change_password) \S{{1,80}} {_SETTING}"),
    ("sqlplus", "password", r"sqlplus (?:-\w )?\w{1,60}/((?:(?!@)[^\s\"'`]){1,200})"),
    (" http-basic.", "password", rf"""config http-basic\.\S{{1,80}} \S{{1,80}} ["']?({_BARE})"""),
)  # fmt: skip
_WITH_ENVIRONMENT: tuple[Form, ...] = tuple(  # a default for a variable that is not set
    (word, "secret", rf"env(?:iron)?(?:\.get|\.fetch)?[.\[(][\"']?\w{{0,60}}?{NAME}{_DEFAULT}")
    for word in ("||", "??", "?:", " or ")
)
# Prose seldom has a group's first literal, and so is spared the search for the group's words.
_FORMS = (
    (":", _WITH_COLON),
    ("=", _WITH_EQUALS),
    ("pass", _WITH_PASS),
    (" -", _WITH_OPTION),
    ("env", _WITH_ENVIRONMENT),
    ("in ", _WITH_IN),
    ("", _ANYWHERE),
)

_GAP = r"(?:[ \t]|\\\r?\n){1,40}+"
_WORD = r"""(?:'[^'\n]{0,400}+'|"[^"\n]{0,400}+"|[^\s|;&>'"`]){1,400}+"""
_OWNER = rf"""{_NO_EXAMPLE}[^\s:"']{{0,80}}:"""
_OPENING = r"""(?P<quote>\\?["'])?"""
# One that is gone already, or a variable, is passed over, since another may follow.
_SECRET = (
    r"(?!\[redacted:|\$[{(A-Z])"
    rf"(?P<secret>(?(quote)[^\n]{{1,200}}?(?=(?P=quote))|(?!-){_BARE}))"
)
_END = r" ?(?:$|[\r\n|;&>`])"
_LAST = rf"(?!-){_WORD} (?={_WORD}{_END})"  # the user's name, before the command's last word
_NO_PORT = r"(?!\d{4,5}\b)"
# A word to look for, the program, the option that takes the secret, and what comes before the
# secret in its own argument. Case counts: mysql's `-P` is a port.
_COMMANDS = (
    ("curl", "curl", r"(?:-[a-zA-Z]{0,6}[uU] ?|--(?:proxy-)?user[ =])", _OWNER),
    (" -a ", "http", "-a ", _OWNER),
    ("mysql", r"mysql\w{0,8}", f"-p{_NO_PORT}", ""),
    ("mariadb", r"mariadb[\w-]{0,8}", f"-p{_NO_PORT}", ""),
    ("sshpass", "sshpass(?=(?: -v)? -p)", "-p ?", ""),
    (" login ", r"\b(?:docker|podman|buildah|skopeo|oras|registry|az|oc|cf) login", "-p ", ""),
    ("mongo", "mongo(?:sh|dump|restore|import|export)", "-p ", ""),
    ("-cli", "(?:redis|valkey)-cli", "(?:-a|--pass) ", ""),
    ("sqlcmd", "sqlcmd", "-P ?", ""),
    ("mosquitto_", "mosquitto_[ps]ub", "-P ", ""),
    ("ldap", "ldap[a-z]{3,6}", "-w ", ""),
    ("zip ", r"\b(?:un)?zip", "-P ", ""),
    ("smbclient", "smbclient", "-U ?", r"""[^\s%"']{1,80}%"""),
    ("keytool", "keytool", "-(?:src|dest)?(?:store|key)pass ", ""),
    ("pass:", "openssl", "-pass(?:in|out|word)? ", "pass:"),
    ("htpasswd", r"htpasswd(?=(?: -?\w{1,6}){0,4} -[a-zA-Z]{0,5}b)"
     rf"(?=(?: -\w{{1,6}}(?: \d\d?)?){{1,5}}(?: {_WORD}){{2,3}}{_END})", _LAST, ""),
    ("gh secret set", "gh secret set", "(?:-b|--body)[ =]", ""),
    ("create secret", "create secret", "--from-literal[ =]", r"(?!user(?:name)?=)[\w.-]{1,80}="),
)  # fmt: skip

_PGPASS = (
    r":(?:\d?[56]\d{3}|\*):(?![a-f\d]{1,4}:[a-f\d]{1,4}:)(?:[a-z_*][\w.@-]{0,62}+:){2}"
    r"""((?:[^\s:"'`\\]|\\[:\\]){1,200}+)(?!:)"""
)
# Redis's `AUTH [user] password`. Out of a client, it is told from prose by capitals and by its
# password, which is an odd word or else the last of a line that holds just the command.
_AUTH_END = r"""(?=["']?(?:$|[\r\n`]|\\[rn]| (?i:setname|keys) ))"""
_NO_PROSE = (
    r"(?!(?:is|was|are|has|not|and|for|the|user(?:name)?) |\S{1,81} \w{1,60}(?:ed|ing|ion|s)\b)"
)
_REDIS = (
    r"(?:(?:redis|valkey|:\d{4,5})(?:\[\d\d?\])?> |(?:redis|valkey)-cli (?:\S{1,80} ){0,12}?"
    r"""|\d\] "|(?i:hello) [23] )(?i:auth2?)"? (?:"?[\w.@-]{1,80}"? )?"""
    rf"{_OPENING}{_SECRET}{_AUTH_END}",
    rf"""\bAUTH2? (?:[\w.@-]{{1,80}} )?["']?(?P<secret>(?i:{_ODD}))(?![\w/(])""",
    rf"(?<![^\n`])AUTH (?:default|{_NO_PROSE}[a-z][\w.@-]{{0,80}}) (?P<secret>[a-z]{{6,60}})"
    rf"{_AUTH_END}",
)
_DATA_BLOCK = r'(?m)^( *+)"?(?:string)?data"?: ?\{?\r?\n((?:\1 [^\n]*+\n?)++)'
_DATA_VALUE = r"""(?m)^ ++"?[\w.-]++"?: ++["']?([^\s"'|>][^\r\n"']*+)"""


def placed_secrets(data: bytes, lower: bytes, words: str) -> list[Span]:
    """`lower` is `data` in lower case, and `words` is that as a string."""
    spans = [
        (*found.span(1), kind)
        for literal, forms in _FORMS
        if literal in words
        for word, kind, pattern in forms
        if word in words
        for found in compiled(pattern).finditer(lower)
    ]
    spans += apart_from_name(data, lower, words)
    if " -" in words and compiled(" -[-a-z]").search(lower):
        spans += _in_commands(data, words)
    if "auth" in words and compiled('auth2?"? ').search(lower):
        spans += _in_redis(data)
    if ":" in words:
        spans += _in_pgpass(lower)
        if "kind: secret" in words or '"kind": "secret"' in words:
            spans += _in_kubernetes_secrets(lower)
    return [span for span in spans if not is_placeholder(data[span[0] : span[1]])]


def _in_commands(data: bytes, words: str) -> Iterator[Span]:
    for word, program, lead, owner in _COMMANDS:
        if word in words:
            pattern = rf"{program}(?:{_GAP}{_WORD}){{0,30}}?{_GAP}{lead}{_OPENING}{owner}{_SECRET}"
            for found in compiled(pattern).finditer(data):
                yield *found.span("secret"), "password"


def _in_redis(data: bytes) -> Iterator[Span]:
    for pattern in _REDIS:
        for found in compiled(pattern).finditer(data):
            yield *found.span("secret"), "password"


def _in_pgpass(lower: bytes) -> Iterator[Span]:
    if lower.count(b":") >= 4:
        for found in compiled(_PGPASS).finditer(lower):
            host = lower[max(0, found.start() - 200) : found.start()].split()[-1:]
            # Not `arn:aws:lambda:*:*:function:name`, nor a line of grep's output
            if host and b":" not in host[0] and host[0].find(b"/") < 1:
                yield *found.span(1), "password"


def _in_kubernetes_secrets(lower: bytes) -> Iterator[Span]:
    """Every value in a Secret's data is one, whatever its name."""
    start = 0
    for document in lower.split(b"\n---"):
        end = start + len(document)
        if compiled(r'kind"?: "?secret\b').search(document):
            for block in compiled(_DATA_BLOCK).finditer(lower, start, end):
                for value in compiled(_DATA_VALUE).finditer(lower, *block.span(2)):
                    yield *value.span(1), "secret"
        start = end + len(b"\n---")
