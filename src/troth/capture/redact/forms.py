"""Secrets known by their place: in a URL, a header, a command, a tool's own file or a sentence."""

from collections.abc import Iterator
from functools import partial

from troth.capture.redact.assignments import QUOTE
from troth.capture.redact.layouts import APART, NAME
from troth.capture.redact.screen import Rule, Span, Text, compiled, matches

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
_BRACED = r"(?=\w{0,60}[\d;!@#$%^&* ])([^{}\n]{1,200})\}"
_DEFAULT = r"""["']?[\])]? ?(?:\|\||\?\?|\?:|or) ?["'`]([^\s"'`]{4,200})["'`]"""

# A clue, the kind, and a pattern over lower-cased text whose group is the secret.
_FORMS = (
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
    *((clue, "secret", rf"{clue}(?<=[?&-]{clue})([\w%+/=-]{{20,}})")
      for clue in ("sig=", "signature=")),
    ("key=", "secret", r"key=(?<=[?&]key=)(?=[a-z]{0,40}\d)([a-z0-9]{24,200}+)(?![\w./%-])"),
    ("auth=", "password",
     rf"""auth=(?:["']?[\w.@-]{{1,80}}:(?![/:])|\(["'][^"'\n]{{1,80}}["'], ?["'])({_BARE})"""),
    ("_auth", "credentials", r"""_auth(?<!\w_auth) ?= ?["']?([a-z0-9+/]{8,}=*)(?![\w.(\[])"""),
    *((f";{name}={{", "password", rf";{name}=\{{{_BRACED}") for name in ("pwd", "password")),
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
    ("sudo ", "password",
     rf"""(?:echo|printf) (?:-[ne] )?["']?({_BARE})(?:\\n)?["']? ?\| ?sudo (?:-\w{{1,4}} ){{0,3}}"""
     r"(?:-[a-z]{0,3}s|--stdin)"),
    ("sudo -", "password", rf"""sudo -[a-z]{{0,3}}s[^\n<]{{0,200}}<<< ?["']?({_BARE})"""),
    (" -u ", "password", rf""" -u \S{{1,80}} -p ["']?({_ODD})(?![\w/])"""),  # of any program
    (" -u ", "secret", r""" -u ["']?([\w-]{16,200}+):(?![^\s"'])"""),  # a key as the user's name
    # A default for a variable that is not set
    *((clue, "secret",
       rf"""env(?:iron)?(?:\.get|\.fetch)?[.\[(]["']?\w{{0,60}}?{NAME}{_DEFAULT}""")
      for clue in ("env.", "env[", "env(", "environ")),
    *((word, "password",
       rf"{word} (?:with|as|using) `?[\w.@-]{{1,60}}`?(?: ?/ ?|:)`?({_ODD})")
      for word in ("login", "log in", "sign in", "logged in")),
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
# A clue, the program, the option that takes the secret, and what comes before the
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
    (["> auth", "-cli ", '] "auth', "hello 2 auth", "hello 3 auth"],
     r"(?:(?:redis|valkey|:\d{4,5})(?:\[\d\d?\])?> |(?:redis|valkey)-cli (?:\S{1,80} ){0,12}?"
     r"""|\d\] "|(?i:hello) [23] )(?i:auth2?)"? (?:"?[\w.@-]{1,80}"? )?"""
     rf"{_OPENING}{_SECRET}{_AUTH_END}"),
    (["auth ", "auth2 "],
     rf"""AUTH(?<!\wAUTH)2? (?:[\w.@-]{{1,80}} )?["']?(?P<secret>(?i:{_ODD}))(?![\w/(])"""),
    (["auth "],
     rf"AUTH(?<![^\n`]AUTH) (?:default|{_NO_PROSE}[a-z][\w.@-]{{0,80}}) "
     rf"(?P<secret>[a-z]{{6,60}}){_AUTH_END}"),
)  # fmt: skip
_DATA_BLOCK = r'(?m)^( *+)"?(?:string)?data"?: ?\{?\r?\n((?:\1 [^\n]*+\n?)++)'
_DATA_VALUE = r"""(?m)^ ++"?[\w.-]++"?: ++["']?([^\s"'|>][^\r\n"']*+)"""


def _in_command(program: str, option: str, owner: str) -> str:
    return rf"{program}(?:{_GAP}{_WORD}){{0,30}}?{_GAP}{option}{_OPENING}{owner}{_SECRET}"


def _in_its_case(needed: str, pattern: str, text: Text) -> Iterator[Span]:
    """`pattern` is over the text as written, and is tried if in lower case that has `needed`."""
    if compiled(needed).search(text.lower):
        for found in compiled(pattern).finditer(text.data):
            yield *found.span("secret"), "password"


def _in_pgpass(text: Text) -> Iterator[Span]:
    if (lower := text.lower).count(b":") >= 4:
        for found in compiled(_PGPASS).finditer(lower):
            host = lower[max(0, found.start() - 200) : found.start()].split()[-1:]
            # Not `arn:aws:lambda:*:*:function:name`, nor a line of grep's output
            if host and b":" not in host[0] and host[0].find(b"/") < 1:
                yield *found.span(1), "password"


def _in_kubernetes_secrets(text: Text) -> Iterator[Span]:
    """Every value in a Secret's data is one, whatever its name."""
    lower, start = text.lower, 0
    for document in lower.split(b"\n---"):
        end = start + len(document)
        if compiled(r'kind"?: "?secret\b').search(document):
            for block in compiled(_DATA_BLOCK).finditer(lower, start, end):
                for value in compiled(_DATA_VALUE).finditer(lower, *block.span(2)):
                    yield *value.span(1), "secret"
        start = end + len(b"\n---")


PLACED: list[Rule] = [
    *(([clue], matches(pattern, kind)) for clue, kind, pattern in _FORMS),
    *APART,
    *(([clue], partial(_in_its_case, " -[-a-z]", _in_command(*rest))) for clue, *rest in _COMMANDS),
    *((clues, partial(_in_its_case, 'auth2?"? ', pattern)) for clues, pattern in _REDIS),
    ([":"], _in_pgpass),
    (["kind: secret", '"kind": "secret"'], _in_kubernetes_secrets),
]
