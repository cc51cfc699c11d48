"""Entries that record a repair. They add no row to any table."""

from troth.model import events
from troth.store.projection.change import Change, handles


@handles
def _signing_key_replaced(change: Change, event: events.SigningKeyReplaced) -> None:
    """The key itself stays outside the database."""


@handles
def _clock_corrected(change: Change, event: events.ClockCorrected) -> None:
    """It takes effect in `journal.replay`, which gives the earlier entries their new times."""
