"""An account's cash must cover its worst losses."""

from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.ledger import free_cash
from msrlab.exchange.rules.rule import Room, Rule, is_spent
from msrlab.exchange.state import Exchange, Ticket

BIT = 4


@kernel
def _budget(exchange: Exchange, ticket: Ticket) -> float:
    spent: float = exchange.ledger.spent[ticket.account, ticket.market]
    return max(0.0, free_cash(exchange, ticket.account) + max(0.0, -spent))


@kernel
def _binds(exchange: Exchange, ticket: Ticket, room: Room) -> bool:
    return room.budget_rule == BIT and is_spent(exchange, ticket, room.budget)


RULE = Rule("cash", "cash or budget", BIT, budget=_budget, binds=_binds)
