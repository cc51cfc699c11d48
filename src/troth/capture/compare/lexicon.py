"""What the comparison knows of English and of engineering.

Spaces separate meanings, `|` separates spellings of one meaning and `_` joins a phrase. A spelling
with a capital counts only when it is written with one in mid-sentence: `Go`, not `go`.
"""

# Answers to one question. A thing usually has just one from each set.
NAMED_RIVALS = {
    "database": "postgres|postgresql mysql mariadb sqlite mongodb|mongo dynamodb cassandra oracle"
    " cockroachdb sql_server|mssql firestore redis memcached valkey couchdb neo4j",
    "warehouse": "snowflake bigquery redshift databricks clickhouse duckdb",
    "search": "elasticsearch opensearch solr algolia meilisearch typesense",
    "queue": "kafka rabbitmq sqs nats pulsar kinesis pubsub celery sidekiq rq bullmq",
    "language": "python javascript|js typescript|ts Go|golang rust java kotlin scala ruby php c++"
    " c# swift elixir dart perl haskell",
    "engine": "Node|nodejs|node.js deno",
    "container": "docker podman",
    "package": "npm pnpm yarn bun pip poetry uv pipenv conda pdm",
    "build": "webpack vite esbuild rollup parcel turbopack gradle maven bazel cmake makefile",
    "test": "pytest unittest jest vitest mocha jasmine rspec minitest junit testng",
    "browser_test": "cypress playwright selenium puppeteer",
    "lint": "ruff flake8 pylint eslint biome prettier black yapf autopep8",
    "checker": "mypy pyright",
    "framework": "django flask fastapi rails express fastify nestjs laravel Spring",
    "interface": "react vue svelte angular ember flutter react_native next.js nuxt",
    "styling": "tailwind bootstrap sass|scss css_modules styled_components",
    "state": "redux zustand mobx jotai recoil",
    "mapper": "prisma drizzle typeorm sequelize sqlalchemy alembic flyway liquibase raw_sql orm",
    "client": "axios httpx aiohttp urllib",
    "frame": "pandas polars",
    "learning": "pytorch tensorflow jax keras",
    "module": "esm|es_module commonjs|cjs",
    "updater": "dependabot renovate",
    "pager": "pagerduty opsgenie",
    "storage": "s3 gcs|google_cloud_storage azure_blob minio r2 local_disk",
    "processor": "amd64|x86 arm64",
    "region": "eu|europe US|usa|united_states asia|apac",
    "ci": "jenkins buildkite woodpecker circleci travis github_actions gitlab_ci teamcity",
    "forge": "github gitlab bitbucket gitea",
    "host": "aws|amazon_web_services gcp|google_cloud azure heroku netlify vercel Fly|fly.io Render"
    " github_pages cloudflare digitalocean hetzner railway on_prem|on_premises",
    "runtime": "kubernetes|k8s minikube ecs nomad lambda fargate ec2 bare_metal cloud_run"
    " docker_compose",
    "infrastructure": "terraform pulumi cloudformation cdk ansible",
    "proxy": "nginx apache caddy traefik haproxy envoy",
    "monitor": "datadog grafana new_relic splunk sentry rollbar bugsnag honeycomb cloudwatch",
    "vault": "vault secrets_manager 1password doppler .env",
    "tracker": "jira Linear trello asana github_issues",
    "wiki": "confluence notion google_docs",
    "payment": "stripe paypal braintree adyen paddle",
    "mailer": "sendgrid mailgun postmark ses",
    "identity": "auth0 okta cognito keycloak clerk",
    "editor": "vim neovim emacs vscode|vs_code intellij pycharm zed sublime",
    "shell": "bash zsh fish powershell",
    "system": "linux macos|mac windows ubuntu debian alpine fedora",
    "phone": "ios|iphone android",
    "browser": "chrome firefox safari",
    "protocol": "REST graphql grpc soap websocket polling",
    "transport": "http https ssh",
    "format": "json yaml|yml toml xml csv parquet protobuf avro plain_text markdown ini"
    " restructuredtext|rst asciidoc html pdf",
    "licence": "mit gpl agpl bsd apache_2.0 proprietary",
    "hash": "bcrypt argon2|argon2id scrypt md5 sha256 pbkdf2",
    "branch": "main master develop trunk",
    "tongue": "english french german spanish italian portuguese dutch japanese chinese hindi",
    "spelling": "british|uk_english american|us_english",
    "zone": "utc|gmt local_time|local_timezone pacific|pst eastern|est cet",
    "currency": "usd|dollar|us_dollar eur|euro gbp yen",
}
PLAIN_RIVALS = {
    "day": "monday tuesday wednesday thursday friday saturday sunday weekend weekday",
    "month": "january february march april May june july august september october november"
    " december",
    "daytime": "morning afternoon evening night|overnight",
    "period": "hourly|every_hour daily|nightly|every_day|every_night|each_night|once_a_day"
    " weekly|every_week|once_a_week fortnightly|biweekly|every_other_week"
    " monthly|every_month|once_a_month quarterly|every_quarter"
    " annual|annually|yearly|every_year|once_a_year",
    "indent": "tab space",
    "quote": "single_quote double_quote",
    "case": "snake_case camelcase|camel_case pascalcase|pascal_case kebab_case"
    " lowercase|lower_case uppercase|upper_case|capital_letter",
    "ending": "lf crlf",
    "merging": "squash rebase merge_commit fast_forward",
    "versioning": "semver|semantic_versioning calver|calendar_versioning",
    "key": "uuid ulid integer|auto_increment|serial float|floating_point decimal",
    "session": "jwt session_based|server_side_session cookie localstorage|local_storage api_key"
    " oauth",
    "workflow": "trunk_based gitflow|git_flow",
    "double": "real mocked|fake|stubbed in_memory",
    "stream": "stdout stderr syslog",
    "quarter": "q1 q2 q3 q4",
    "paging": "cursor offset",
    "level": "debug info warn|warning",
    "repository": "monorepo polyrepo|separate_repo|own_repo",
    "shape": "monolith microservice",
    "export": "named_export default_export",
    "component": "class_component function_component|functional_component",
    "path": "absolute relative",
    "timing": "sync|synchronous|synchronously async|asynchronous|asynchronously",
    "order": "before after",
    "direction": "ascending|oldest_first descending|newest_first",
    "running": "parallel|concurrently sequential|sequentially|serially",
    "agency": "manual|manually|by_hand automatic|automatically|automated",
    "access": "public|publicly|open_source private|internal|closed_source",
    "writing": "read_only|readonly writable|read_write",
    "length": "short|brief|concise|terse|minimal long|detailed|verbose|thorough",
    "tone": "formal casual|informal",
    "theme": "dark light",
    "colour": "red green blue yellow orange purple pink white grey|gray brown",
    "tier": "free gold silver bronze platinum premium enterprise pro basic",
    "contact": "email|e_mail phone|phone_call slack sms|text_message",
    "presence": "remote|remotely|from_home onsite|on_site|in_person|in_the_office",
    "hours": "full_time part_time",
    "diet": "vegan vegetarian pescatarian meat|steak|beef|chicken|pork",
    "drink": "tea coffee",
    "marriage": "married single divorced engaged",
    "seat": "aisle window_seat",
    "side": "left right",
    "units": "metric_unit|celsius imperial|fahrenheit",
    "travel": "bike|bicycle|cycle by_train|the_train bus subway walk",
    "job": "nurse teacher doctor lawyer engineer designer accountant chef pilot student retired",
}

OPPOSITES = """
soft/hard plural/singular lazy|lazily/eager|eagerly small|tiny/large|big high/low fast/slow
early/late hot/cold cheap/expensive strict/lenient|loose|relaxed static/dynamic explicit/implicit
horizontal|horizontally/vertical|vertically optimistic/pessimistic increase|raise/decrease|reduce
above/below top/bottom collapsed/expanded visible|shown/hidden stateful/stateless nested/flattened
beginner|novice/expert junior/senior inclusive/exclusive opt_in/opt_out
shared|share/dedicated|separate permanent/temporary online/offline shallow/deep stable/experimental
>/< allowlist|whitelist/denylist|blacklist imperative/past_tense introvert/extrovert indoor/outdoor
blocking/advisory|non_blocking enforced/unenforced upper/lower newest|latest/oldest prefix/suffix
active/suspended|inactive|cancelled|archived opened/closed
server_side|on_the_server/client_side|in_the_browser|on_the_client
"""

# Parts of one system. What holds for one says nothing of another.
SCOPES = (
    "production|prod staging development|dev local|locally sandbox preview qa",
    "frontend|front_end backend|back_end mobile desktop web cli",
    "unit integration e2e|end_to_end smoke",
)
# Likewise, but so often left unsaid that only naming two different ones matters.
ASPECTS = (
    "max|maximum|at_most|up_to|no_more_than|not_exceed|cap|limit min|minimum|at_least default",
    "start|begin|began end|finish|close|until",
    "read write|wrote",
    "upload download",
    "depart|leave arrive|land",
    "live|reside|based|move|relocate|home employer|work_at|work_for|employed born|birthday grew_up",
    "inbound|incoming outbound|outgoing",
)
# What holds for someone's brother says nothing of that someone.
RELATIONS = """
wife husband spouse partner brother sister mother|mom|mum father|dad son daughter friend
colleague|coworker neighbour|neighbor
"""

SYNONYMS = """
pr|prs|pull_request|merge_request db|database|datastore config|configuration|configure|setting
doc|docs|documentation dependency|deps|package|library
deploy|deployment|release|ship|go_out|roll_out|rollout
expire|timeout|time_out|give_up|expiry|valid|last|ttl|lifetime|live_for|log_out
retain|retention|kept_for|purge|prune|delete_after|keep_for backup|back_up|snapshot
approve|approval|review|reviewer|sign_off retry|attempt
auth|authentication|login|authenticate|sign_in indent|indentation format|formatter lint|linter
test|spec|test_suite secret|credential meeting|meet user|i|me|my standup|stand_up
retro|retrospective timestamp|datetime timezone|time_zone
own|owner|maintain|maintainer|responsible|in_charge|lead|led|head
manager|boss|report_to|line_manager memory|ram sign|signature like|love|enjoy|fan|adore
prefer|favourite|favorite|favour|favor|preference colour|color answer|reply|response|respond
bill|invoice|pay|paid|payment price|cost|fee plan|tier|subscription delete|remove edit|modify|change
id|ids|identifier|primary_key error|exception|failure child|kid|children car|drive|vehicle
allergy|allergic due|deadline licence|license|licensed money|amount|monetary log|logging|logger
issue|ticket|bug replica|instance|pod|node_count commit|check_in|checked_into ci|pipeline
migration|migrate|schema_change separated|separator|delimiter
"""

# Words that say how a fact is put, not what it is about.
FILLER = """
a an the this that these those it its we our us you your they their them she her he his there here
all any every each both some one only just also always usually now currently still please very
really too so then and or but as than of in on at to for from by with into onto via per under over
through against within about across inside out up off if when while where which who new own same
other anymore longer ever directly instead rather standard way thing everything everyone anything
anyone someone version number time s st nd rd th enough straight fully plenty up_to_date last_week
last_month last_year recently entirely full
"""
# Nouns that one wording has and the next leaves out.
VAGUE = """
code project team file day environment|env entry period tool provider feature mode folder|directory
question person style system server service app|application branch size length|wide|width
character|char queue job channel endpoint variable|var repo|repository|codebase machine url|address
"""
AUXILIARIES = """
am is are was were be been being has have had do does did will would shall should must can may might
是 ist est
"""
LIGHT_VERBS = """
use run go get make keep put set take give need want require allow permit enable let fine ok okay
acceptable welcome mandatory store host serve listen target open happen hold held kept sit stay
follow send sent written wrote built handle manage pick choose chose switch adopt include add
provide return pin work done come talk point name named called schedule expose contain rely power
land locate install turn apply become remain accept track save treat place stick goes ran got took
taken post implement reach available receive inject mount pass look cut pull consume deliver select
contact say give kick load show bind bound offer stand hit fire made
"""
# Other verbs, known so that the subject before them can be found.
VERBS = """
deploy ship expire last retain approve review retry own maintain lead live move join like love
prefer pay cost drive eat drink speak know play support report start begin end close read write log
cache time rotate fail block trigger meet study teach wake commute visit depend emit renew talk
cause generate process validate render load smoke grew went bought met allergy learn
"""

# Each is the denial of the word after its colon.
DENIALS = """
not|no|never|nobody|none|nothing|neither|cannot|no_longer|stop|quit|nicht|kein|nunca|不|没:
avoid|skip|omit|deprecated|abandon|forbid|forbidden|ban|prohibit|disallow|disable|optional:
turn_off|switch_off|left_out|leave_out|is_off|are_off|false|off_limits|gave_up|gitignored|ignore|exclude:
hate|dislike|detest|loathe|not_stand:like plaintext|cleartext:encrypt
unnecessary|discouraged|reject|refuse|shut_down|decommissioned:
"""
CONTRASTS = "instead_of|rather_than|without|except|no_more"
# What follows these is given up, as far as the `to`, `for` or `with` that brings its successor.
CHANGES = "switch_from|move_from|migrate_from|change_from|upgrade_from|drop|ditch|replace"

# One may like, know or visit many things, so a second object is no rival to the first.
MANY = """
like know speak play support allergy visit eat drink learn tried bought went saw met attend watch
include contain add need emit depend
"""
# A number after one of these names a thing, and after a measure it is a value.
LABELS = "fact item note memory issue ticket step rule entry task record case phase option"
MEASURES = "port version timeout max min size length age ttl level count v"
# Nouns that have one value at a time.
ATTRIBUTES = """
name codename default prefer primary own manager address title role theme colour branch region url
prefix domain editor language framework tool provider format db plan style locale
"""

NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
TENS = {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60}
COUNTS = {"once": "1", "twice": "2", "third": "3", "fourth": "4", "fifth": "5", "sixth": "6"}
COUNTS |= {"noon": "12:00", "midnight": "0:00"}
UNCOUNTED = "forever|indefinitely|unlimited|no_limit multiple|several"
UNITS = {
    "ms|millisecond|milliseconds": ("duration", 1),
    "s|sec|secs|second|seconds|秒": ("duration", 1000),
    "min|mins|minute|minutes": ("duration", 60_000),
    "h|hr|hrs|hour|hours": ("duration", 3_600_000),
    "d|day|days": ("duration", 86_400_000),
    "week|weeks": ("duration", 604_800_000),
    "month|months": ("duration", 2_592_000_000),
    "year|years": ("duration", 31_536_000_000),
    "kb|kilobytes": ("size", 10**3),
    "mb|megabytes": ("size", 10**6),
    "gb|gigabytes": ("size", 10**9),
    "tb|terabytes": ("size", 10**12),
    "%|percent": ("share", 1),
}

# Spellings that mean the same in any sentence, so that swapping them makes a duplicate. Not `prod`
# and `production`, which may be two branches.
SAME = """
not|never|do_not|does_not pr|pull_request prs|pull_requests postgres|postgresql kubernetes|k8s
must|has_to|have_to is|is_set_to use|uses prefer|prefers instead_of|rather_than favourite|favorite
"""
