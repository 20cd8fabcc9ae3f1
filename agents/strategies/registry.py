"""The strategies that bring kernels or fields, and the records through which kernels find them."""

import numpy as np

from msrlab.agents.strategies import herder, kelly, noise, utility
from msrlab.agents.strategies.traits import Traits
from msrlab.agents.traders import Traders, own_belief
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.compiled.switch import switch
from msrlab.exchange.state import Exchange

COMPILED = (utility.TRAITS, herder.TRAITS, kelly.TRAITS, kelly.TRUSTING, noise.TRAITS)

_BELIEFS = list(dict.fromkeys(each.belief for each in COMPILED if each.belief))
_ORDERS = list(dict.fromkeys(each.order for each in COMPILED if each.order))
_revise, draft_order = switch(_BELIEFS), switch(_ORDERS)
NONE = -1

_MEMBER_FIELDS = dict.fromkeys(name for each in COMPILED for name in each.member_fields)
GROUP_FIELDS = sorted({name for each in COMPILED for name in each.group_fields})
# Without constant risk aversion, `tolerance` is infinite.
MEMBER = np.dtype([(name, "f8") for name in ("tolerance", *_MEMBER_FIELDS, "stake")])
GROUP = np.dtype(
    [
        ("first", "i8"),
        ("members", "i8"),
        ("accounts_each", "i8"),  # A member's accounts lie side by side.
        ("has_belief", "i8"),
        ("enters", "f8"),
        ("leaves", "f8"),
        ("watches", "i8"),  # Its first market.
        *((name, "i8") for name in ("belief", "order", "utility", "optimises")),
        *((name, "f8") for name in GROUP_FIELDS),
    ]
)


def numbered(traits: Traits) -> tuple[int, ...]:
    """A group's `belief`, `order`, `utility` and `optimises`."""
    belief = _BELIEFS.index(traits.belief) if traits.belief else NONE
    order = _ORDERS.index(traits.order) if traits.order else NONE
    return belief, order, traits.utility, traits.optimises


@kernel
def believe(traders: Traders, exchange: Exchange, account: int, group: int, out: Vector) -> None:
    """The log of the belief that the account trades on, plus any constant."""
    own_belief(traders, account, group, out)
    belief = traders.groups[group].belief
    if belief != NONE:
        _revise(belief, traders, exchange, account, group, exchange.markets.log_quote, out)


@entry
def revise_each(
    traders: Traders, exchange: Exchange, account: int, group: int, quotes: Vector, beliefs: Matrix
) -> None:
    """What the account's strategy would make of each of these log beliefs, at these log quotes."""
    for row in range(len(beliefs)):
        _revise(
            traders.groups[group].belief, traders, exchange, account, group, quotes, beliefs[row]
        )
