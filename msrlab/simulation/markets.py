"""The exchange's own processes: rule changes, fixings and closes."""

from msrlab.agents.streams import stream
from msrlab.exchange.fixing import close, fix
from msrlab.exchange.surveillance import Watch, investigate
from msrlab.simulation.clock import Clock, Phase, Process
from msrlab.simulation.world import World


def fixing_time(world: World, market: int) -> float:
    listing, rules = world.plan.listings[market], world.plan.scenario.rules
    if rules.fixing != "random":
        return listing.fixes
    early = stream(world.seed, "markets", listing.name, "fixing").random()
    return listing.fixes - early * rules.window_before(listing.fixes)


def life_of_market(world: World, clock: Clock, market: int) -> Process:
    listing, rules = world.plan.listings[market], world.plan.scenario.rules
    yield clock.at(fixing_time(world, market), Phase.FIXING, market)
    fix(world.operator, clock.now, market, rules.averaged_over(listing.fixes))
    if world.on_fixing is not None:
        world.time = clock.now
        world.on_fixing(world, market)
    if rules.surveillance is not None:
        investigate(world.operator, clock.now, market, Watch(**dict(rules.surveillance)))
    if listing.fixes < listing.closes:
        yield clock.at(listing.closes, Phase.FIXING, market)
    close(world.operator, clock.now, market)


def change_rules(world: World, clock: Clock) -> Process:
    for change in world.plan.term_changes:
        yield clock.at(change.time, Phase.RULES)
        world.operator.change_terms(*change)
