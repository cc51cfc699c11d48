import re
import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from troth.capture.redact import redact

# Made-up values, joined at run time so that no scanner takes this file for a leak.
BODY = "a1B2c3D4e5F6g7H8i9J0" * 6
HEX = "0123456789abcdef" * 4
JWT = "eyJ" + "hbGciOiJIUzI1NiJ9." + "eyJ" + "zdWIiOiIxMjM0In0." + BODY[:43]
TOKENS = {
    "github-token": "ghp_" + BODY[:36],
    "gitlab-token": "glpat-" + BODY[:20],
    "anthropic-key": "sk-ant-" + "api03-" + BODY[:95],
    "openai-key": "sk-proj-" + BODY[:74],
    "api-key": "sk-" + BODY[:48],
    "aws-key": "AKIA" + "Q7RT2WXY4ZAB6CDE",
    "google-key": "AIza" + BODY[:35],
    "slack-token": "xoxb-" + "1234567890-1234567890-" + BODY[:24],
    "stripe-key": "sk_live_" + BODY[:24],
    "npm-token": "npm_" + BODY[:36],
    "pypi-token": "pypi-" + "AgEI" + BODY[:80],
    "huggingface-token": "hf_" + BODY[:34],
    "sendgrid-key": "SG." + BODY[:22] + "." + BODY[:43],
    "vault-token": "hvs." + BODY[:90],
    "jwt": JWT,
}
KEY_LINES = [BODY[:64], BODY[3:67], "Qk9w=="]
KEY_START, KEY_END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))

# The secret is between « and ».
SECRETS = [
    'variable "db_password" {\n  type    = string\n  default = "«Bb9kQ2mPv7Lw»"\n}',
    "const s = process.env.JWT_SECRET || '«Cc9kQ2mPv7Lw»'",
    'const s = process.env["API_KEY"] ?? "«Cc9kQ2mPv7Lw»";',
    'key = os.environ.get("SECRET_KEY") or "«Cc9kQ2mPv7Lw»"',
    'key = os.getenv("SECRET_KEY", "«Cc9kQ2mPv7Lw»")',
    "PW: ${DB_PASSWORD:«-Cc9kQ2mPv7Lw»}",
    "login with admin / «Dd9kQ2mPv7Lw»",
    "Sign in as ana@example.com / «Dd9kQ2mPv7Lw».",
    "| Password | «Ee9kQ2mPv7Lw» |",
    "| User | ana |\n| **API key** | `«Ee9kQ2mPv7Lw»` |\n| Host | db-01.local |",
    "|User|Password|Host|\n|---|---|---|\n| ana | «Ee9kQ2mPv7Lw» | db-01a |\n|bo|«x7!kq9z»|b|",
    "Name,Secret access key\r\nana2000,«wJal/K7MDENG/bPxRfiCYzq8Lm2Nv4K»\r\n",
    '"user","password","url"\n"ana","«Ee9kQ2mPv7Lw»","x"',
    "user\tpassword\nana\t«Ee9kQ2mPv7Lw»",
    "echo «Ff9kQ2mPv7Lw» | sudo -S apt update",
    "sudo -S apt update <<< '«Ff9kQ2mPv7Lw»'",
    "password: «correct horse battery staple»",
    "The passphrase is «purple monkey dishwasher».",
    "password: |\n  «Gg9kQ2mPv7Lw»\nuser: ana",
    '{\n  "name": "DB_PASSWORD",\n  "value": "«marmalade»"\n}',
    "- value: «marmalade»\n  name: DB_PASSWORD",
    "<key>APIKey</key>\n<string>«Gg9kQ2mPv7Lw»</string>",
    "The access token is «blue-falcon-2931»",
    "DB_PASSWORD=«fake-pw-7731»",
    "export PGPASSWORD=«postgres» && psql",
    "DB_PASSWORD=«my.pass1»\r\nPORT=1",
    "DB_PASSWORD=«Xk9(a$2#[q»",
    "DB_PASSWORD_PROD='«two words»'",
    "SMTP_PASS=«letmein»",
    "password: «hunter»\nuser: ana",
    "  POSTGRES_PASSWORD: «mysecretpassword»",
    "password = «s3cr3t!»",
    '{"password": "«it\'s mine»", "user": "ana"}',
    r"{\"password\": \"«hunter»\"}",
    "{'client_secret': '«supersecret»'}",
    'password: str = "«hunter»"',
    'config["password"] = "«hunter»"',
    "**Password:** «Tr0ub4dor&3»",
    "<password>«hunter2»</password>",
    "password：«hunter2»。",
    "PASSWORD=«пароль»",
    "Server=db;User Id=sa;Password=«hunter»;Database=shop",
    "tool --password «hunter» --verbose",
    "tool --password=«hunter» --verbose",
    "tool --api-key «9f8e7d6c5b4a»",
    "The password is «hunter2».",
    "my password is «swordfish»",
    "The password for the staging database is «Xy7!kq9», keep it safe",
    'I changed the password to "«open sesame»"',
    "the API key is «9f8e7d6c5b4a3f2e»",
    "API key: «9f8e7d6c5b4a3f2e»",
    "machine example.com login ana password «hunter22»",
    "aws_secret_access_key = «wJalr/K7MDENG+bPxRfiCY0Q»",
    "SECRET_KEY_BASE=«" + HEX + "»",
    "JWT_SECRET=«changeme»",
    "api_key: «aBcDeFgHiJkLmNoP»",
    "MAILER_KEY=«" + HEX[:32] + "»",
    "X-Api-Key: «123e4567-e89b-12d3-a456-426614174000»",
    "//registry.example.com/:_authToken=«9f8e7d6c-5b4a»",
    "https://example.com/?token=1&access_token=«9f8e7d6c5b4a»&page=2",
    "- name: DB_PASSWORD\n  value: «hunter»",
    "postgres://app:«s3cret»@db:5432/shop",
    "postgres://app:«p@ss:w0rd»@db/shop",
    "postgres://app:«pa/ss»@db/shop",
    "redis://:«hunter»@cache",
    "https://hooks.slack.com/services/«T0000/B0000/" + BODY[:24] + "»",
    "https://example.com/file?se=2026&sig=«" + BODY[:40] + "%3D»",
    "curl -H 'Authorization: Bearer «abcdefghij»' example.com",
    '{"Authorization": "Basic «YW5hOmh1bnRlcg==»"}',
    "send Bearer «9f8e7d6c5b4a3f2e» with it",
    "Cookie: sid=«9f8e7d6c5b; theme=dark»",
    "Set-Cookie: session=«9f8e7d6c5b»; HttpOnly",
    "curl -s -u ana:«hunter» example.com",
    "mysql -u root -p«hunter» shop",
    "mongosh -u root -p «hunter» shop",
    "az login -u ana -p «hunter»",
    "openssl pkcs12 -passin pass:«hunter» -in a.p12",
    'gh secret set DEPLOY --body "«hunter»"',
    "ENV API_TOKEN «9f8e7d6c5b4a»",
    "APP_KEY=«base64:" + BODY[:43] + "=»",
    "use this key: «Hk4pW7dQz2Xs8LcNa9Rb3TeY»",
    '<add key="ApiKey" value="«9f8e7d6c5b4a»" />',
    "smtp.login('ana', '«hunter»')",
    'psk="«hunter22»"',
    "BASIC_AUTH=ana:«hunter»",
    'get(url, auth=("ana", "«hunter»"))',
    "define('DB_PASSWORD', '«hunter22»');",
    'headers.set("X-Api-Key", "«9f8e7d6c5b4a»")',
    '{\n  "name": "DB_PASSWORD",\n  "value": "«hunter22»"\n}',
    "https://example.com/map?key=«" + HEX[:32] + "»&zoom=2",
    "/bot7123456789:«AA" + BODY[:33] + "»/sendMessage",
    "client-key-data: «LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQp" + BODY + "»",
    "users=ana:«$$apr1$$H6uskkkW$$IgXLP6ewTrSuBkTrqE8wj/»",
    "My app password is «abcd efgh ijkl mnop»",
    "The VPN password changed to «W1nter-is-here»",
    "Temporary password - «Tmp#48213»",
    "CREATE USER ana IDENTIFIED BY '«hunter»';",
    "ALTER ROLE ana WITH PASSWORD '«hunter»';",
    "db.internal:5432:shop:app:«Vq7!mrT2x»",
    "localhost:*:*:postgres:«sunflower»",
    'echo "10.0.3.4:5432:*:etl:«k2Lp09zz»" >> ~/.pgpass',
    "*:*:*:admin:«pa\\:ss77»",
    "ana:«$apr1$x8Yt2LqP$4mZk0vB1nC7dE9fGhJ2kL.»",
    "htpasswd -b /etc/nginx/.htpasswd ana «marmalade»",
    "htpasswd -nbB admin '«Tr1cky pass»'",
    "sudo htpasswd -c -b auth ops «Zx81!spectrum» && nginx -s reload",
    "machine api.example.com login ana password «marmalade»",
    "machine git.example.com\n  login ci\n  password «bluewhale»",
    "default login anonymous password «quietly»",
    "mariadb -uroot -p«tiger» shop",
    "mysqldump -u root -p'«my pass 1»' shop > a.sql",
    "mysql \\\n  -u root \\\n  -p«Zz19qq» shop",
    "curl -sSu ana:«lantern» https://api.example.com",
    'curl "https://api.example.com/?a=1&b=2" -u ana:«lantern»',
    "curl -X POST \\\n -H 'Accept: x' \\\n --user 'ana:«lan tern»' https://example.com",
    "curl --proxy-user ana:«Pp0099» -x proxy:8080 example.com",
    "influx setup --password «Running» --org shop",
    "sshpass -p '«two words»' ssh ana@host",
    "sshpass -v -p «Gh67yy» scp a host:",
    "echo «Wh4leS0ng» | docker login -u ana --password-stdin",
    "redis-cli -h cache -a «r3dispw» ping",
    "redis-cli --pass «foobared» ping",
    "AUTH alice «s3cretpw»",
    "AUTH default «foobared»\nPING",
    "AUTH alice «wonderland»",
    "I sent AUTH «Xy7!kq9z» and got OK",
    "I sent AUTH alice «Xy7!kq9z» and got OK",
    "127.0.0.1:6379> auth «foobared»\nOK",
    '127.0.0.1:6379[2]> AUTH alice "«two words»"',
    "redis-cli -h cache AUTH alice «pw»",
    "HELLO 3 AUTH alice «foobared» SETNAME web",
    '1700000000.1 [0 127.0.0.1:50112] "AUTH" "alice" "«foobared»"',
    "ACL SETUSER alice on >«p1pp0» ~cached:* +get",
    "user worker on +@list ~jobs:* >«ffa9203c493aa99»",
    "requirepass «foobared»",
    'sqlcmd -S db -U sa -P «Str0ng!Pw» -Q "select 1"',
    "ldapsearch -D cn=admin -w «Ld4ppw» -b dc=example",
    "sqlplus scott/«tiger»@orcl",
    "jdbc:oracle:thin:scott/«tiger9»@db:1521:orcl",
    "jdbc:mysql://db/shop?user=app&password=«Jd8c!pw»&ssl=true",
    "host=db user=app password=«orchid» dbname=shop",
    "kind: Secret\nmetadata:\n  name: db\ndata:\n  dsn: «cG9zdGdyZXM6Ly9hOmJAYy9k»",
    "  .dockerconfigjson: «eyJhdXRocyI6eyJyIjp7ImF1dGgiOiJZVHBpIn19fQ==»",
    '{"auths": {"r.example.com": {"auth": "«YW5hOnB3»"}}}',
    "//r.example.com/:_auth=«YW5hOmh1bnRlcjI=»",
    "npm config set //r.example.com/:_authToken «9f8e7d6c5b4a11»",
    "index-url = https://ana:«P1pPw»@pkgs.example.com/simple",
    "aws configure set aws_secret_access_key «wJalr/K7MDENG+bPxRfiCY0Qabcdef1234567890»",
    "log in as admin with password «marmalade»",
    "use «Xy7!kq9» as the password",
    "creds are admin / «Adm1n!23»",
    "my PIN is «482913»",
    "echo 'root:«T00r!x»' | chpasswd",
    "docker run --rm httpd htpasswd -Bbn registry «r3gistry!» > auth/htpasswd",
    "machine ftp.example.org password «tangerine» login bob",
    "curl -u «9f8e7d6c5b4a3f2e1d0c»: https://api.example.com/v1/charges",
    "http -a bob:«Qwerty!9» GET example.com",
    "SSHPASS=«Raspb3rry» sshpass -e ssh pi@host",
    "masterauth «R3plic4Pw»",
    "kubectl create secret generic s --from-literal=a=«first1x» --from-literal=b=«second2x»",
    '//r.example.com/:_password="«czNjcmV0cHc=»"',
    "[corp]\nusername = bob\npassword = «twinepass»",
    "pip install --extra-index-url https://bob:«p1pt0ken»@pkgs.example.com/simple foo",
    "keytool -list -keystore a.jks -storepass «ch4ngeit»",
    "unzip -P «Z1pp3d» a.zip",
    "rabbitmqctl add_user app «R4bbitPw»",
    "pw is «Monday2024»",
    "Password for the demo account: «D3mo!demo»",
    "«Summer#2025» is the new password.",
    "The login is bob@example.com / «B0bsPass!»",
    "it asked for the sudo password, which is «l3tm31n»",
    "bob:{SHA}«qUqP5cyxm6YcTAhz05Hph5gvu9M=»",
]
HARMLESS = [
    "Buttons use the design token: color-primary-500",
    "The spacing token is --space-inline-2xl, and token: colors.gray.100 is the border",
    "The access token is RS256-signed",
    "The secret is 256-bit-random, and the API key is base64url-encoded",
    "The signing key: Ed25519-based",
    "The token was 2026-03-04T09:30:00Z",
    "where token was [A-Za-z0-9._-]+",
    "password: must be twelve characters long",
    "Password: minimum twelve mixed characters",
    "| Password | required |\n| Token | varchar(255) |",
    "| Model | Token |\n|---|---|\n| small | 128000 |",
    "import { user, password, token } from './auth2'\nconst a = f(b1, c2x345, d)",
    "const url = process.env.TOKEN_URL || 'https://example.com/oauth2'",
    'variable "password_length" {\n  default = "twenty"\n}',
    "echo done | sudo tee /var/log/x",
    "login with Google / OAuth2",
    "AUTH is broken",
    "AUTH tests failing",
    "AUTH uses OAuth2",
    "AUTH LOGIN",
    "AUTH error 401",
    "AUTH username password",
    "redis-cli AUTH $REDIS_PASSWORD",
    "NOAUTH Authentication required.",
    "the auth v2beta1 module",
    "ERR AUTH <password> called without any password configured",
    "The password lives in the vault",
    "The password is stored in 1Password.",
    "The password is wrong. The password is required. The password is case-sensitive.",
    "The password is different, and the token is short-lived.",
    "The password is `DB_PASSWORD` in the environment",
    "Passwords: we hash them with argon2id, and the password is 12 characters long",
    "Never pass the --password flag; use --password-stdin",
    "We use Bearer authentication. Authorization: required for admins",
    "Authorization: Bearer $TOKEN",
    "Authorization: Bearer <token>",
    "commit " + HEX[:40] + ", sha256:" + HEX,
    "id 123e4567-e89b-12d3-a456-426614174000",
    "key: " + HEX[:40] + ", key=onboardingStep2CompletedBanner",
    "cache_key=" + HEX[:40],
    "The idempotency key is 123e4567-e89b-12d3-a456-426614174000",
    'password = os.environ["DB_PASSWORD"]',
    "password = getpass()",
    "const password = process.env.DB_PASSWORD;",
    "DB_PASSWORD=${DB_PASSWORD}",
    "password: ${{ secrets.DB_PASSWORD }}",
    "PASSWORD=\nUSER=ana",
    'password = ""',
    "def login(password: str, token: Optional[str] = None, api_key: SecretStr | None = None):",
    "private_key: ed25519.Ed25519PrivateKey",
    "connect(user=user, password=password, token=token).close()",
    "if password == expected:",
    '"password": "Password is too short"',
    "token_limit=400 max_tokens=4096 max_token=100000 password_min_length=12",
    "password_manager=1password secret_store=vault auth_token=required",
    "PASSWORD_FILE=/run/secrets/db PWD=/home/ana/shop",
    "API_KEY=your-key-here ANTHROPIC_API_KEY=sk-ant-...",
    'token = "identifier" eos_token="<|endoftext|>"',
    'form.get("password", "default"); need("API_KEY", "S3_BUCKET"); ["password", "line_2"]',
    "https://example.com/file?key=reports/2026/q1.pdf OAUTH=https://example.com",
    "client-certificate-data: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t" + BODY,
    "--- PASS: TestLogin2 (0.01s) bypass=route66x first_pass=true",
    "https://example.com:8443/a@b ssh://git@example.com:22/shop git@example.com:shop/app.git",
    "postgres://app:${PASSWORD}@db/shop",
    "task-management-dashboard-component-v2 sk-learn-compatible-estimators",
    "-----BEGIN PUBLIC KEY-----\n" + BODY + "\n-----END PUBLIC KEY-----",
    f"A key file starts with {KEY_START} and is secret.",
    "2001:db8:85a3:0:0:8a2e:370:7334",
    "root:x:0:0:root:/root:/bin/bash",
    "The format is hostname:port:database:username:password",
    "localhost:5432:shop:app:${PGPASSWORD}",
    "htpasswd -c /etc/nginx/.htpasswd ana",
    'htpasswd -b .htpasswd "$USER" "$PASS"',
    "The machine login password policy changed",
    "mysql -u root -p shop",
    "docker run --name mysql -p3306:3306 mysql:8",
    'curl -u "$USER:$TOKEN" https://example.com',
    "curl -u username:password https://example.com",
    "sshpass -f pw.txt ssh -p 2222 host",
    "echo $TOKEN | docker login -u ana --password-stdin",
    "postgres://user:password@localhost/db",
    "kind: ConfigMap\ndata:\n  level: debug",
    "kubectl create configmap c --from-literal=level=debug",
    "Users log in with password authentication",
    "Sign in with password or passkey",
    "We pin Node to 20, and the pin is 20.11.1",
    "GPIO pin is 13",
    "arn:aws:lambda:*:*:function:resize-images",
    "2001:0db8:1234:abcd:ef01:beef",
    "lib/a.rb:1204:in:block:each",
    "cache key user:12345:profile:avatar:large",
    "htpasswd -b takes the password from the command line",
    "machine example.com login USER password PASSWORD",
    "npm run test login -p chromium",
    "docker run --name mongo -p 27017:27017 mongo",
    "Server=db;Uid={user};Pwd={password};",
    "kind: Secret\ndata:\n  a: {{ .Values.a | b64enc }}",
    "kind: SecretStore\ndata:\n  region: eu-west-1",
    "kind: Secret\nmetadata:\n  name: a\n---\nkind: ConfigMap\ndata:\n  level: debug",
    '{"auth": "required"}',
    "The password should be changed.",
    "The password's length is validated",
    "The password is Argon2-hashed",
    "We use argon2id for the password hash.",
    "Sign in as admin with the password provided.",
    "login: see https://example.com/login2",
    "run with --pass through",
    "tests/test_a.py:5120:test_login:failed:timeout",
    "the machine learning login page password field",
    "Đã sửa → 完成 \ud83d",
]


def unmarked(sample):
    return sample.replace("«", "").replace("»", "")


@pytest.mark.parametrize("kind", TOKENS)
@pytest.mark.parametrize(
    "frame", ["{}", "é {}.", 'KEY="{}"', r"a\n{}\n", "Bearer {}", "${{A:-{}}}"]
)
def test_a_provider_token_is_replaced_by_its_kind(kind, frame):
    assert redact(frame.format(TOKENS[kind])) == frame.format(f"[redacted:{kind}]")


@pytest.mark.parametrize("sample", SECRETS)
def test_the_secret_goes_and_the_rest_stays(sample):
    result = re.sub(r"\[redacted:[\w-]+\]", "«»", redact(unmarked(sample)))
    assert result == re.sub("«.*?»", "«»", sample)


@pytest.mark.parametrize(
    "margin", ["{:6}\t", "{:6}→", "{}: ", "{}:", "{:05}| ", "{:3} | ", "k8s/app.yml:{}:", "+"]
)
@pytest.mark.parametrize("sample", [sample for sample in SECRETS if "\n" in sample])
def test_line_numbers_hide_no_secret(sample, margin):
    lines = enumerate(unmarked(sample).split("\n"), 8)
    result = redact("\n".join(margin.format(number) + line for number, line in lines))
    for secret in re.findall("«(.*?)»", sample):
        assert result.count(secret) == unmarked(sample).count(secret) - sample.count(f"«{secret}»")


@pytest.mark.parametrize("text", HARMLESS)
def test_code_prose_and_identifiers_stay_intact(text):
    assert redact(text) == text


@pytest.mark.parametrize("newline", ["\n", "\r\n", r"\n", " ", "\n    ", "\n    12→"])
@pytest.mark.parametrize("lines", [[*KEY_LINES, KEY_END], KEY_LINES[:2]], ids=["whole", "cut"])
def test_a_private_key_goes_however_it_is_laid_out(newline, lines):
    key = newline.join([KEY_START, *lines])
    assert redact(f"Here: {key}\nUse it.") == "Here: [redacted:private-key]\nUse it."


PIECES = sorted(
    {piece for text in SECRETS + HARMLESS for piece in re.findall(r"\w+|\W", unmarked(text))}
)
SOUP = st.lists(
    st.sampled_from(PIECES)
    | st.sampled_from([*TOKENS.values(), *map(unmarked, SECRETS), KEY_START, KEY_END])
    | st.sampled_from(["password", "token", "secret", "=", ": ", '"', " ", "\n", "://", "@"]),
    max_size=8,
).map("".join)


@settings(max_examples=600)
@given(SOUP | st.text())
@example("token SMTP_PASS=letmein curl -u " + TOKENS["npm-token"] + "_PASS=letmein")
def test_redacting_twice_changes_nothing(text):
    once = redact(text)
    assert redact(once) == once


def test_clean_text_compiles_no_pattern():
    code = (
        "from troth.capture import redact;"
        "redact.redact('We always use pnpm here');"
        "print(redact.screen.compiled.cache_info().currsize)"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"0"


@pytest.mark.parametrize("entry", ["machine a.example.com", "default"])
def test_a_netrc_on_one_line_is_not_read_again_for_each_entry(entry, monkeypatch):
    module, passes = sys.modules[redact.__module__], []
    find = module._secrets
    monkeypatch.setattr(module, "_secrets", lambda data: passes.append(data) or find(data))
    line = f"{entry} login ana password %s " * 50
    assert redact(line % (("marmalade",) * 50)) == line % (("[redacted:password]",) * 50)
    assert len(passes) == 2


def test_a_word_that_was_harmless_before_hides_no_later_secret():
    assert redact("The donkey has a hotkey") == "The donkey has a hotkey"
    assert redact("hotkey api_key=Zq81mWx0Lp42Rt") == "hotkey api_key=[redacted:secret]"


def test_a_secret_is_found_in_a_text_too_long_to_split_into_words():
    filler = "nothing to see here\n" * 20_000
    assert redact(f"{filler}requirepass hunter22") == f"{filler}requirepass [redacted:password]"
