"""What a strategy declares. The rest of the product knows a strategy only by this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from msrlab.agents.utility import EXPONENTIAL


@dataclass(frozen=True, eq=False)
class Traits:
    # Fields of a member's record, which saved runs keep, and the key that fills each.
    member_fields: Mapping[str, str] = field(default_factory=dict)
    group_fields: tuple[str, ...] = ()  # Keys kept in its group's record. Both are 0 for others.
    # A kernel that revises, in place, the log belief that the prior and the signals give.
    belief: Callable[..., None] | None = None
    # A kernel that drafts an order, and returns whether to send it and the rules that cut it.
    order: Callable[..., tuple[bool, int]] | None = None
    utility: int = EXPONENTIAL

    compiled: bool = False  # The crowd serves it, with no Python at an arrival.
    optimises: bool = False  # It makes the trade that most raises its utility.
    reads_quote: bool = False  # Its belief depends on its first market's quote.
    reads_tape: bool = False  # It infers others' signals from their trades.
    heeds_disclosure: bool = False
    random: bool = False  # It may act by chance even when it comes at set times.
    attacks: bool = False  # It pushes a target in its first market.
    sets_own_aim: bool = False  # It can work out how far to push.
    tampers: bool = False  # It may change the result, so its target is an outcome and no band.
    replays: bool = False  # A log says when it trades, and to what price.

    @property
    def wealth_effect(self) -> bool:
        """Whether its risk tolerance follows its wealth, so that no closed form holds for it."""
        return self.utility != EXPONENTIAL
