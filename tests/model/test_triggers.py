import shlex
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth.model.shell import commands, folder_after
from troth.model.triggers import any_matches, error_matches


def command_matches(patterns, script, *place):
    return any_matches(patterns, commands(script, *place))


PUSH = "git push --force"


@pytest.mark.parametrize(
    ("pattern", "script"),
    [
        (PUSH, "git push origin main --force"),
        (PUSH, "git push -fu origin main"),
        (PUSH, "make test && git -C ../shop push --force 2>&1 | tail"),
        (PUSH, "(cd shop; git push \\\n  --force)"),
        (PUSH, "sudo -u ana env A=1 timeout 30 /usr/bin/git push --force"),
        (PUSH, "bash -lc 'git fetch && git push --force'"),
        (PUSH, "bash -lc git push --force"),
        (PUSH, 'echo "pushed: $(git push --force)"'),
        (PUSH, "echo `git push --force`"),
        (PUSH, "if true; then git push --force; fi"),
        (PUSH, "bash <<EOF\ngit push --force\nEOF"),
        (PUSH, "git commit -m \"$(cat <<'EOF'\nIt's done (at last\nEOF\n)\" && git push --force"),
        ("git push main", "git push origin HEAD:main"),
        ("git push main", "git push origin fix:refs/heads/main"),
        ("rm -rf", "rm -f -R build"),
        ("rm -rf", "find . -name dist -exec rm -rf {} +"),
        ("rm build", "rm dist ./build/"),
        ("pytest -x", "uv run --with rich pytest -xq"),
        ("go test -tags=slow", "go test -tags slow ./..."),
        ("cat *.env", "cat 'prod.env'"),
        ("* <unquoted:[>", "git add app/[id]/page.tsx"),
        ("* <unquoted:(>", "git add app/(shop)/page.tsx"),
        ("make test !DB_URL=", "OTHER=1 make test"),
        ("make test !DB_URL=", "(export DB_URL=x); make test"),
        ("go test *slow* !-tags", "go test ./slow/..."),
        ("npm run lint <in:web>", "cd web && npm run lint"),
        ("* <path-from-top>", "cd web && git add web/app.ts"),
    ],
)
def test_a_pattern_matches(pattern, script):
    assert command_matches([pattern], script)


@pytest.mark.parametrize(
    ("pattern", "script"),
    [
        (PUSH, "git push"),
        (PUSH, "git push --force-with-lease"),
        (PUSH, "git push; rm --force x"),
        (PUSH, "git stash push --force"),
        (PUSH, "git commit -m 'never git push --force'"),
        (PUSH, 'echo "a; git push --force"'),
        (PUSH, "echo git push --force"),
        (PUSH, "ls # && git push --force"),
        (PUSH, "cat > notes <<'EOF'\ngit push --force\nEOF"),
        (PUSH, 'git commit -m "$(cat <<\'EOF\'\nSay "no"\ngit push --force\nEOF\n)"'),
        ("git push", "git commit -m push"),
        ("go test -race", "go test -cover -tags x"),
        ("rg", "command -v rg"),
        ("* <unquoted:[>", "git add 'app/[id]/page.tsx' app/\\[id\\]"),
        ("* <unquoted:[>", "if [ -f x ]; then echo ${list[0]}; fi"),
        ("make test !DB_URL=", "DB_URL=x make test"),
        ("make test !DB_URL=", "export DB_URL=x && make test"),
        ("make test !DB_URL=", "source .env && make test"),
        ("npm run lint <in:web>", "(cd web && ls); npm run lint"),
        ("* <path-from-top>", "git add web/app.ts"),
        ("", "ls"),
    ],
)
def test_a_pattern_does_not_match(pattern, script):
    assert not command_matches([pattern], script)


def test_the_shell_s_folder_is_followed():
    assert command_matches(["* <path-from-top>"], "ls web/src", "web")
    assert not command_matches(["* <path-from-top>"], "cd /shop && ls web/src", "web", "/shop")
    assert folder_after("cd /shop/web && cd ../api", None, "/shop") == "api"
    assert folder_after("cd /shopping", "", "/shop") is None


def test_an_error_is_found_in_any_line():
    assert error_matches(["no such  table: *"], "ran\n\x1b[31mError: No such table: carts")
    assert not error_matches(["no such * carts"], "no such\ncarts")
    assert not error_matches(["*", ""], "anything")


@given(st.lists(st.text(st.characters(exclude_characters="\r")), max_size=5))
def test_quoted_words_are_read_back_and_run_nothing(words):
    [command] = commands(f"echo {shlex.join(words)}")
    assert [word.text for word in command.words] == words


@given(st.lists(st.sampled_from([*"'\"\\$`(){}<>&|;#\n a/=", "<<E", "E", "eval ", "sh -c "])))
def test_any_text_is_read_to_its_end(pieces):
    assert isinstance(commands("".join(pieces)), list)


def test_deep_nesting_is_no_error():
    assert command_matches(["ls"], "$(" * 5000 + "; ls")


def test_matching_imports_nothing_heavy():
    code = "import sys, troth.model.triggers, troth.model.failures; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"msgspec", "numpy", "click"} & set(loaded)
