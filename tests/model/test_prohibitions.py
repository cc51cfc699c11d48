import pytest

from troth.model.paths import named_in, path_matches
from troth.model.prohibitions import forbidden, is_prohibition


@pytest.mark.parametrize(
    ("text", "paths", "commands"),
    [
        ("Never push directly to main", [], ["git push main"]),
        ("NEVER PUSH TO MAIN", [], ["git push main"]),
        ("DO NOT COMMIT", [], ["git commit"]),
        ("NEVER RUN GIT RESET --HARD", [], ["git reset --hard"]),
        ("Never run git branch -D", [], ["git branch -D"]),
        ("Don't force-push; rebase locally", [], ["git push --force"]),
        ("We always use pnpm in this repo, never npm.", [], ["npm"]),
        ("Never run `terraform apply`, use `make plan`", [], ["terraform apply"]),
        ("Do not commit with --no-verify", [], ["git --no-verify"]),
        ("Never edit files in src/gen/ by hand", ["src/gen"], []),
        ("We never deploy on Fridays", [], []),
        ("Always run `make test`", [], []),
    ],
)
def test_what_a_prohibition_is_offered_for(text, paths, commands):
    assert forbidden(text) == (paths, commands)


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("app/billing", "app/billing/eu/tax.py", "app/billing2/tax.py"),
        ("app/billing/**", "app/billing/tax.py", "lib/app/billing/tax.py"),
        ("*.sql", "db/1.sql", "db/1.sqlite"),
        ("src/*.ts", "src/a.ts", "src/ui/a.ts"),
        ("src/**/*.ts", "src/a.ts", "src/a.tsx"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
    ],
)
def test_a_path_matches_as_in_gitignore(pattern, inside, outside):
    assert path_matches(pattern, inside)
    assert not path_matches(pattern, outside)


def test_a_memory_names_paths_and_not_addresses_or_versions():
    text = "See app/billing/, `tax.py:12` and .env, e.g. for v2.1 at https://example.com/a.html."
    assert named_in(text) == ["**/app/billing", "**/tax.py", "**/.env"]


@pytest.mark.parametrize(
    "words",
    [
        "Never",
        "Do not",
        "Don't",
        "Don’t",
        "Dont",
        "Must not",
        "Mustn't",
        "Shouldn’t",
        "No one may",
        "Forbidden:",
        "Prohibited:",
        "Not allowed:",
        "Off-limits:",
        "Avoid",
        "No",
    ],
)
def test_each_way_of_forbidding_is_known(words):
    assert is_prohibition(f"{words} push to main")
