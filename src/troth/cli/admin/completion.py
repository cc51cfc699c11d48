"""`troth completion`."""

import click
from click.shell_completion import get_completion_class

from troth.cli.run import Run, command


@command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(run: Run, shell: str) -> None:
    """Print the script for completing commands in a shell.

    Add `eval "$(troth completion bash)"` to ~/.bashrc, the same with zsh to ~/.zshrc, or
    `troth completion fish | source` to fish's config.fish.
    """
    kind = get_completion_class(shell)
    assert kind
    root = click.get_current_context().find_root().command
    script = kind(root, {}, "troth", "_TROTH_COMPLETE").source()
    run.show({"script": script}, lambda _: click.echo(script))
