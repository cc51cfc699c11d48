"""Answers to one question: a thing usually has just one from each set.

The values are written as in lexicon.py. They are hints to the pair model, which also judges names
that are not listed.
"""

from troth.capture.compare.lexicon import DAYS

NAMED = {
    "processor": "amd64|x86 arm64",
    "region": "eu|europe US|usa|united_states asia|apac",
    "phone": "ios|iphone android",
    "transport": "http https ssh",
    "licence": "mit gpl|gplv3|gpl-3.0 agpl bsd apache_2.0|apache-2.0 proprietary lgpl mpl",
    "branch": "main master develop trunk",
    "database": "postgres|postgresql mysql mariadb sqlite mongodb|mongo"
    " dynamodb cassandra oracle cockroachdb sql_server|mssql firestore redis memcached valkey"
    " couchdb neo4j supabase firebase planetscale spanner db2",
    "warehouse": "snowflake bigquery redshift databricks clickhouse duckdb",
    "search": "elasticsearch opensearch solr algolia meilisearch typesense lucene sphinxsearch",
    "queue": "kafka rabbitmq sqs nats pulsar"
    " kinesis pubsub celery sidekiq rq bullmq activemq dramatiq resque zeromq huey",
    "language": "python javascript|js typescript|ts Go|golang rust java kotlin scala"
    " ruby php c++ c# swift elixir dart perl haskell clojure zig lua ocaml erlang julia"
    " objective_c",
    "engine": "Node|nodejs|node.js deno",
    "container": "docker podman",
    "package": "npm pnpm yarn bun pip poetry uv pipenv conda pdm hatch pixi",
    "build": "webpack vite esbuild rollup parcel turbopack gradle maven bazel cmake"
    " makefile rspack meson ninja",
    "test": "pytest unittest jest vitest mocha jasmine rspec minitest junit"
    " testng xunit nunit phpunit",
    "browser_test": "cypress playwright selenium puppeteer webdriverio",
    "lint": "ruff flake8 pylint eslint biome prettier black yapf autopep8 oxlint tslint dprint",
    "checker": "mypy pyright pyre pytype",
    "framework": "django flask fastapi rails express fastify nestjs laravel Spring koa"
    " hono sinatra symfony litestar",
    "interface": "react vue svelte angular ember flutter react_native"
    " next.js nuxt preact solidjs htmx jquery sveltekit remix astro gatsby",
    "styling": "tailwind bootstrap sass|scss css_modules styled_components",
    "state": "redux zustand mobx jotai recoil pinia vuex",
    "mapper": "prisma drizzle typeorm sequelize sqlalchemy alembic"
    " flyway liquibase raw_sql orm knex peewee hibernate jooq kysely",
    "client": "axios httpx aiohttp urllib urllib3 superagent okhttp",
    "frame": "pandas polars",
    "learning": "pytorch tensorflow jax keras",
    "module": "esm|es_module commonjs|cjs",
    "updater": "dependabot renovate",
    "pager": "pagerduty opsgenie victorops",
    "storage": "s3 gcs|google_cloud_storage azure_blob minio r2 in_memory|in_ram"
    " on_disk|local_disk|to_disk|filesystem|file_system",
    "ci": "jenkins buildkite woodpecker circleci travis github_actions gitlab_ci teamcity"
    " bamboo azure_pipelines",
    "forge": "github gitlab bitbucket gitea gerrit",
    "host": "aws|amazon_web_services gcp|google_cloud azure"
    " heroku netlify vercel Fly|fly.io Render github_pages cloudflare digitalocean hetzner railway"
    " on_prem|on_premises linode ovh vultr",
    "runtime": "kubernetes|k8s minikube ecs nomad lambda fargate"
    " ec2 bare_metal cloud_run docker_compose swarm openshift",
    "infrastructure": "terraform pulumi cloudformation cdk ansible opentofu puppet",
    "proxy": "nginx apache caddy traefik haproxy envoy",
    "monitor": "datadog grafana new_relic splunk sentry rollbar bugsnag honeycomb"
    " cloudwatch loki prometheus dynatrace graylog papertrail jaeger zipkin",
    "cdn": "cloudfront fastly akamai",
    "flags": "launchdarkly unleash flagsmith statsig",
    "analytics": "mixpanel amplitude posthog plausible matomo google_analytics",
    "vault": "vault secrets_manager 1password doppler .env bitwarden lastpass sops"
    " parameter_store environment_variable|env_var",
    "tracker": "jira Linear trello asana github_issues youtrack clickup basecamp"
    " redmine servicenow",
    "helpdesk": "zendesk intercom freshdesk",
    "crm": "salesforce hubspot pipedrive",
    "wiki": "confluence notion google_docs obsidian sharepoint evernote",
    "generator": "sphinx mkdocs docusaurus jekyll vitepress eleventy",
    "video": "zoom google_meet webex skype",
    "design": "figma penpot Sketch",
    "chart": "matplotlib plotly d3 seaborn altair recharts highcharts chart.js",
    "validator": "zod yup joi valibot pydantic marshmallow",
    "template": "jinja|jinja2 mako handlebars mustache ejs pug",
    "payment": "stripe paypal braintree adyen paddle mollie chargebee",
    "mailer": "sendgrid mailgun postmark ses mailchimp",
    "identity": "auth0 okta cognito keycloak clerk",
    "editor": "vim neovim emacs vscode|vs_code intellij pycharm zed sublime webstorm helix nano",
    "shell": "bash zsh fish powershell",
    "system": "linux macos|mac|macbook|osx windows ubuntu debian"
    " alpine fedora centos nixos distroless rhel freebsd",
    "browser": "chrome firefox safari",
    "protocol": "REST graphql grpc soap websocket polling trpc thrift server_sent_event|sse",
    "format": "json yaml|yml toml xml csv parquet protobuf avro"
    " plain_text markdown ini restructuredtext|rst asciidoc html pdf msgpack"
    " xlsx|excel|spreadsheet tsv",
    "picture": "png jpeg|jpg webp avif svg gif",
    "compression": "gzip brotli zstd lz4 bzip2 xz",
    "encoding": "utf8|utf_8|utf-8 utf16|utf-16 latin1|latin-1 ascii",
    "hash": "bcrypt argon2|argon2id scrypt md5 sha256 pbkdf2 sha1|sha-1 sha512|sha-512 blake3",
    "tongue": "english french german spanish italian portuguese dutch japanese"
    " chinese hindi russian polish swedish korean arabic turkish danish norwegian greek",
    "spelling": "british|uk_english american|us_english",
    "zone": "utc|gmt local_time|local_timezone pacific|pst eastern|est cet jst bst"
    " mountain_time central_time",
    "currency": "usd|dollar|us_dollar eur|euro gbp yen chf|franc rupee",
    "car": "toyota honda volvo bmw audi volkswagen|vw subaru nissan mazda hyundai skoda",
}
PLAIN = {
    "day": f"{DAYS} weekend weekday",
    "month": "january february march april May june july august september october november"
    " december",
    "daytime": "morning afternoon evening night|overnight",
    "stream": "stdout stderr syslog",
    "quarter": "q1 q2 q3 q4",
    "export": "named_export default_export",
    "path": "absolute relative",
    "timing": "sync|synchronous|synchronously async|asynchronous|asynchronously",
    "order": "before after",
    "writing": "read_only|readonly writable|read_write|accept_write|allow_write|can_write",
    "hours": "full_time part_time",
    "marriage": "married single divorced engaged",
    "side": "left right",
    "period": "hourly|every_hour|each_hour|once_an_hour"
    " daily|nightly|every_day|each_day|every_night|each_night|once_a_day"
    " weekly|every_week|each_week|once_a_week fortnightly|biweekly|every_other_week"
    " monthly|every_month|each_month|once_a_month quarterly|every_quarter|each_quarter"
    " annual|annually|yearly|every_year|each_year|once_a_year"
    " real_time|realtime|continuously|immediately|instantly|instant on_demand",
    "season": "summer autumn winter",
    "indent": "tab space",
    "quote": "single_quote double_quote",
    "case": "snake_case camelcase|camel_case pascalcase|pascal_case kebab_case"
    " lowercase|lower_case uppercase|upper_case|capital_letter",
    "ending": "lf crlf",
    "merging": "squash rebase merge_commit fast_forward",
    "versioning": "semver|semantic_versioning calver|calendar_versioning",
    "key": "uuid ulid integer|auto_increment|serial float|floating_point decimal",
    "session": "jwt session_based|server_side_session cookie localstorage|local_storage"
    " api_key oauth",
    "workflow": "trunk_based gitflow|git_flow",
    "double": "real|actual mocked|fake|stubbed",
    "paging": "cursor offset",
    "level": "debug info warn|warning",
    "repository": "monorepo polyrepo|separate_repo|own_repo",
    "shape": "monolith microservice serverless",
    "component": "class_component|as_class|class_based function_component|functional_component",
    "direction": "ascending|oldest_first descending|newest_first alphabetical|alphabetically",
    "running": "parallel|concurrently|concurrent"
    " sequential|sequentially|serially|one_by_one|at_a_time",
    "agency": "manual|manually|by_hand|handwritten"
    " automatic|automatically|automated|auto|autogenerated",
    "access": "public|publicly|open_source|is_open_source|external"
    " private|privately|internal|internally|closed_source|confidential",
    "length": "short|brief|briefly|concise|terse|minimal|succinct"
    " long|detailed|verbose|thorough|lengthy|in_depth|in_detail",
    "tone": "formal|formally|professional casual|informal|casually|chatty|playful",
    "theme": "dark light",
    "colour": "red green blue yellow orange purple pink white grey|gray brown teal navy beige",
    "tier": "free gold silver bronze platinum premium enterprise pro basic starter",
    "presence": "remote|remotely|from_home|online_only|virtual|virtually"
    " onsite|on_site|in_person|in_the_office|from_the_office",
    "diet": "vegan vegetarian pescatarian meat|steak|beef|chicken|pork|bacon|burger",
    "drink": "tea coffee|espresso|latte",
    "seat": "aisle window_seat",
    "units": "metric_unit|metric_system|in_metric|celsius|kilometre|kilometer imperial|fahrenheit",
    "travel": "bike|bicycle|cycle by_train|the_train bus subway|metro|tram walk|on_foot"
    " by_car|drive_to",
    "job": "nurse teacher doctor lawyer engineer|developer|programmer designer accountant"
    " retired dentist architect plumber journalist pharmacist electrician scientist chef pilot"
    " student baker carpenter mechanic librarian barista analyst professor therapist unemployed",
    "discipline": "medicine law physics chemistry biology economics mathematics"
    " philosophy psychology computer_science",
    "breed": "beagle labrador poodle spaniel terrier retriever collie bulldog dachshund husky",
    "stage": "in_alpha in_beta generally_available|ga end_of_life",
    "method": "scrum kanban waterfall",
    "eviction": "lru lfu fifo lifo",
    "rollout": "canary blue_green rolling_update",
    "placement": "header query_parameter|query_string request_body",
    "isolation": "serializable read_committed repeatable_read",
    "delivery": "at_least_once at_most_once exactly_once",
    "dwelling": "apartment|a_flat house bungalow",
    "tenure": "renter|tenant homeowner",
    "handed": "left_handed right_handed ambidextrous",
    "voice": "active_voice passive_voice",
    "layout": "bullet|bullet_point prose|paragraph",
    "paying": "cash card|credit_card|debit_card bank_transfer cheque direct_debit standing_order",
    "backoff": "exponential|exponentially fixed_delay|constant_delay linearly",
    "fuel": "electric petrol|gasoline diesel",
    "cabin": "economy business_class first_class",
    "skill": "beginner|novice|new_to intermediate expert|advanced|experienced|fluent",
    "priority": "urgent|critical|high_priority low_priority",
    "chat": "discord microsoft_teams mattermost whatsapp"
    " telegram slack email|e_mail phone|phone_call sms|text_message",
}
