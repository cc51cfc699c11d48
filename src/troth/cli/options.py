"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from troth.cli.run import choice
from troth.model.memory import Kind, Layer

about = click.option("--about", metavar="SUBJECT", required=True, help="Such as customer:alice.")
as_of = click.option("--as-of", metavar="DATE", help="As it was recorded then.")
valid_at = click.option("--valid-at", metavar="DATE", help="What held then. [--as-of, or now]")
kind = click.option("--kind", type=choice(Kind), help="Only this kind.")
layer = click.option("--layer", type=choice(Layer), help="L1 identity facts, or L2 conventions.")
limit = click.option("--limit", type=click.IntRange(1), metavar="N", help="At most this many.")
offset = click.option("--offset", type=click.IntRange(0), metavar="N", default=0, help="Skip some.")
text = click.option("--text", is_flag=True, help="Show the memories' words too.")
reason = click.option("--reason", metavar="TEXT", help="Kept with the decision.")


def together(*declarations: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Several options as one decorator."""
    return lambda function: reduce(lambda f, declare: declare(f), reversed(declarations), function)


page = together(limit, offset)
clocks = together(as_of, valid_at)
kinds = together(kind, layer)
