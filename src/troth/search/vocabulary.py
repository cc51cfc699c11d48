"""What a prompt's words say without a model: which are too common to matter, and their topics."""

import re
from collections.abc import Set
from functools import cache

from troth.search.text import stems

_COMMON = """able above actually add ago ahead almost already always another answer anything
anyway app around ask available away back bad based begin best better big bit bug call case change
check code come continue correct create current day default different down easy else end enough
even ever every everything example exactly explain far feel few file find fine first five fix
follow four full function get give go good great guess happen hard hello help hey hi high idea
implement important include instead issue keep kind know last later least leave less let life like
line list little live long look lot low main make many may maybe mean method move much must name
need never new next nice nothing now number off often ok okay old once one only open option out
over part people place please point possible prefer pretty problem project put question quick
quite read ready real really recent remember remove repo result right run same say second see seem
set several short show side simple since small something soon sorry sound start stay step still
stop stuff suggest sure take talk tell thank thing think three time today try turn two type under
up update use user usual value via want way week well whether within without word work world write
wrong yeah year yes yet"""

# A topic a line: how people ask about it, then the names that a memory would use instead. An
# embedding model knows few of these. "+" joins words that count only together.
_TOPICS = """
package+manager dependency add+package add+library install lockfile lodash axios zod dayjs \
npm pnpm yarn: npm pnpm yarn bun
package+manager dependency add+package add+library install virtualenv numpy pandas pip poetry: \
pip uv poetry conda pipenv pdm
package+manager dependency crate: cargo maven gradle bundler composer nuget homebrew
test+framework test+runner run+test write+test add+test unit+test: pytest unittest jest vitest \
mocha rspec junit phpunit nextest
e2e browser+test: playwright cypress selenium puppeteer
lint linter formatter format+code format+file: ruff flake8 pylint eslint prettier biome clippy \
rustfmt gofmt rubocop
typecheck type+check type+checker: mypy pyright tsc
database db sql: postgres postgresql mysql mariadb sqlite mongodb dynamodb cassandra clickhouse
orm migration: sqlalchemy alembic prisma drizzle typeorm sequelize flyway liquibase
cache: redis memcached valkey
queue broker background+job background+task: celery sidekiq bullmq rabbitmq kafka sqs nats
ci pipeline continuous+integration: jenkins buildkite circleci woodpecker travis teamcity
cloud hosting deploy: aws gcp azure heroku vercel netlify cloudflare kubernetes k8s helm
container: docker podman kubernetes k8s
infrastructure infra provision: terraform pulumi ansible cloudformation cdk
web+framework backend+framework: django flask fastapi rails laravel fastify nestjs axum
frontend ui+framework: react vue svelte angular nextjs nuxt htmx
css styling stylesheet: tailwind sass scss bootstrap
bundler build+tool: vite webpack esbuild rollup turbopack bazel cmake
state+management: redux zustand mobx pinia
http+client http+request: httpx axios aiohttp
logging logger: structlog loguru pino winston log4j
monitoring metrics tracing error+tracking: sentry datadog prometheus grafana opentelemetry
auth authentication login: jwt oauth oidc saml auth0 okta keycloak cognito
secret credential: vault 1password sops doppler
payment checkout: stripe paypal adyen braintree
email mail: smtp postfix sendgrid mailgun postmark
ticket issue+tracker: jira trello asana
programming+language: python typescript javascript rust golang java kotlin ruby php elixir
editor ide: vim neovim emacs vscode intellij pycharm
shell terminal: bash zsh powershell
indent indentation: tabs
timezone time+zone: utc gmt
"""

COMMON = frozenset(stems(_COMMON.split()))
_LINES = [line.split(":") for line in _TOPICS.strip().splitlines()]
_IN_CUES = set(stems(" ".join(cues for cues, _ in _LINES).replace("+", " ").split()))


def topic_words() -> list[str]:
    return list(dict.fromkeys(re.findall(r"\w+", _TOPICS)))


def names_for(asked: Set[int]) -> list[int]:
    """The terms of the names under each topic that these terms ask about, but not these terms."""
    found: list[int] = []
    for cues, names in () if _IN_CUES.isdisjoint(asked) else _cues():
        if any(cue <= asked for cue in cues):
            found += [name for name in stems(names.split()) if name not in asked]
    return list(dict.fromkeys(found))


@cache
def _cues() -> list[tuple[list[set[int]], str]]:
    return [([set(stems(c.split("+"))) for c in cues.split()], names) for cues, names in _LINES]
