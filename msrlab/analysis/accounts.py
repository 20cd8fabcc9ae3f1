"""How each group stands: payoff, gain, largest position, and how many are at a limit."""

import math
from typing import NamedTuple

import numpy as np

from msrlab.agents.strategies.registry import believe
from msrlab.agents.traders import Traders
from msrlab.agents.unrolling import unrolled
from msrlab.agents.utility.registry import gain, marginal_prices
from msrlab.analysis.costs import outside_costs
from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.ledger import add_payoff
from msrlab.exchange.rules.registry import LIMITS, limits_reached
from msrlab.exchange.rules.room import room_for
from msrlab.exchange.state import Exchange, ticket_for
from msrlab.exchange.vectors import highest, normalise
from msrlab.simulation.world import World


class Standing(NamedTuple):
    payoff: Matrix  # By group and outcome.
    gain: Vector  # By account: an owner's is on its first. NaN without a belief.
    group_gain: Vector
    position: Matrix  # By group and market: the largest of any account.
    bound: Indices  # By account: the limits that it is at in some market, as bits.
    bound_counts: Indices  # By group and set of limits: how many accounts.


def standing(world: World) -> Standing:
    plan = world.plan
    groups, accounts = len(plan.groups), plan.accounts
    result = Standing(
        np.zeros((groups, len(plan.outcomes))),
        np.zeros(accounts),
        np.zeros(groups),
        np.zeros((groups, len(plan.listings))),
        np.zeros(accounts, np.int8),
        np.zeros((groups, sum(LIMITS.values()) + 1), np.int64),
    )
    _tally(world.traders, world.exchange, result)
    if len(costs := outside_costs(world)):
        result.gain[:] -= costs
        result.group_gain[:] -= np.bincount(world.population.accounts["group"], costs, groups)
    return result


class Valuations(NamedTuple):
    """By account, and the first two by outcome."""

    beliefs: Matrix  # Those that they trade on.
    marginal_prices: Matrix  # NaN for one that is ruined whatever happens.
    tolerance: Vector  # At its present wealth.


def valuations(world: World, accounts: Indices) -> Valuations:
    beliefs, prices = np.empty((2, len(accounts), len(world.plan.outcomes)))
    found = Valuations(beliefs, prices, np.empty(len(accounts)))
    _value(world.traders, world.exchange, accounts.astype(np.int64), found)
    prices[found.tolerance == 0] = np.nan
    return found


@entry
@unrolled
def _tally(traders: Traders, exchange: Exchange, out: Standing) -> None:
    payoff = traders.scratch.by_band
    for index in range(len(traders.groups)):
        group = traders.groups[index]
        for member in range(group.members):
            owner = group.first + member * group.accounts_each
            for k in range(len(payoff)):
                payoff[k] = 0.0
            for account in range(owner, owner + group.accounts_each):
                add_payoff(exchange, account, 1.0, payoff)
                for k in range(len(payoff)):
                    payoff[k] -= exchange.ledger.accounts[account].fines
                out.bound[account] = _limits_reached(
                    traders, exchange, account, out.position[index]
                )
                out.bound_counts[index, out.bound[account]] += 1
            for k in range(len(payoff)):
                out.payoff[index, k] += payoff[k]
            out.gain[owner] = math.nan
            if group.has_belief:
                out.gain[owner] = gain(group.utility, traders, exchange, owner, index, payoff)
            out.group_gain[index] += out.gain[owner]


@kernel
def _limits_reached(traders: Traders, exchange: Exchange, account: int, largest: Vector) -> int:
    reached = 0
    for market in range(len(largest)):
        ticket = ticket_for(exchange, 0.0, account, market)
        if traders.visits[ticket.group, market]:
            room = room_for(exchange, ticket, math.inf)
            largest[market] = max(largest[market], highest(room.held))
            reached |= limits_reached(exchange, ticket, room)
    return reached


@entry
def _value(traders: Traders, exchange: Exchange, accounts: Indices, out: Valuations) -> None:
    logs = traders.scratch.log_marginal
    for row in range(len(accounts)):
        group = exchange.ledger.accounts[accounts[row]].group
        believe(traders, exchange, accounts[row], group, logs)
        normalise(logs, out.beliefs[row])
        utility = traders.groups[group].utility
        out.tolerance[row] = marginal_prices(utility, traders, exchange, accounts[row], logs)
        normalise(logs, out.marginal_prices[row])
