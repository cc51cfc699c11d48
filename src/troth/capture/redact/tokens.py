"""Tokens that their provider's prefix gives away.

The prefixes follow the rules of gitleaks (https://github.com/gitleaks/gitleaks, MIT licence,
copyright Zachary Rice), with looser lengths.
"""

import re

from troth.capture.redact.screen import Screen, Span, compiled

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
_PREFIXES = {p: (kind, rest) for kind, names, rest in _PROVIDERS for p in names.split()}
_SCREEN = Screen(_PREFIXES)

# Every provider token holds twenty of these in a row, and little else does.
_TOKEN_BYTES = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-+"
_SHAPE = bytes(120 if byte in _TOKEN_BYTES else 32 for byte in range(256))
_LONG_RUN = b"x" * 20


def provider_tokens(data: bytes) -> list[Span]:
    shape = data.translate(_SHAPE) + b" "
    runs = []
    end = 0
    while (start := shape.find(_LONG_RUN, end)) >= 0:
        end = shape.find(b" ", start)
        runs.append(data[start:end])
    spans: list[Span] = []
    for prefix in _SCREEN.keys_in(runs) if runs else ():
        head, (kind, rest) = re.escape(prefix), _PREFIXES[prefix]
        boundary = rf"(?:(?<!#{head})|(?<=\\[nrt]{head})|(?<=%..{head}))"
        pattern = (head + boundary + rest).replace("#", "[A-Za-z0-9]")
        spans += [(*found.span(), kind) for found in compiled(pattern).finditer(data)]
    return spans
