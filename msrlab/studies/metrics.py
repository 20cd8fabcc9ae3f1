"""The metrics of one run. One that the run does not define is left out."""

import math
from typing import NamedTuple

import numpy as np

from msrlab.analysis import attack
from msrlab.analysis.accounts import Standing, standing
from msrlab.analysis.conduct import is_dishonest, surveillance
from msrlab.analysis.explanation import Explanation, explain
from msrlab.analysis.summary import fees_collected, maker_payoff
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.forecasts.divergences import relative_entropy
from msrlab.exchange.forecasts.scores import expected_brier_score, expected_log_score
from msrlab.scenario.plan import Plan
from msrlab.simulation.simulate import simulate
from msrlab.simulation.world import World
from msrlab.studies.catalogue import ERROR_PARTS

Metrics = dict[str, float]
NATS_IN_A_BIT = math.log(2)


class Focus(NamedTuple):
    """What a cell's metrics are about."""

    market: int | None
    band: int
    attacker: int | None
    distortion_above: float
    pools: bool = False  # Whether to score the pools beside the fixing.


def measure(plan: Plan, seed: int, focus: Focus) -> Metrics:
    """Run `plan`, and again without its attackers if it has any."""
    at_fixing: list[tuple[Explanation, Vector]] = []

    def look(world: World, market: int) -> None:
        if market == focus.market:
            at_fixing.append((explain(world, market), world.operator.log_quote(market)))

    world = simulate(plan, seed, on_fixing=look)
    law = None if world.posterior is None else attack.after_tampering(world, world.posterior)
    metrics = _welfare(world, standing(world), law) | _activity(world, law)
    if focus.market is not None:
        metrics |= _accuracy(world, focus.market, focus.band, law, *at_fixing[0])
        band_of = plan.listings[focus.market].band_of
        for result in world.operator.journal.rows("result"):
            metrics["happened"] = band_of[result["outcome"]] == focus.band
        if focus.pools and law is not None:
            metrics |= _pools(at_fixing[0][0], np.bincount(band_of, law).astype(float), metrics)
    if focus.attacker is not None:
        calm = simulate(plan, seed, without=attack.attackers(plan), population=world.population)
        metrics |= _attack(world, calm, focus.attacker, focus.distortion_above)
    return metrics


def _attack(world: World, calm: World, attacker: int, large: float) -> Metrics:
    distortion = attack.distortion(world, calm, attacker)
    gap, books = attack.gap(world, calm, attacker), attack.accounting(world, calm, attacker)
    return {
        "distortion": distortion,
        "large_distortion": distortion > large,
        "peak_distortion": gap.peak(),
        "distortion_lasts": gap.lasts(world.plan.duration),
        "attacker_gain": books.gain,
        "attacker_cost": books.outside_payment - books.gain,
        "outside_loss": books.outside_payment,
    }


def _accuracy(
    world: World, market: int, band: int, law: Vector | None, why: Explanation, log_quote: Vector
) -> Metrics:
    fixing, pool = world.operator.fixings[market], why.pools.geometric_pool
    metrics = {"fixing": fixing[band]}
    if pool is not None:
        metrics["pool_divergence"] = NATS_IN_A_BIT * relative_entropy(pool, fixing)
    if pool is not None and why.terms is not None:
        averaged = world.plan.scenario.rules.fixing == "average"
        log_fixing = np.log(np.maximum(fixing, 1e-300)) if averaged else log_quote
        pulls = np.concatenate((why.terms[1:], [log_fixing - log_quote]))
        metrics.update(zip(ERROR_PARTS[1:], in_price(pulls, pool, fixing, band), strict=True))
    if law is not None:
        truth = np.bincount(world.plan.listings[market].band_of, law).astype(float, copy=False)
        metrics |= {
            "error": fixing[band] - truth[band],
            "abs_error": abs(fixing[band] - truth[band]),
            "log_score": expected_log_score(fixing, truth),
            "brier_score": expected_brier_score(fixing, truth),
            "truth_divergence": NATS_IN_A_BIT * relative_entropy(truth, fixing),
        }
        if pool is not None:
            metrics["error_pool"] = pool[band] - truth[band]
    return metrics


def _pools(why: Explanation, truth: Vector, fixing: Metrics) -> Metrics:
    """Each pool's scores, and by how much the fixing's are higher."""
    metrics = {}
    for kind, pool in (("linear", why.pools.linear_pool), ("geometric", why.pools.geometric_pool)):
        for name, score in (("log", expected_log_score), ("brier", expected_brier_score)):
            if pool is not None:
                metrics[f"{kind}_pool_{name}"] = own = score(pool, truth)
                metrics[f"{name}_less_{kind}"] = fixing[f"{name}_score"] - own
    return metrics


def in_price(pulls: Matrix, start: Vector, end: Vector, band: int) -> list[float]:
    """Share out one band's change of price among `pulls`, which add up to ln end - ln start.

    With d that sum and k the band, end_k - start_k = Σ_j L(end_k start_j, start_k end_j)(d_k - d_j)
    exactly, where L is the logarithmic mean. That is linear in d, so no order of pulls is favoured.
    """
    apart = pulls[:, band, None] - pulls
    total = np.maximum(np.abs(apart.sum(axis=0)), 1e-300)
    larger = np.maximum(end[band] * start, start[band] * end)
    shares: list[float] = (apart @ (larger * (-np.expm1(-total) / total))).tolist()
    return shares


def _welfare(world: World, stands: Standing, law: Vector | None) -> Metrics:
    groups, ledger = world.plan.groups, world.exchange.ledger
    gains = stands.group_gain.tolist()
    metrics = {f"gain.{group.name}": gain for group, gain in zip(groups, gains, strict=True)}
    if law is not None:
        for group, payoff in zip(groups, (stands.payoff @ law).tolist(), strict=True):
            metrics[f"payoff.{group.name}"] = payoff
    hedgers = informed = exposed = left = 0.0
    accounts = free = 0
    for index, group in enumerate(groups):
        if is_dishonest(group):
            continue
        accounts += group.members
        free += stands.bound_counts[index, 0]
        if group.beliefs is None:
            continue
        exposure = ledger.exposure[index].tolist()
        if (
            max(exposure) > min(exposure)
            and ledger.accounts["exposure_scale"][group.accounts].any()
        ):
            own = np.arange(group.accounts.start, group.accounts.stop)
            before = world.operator.exposures(own)
            exposed += spans(before).sum()
            left += spans(before + world.operator.payoffs(own)).sum()
            hedgers += gains[index]
        else:
            informed += gains[index]
    metrics |= {
        "honest_gain": hedgers + informed,
        "informed_gain": informed,
        "hedger_gain": hedgers,
    }
    if accounts:
        metrics["at_limit"] = 1 - free / accounts
    if exposed:
        metrics["unhedged"] = left / exposed
    return metrics


def _activity(world: World, law: Vector | None) -> Metrics:
    listings, trades = world.plan.listings, world.tape.trades
    loss, volume = np.zeros(len(world.plan.outcomes)), 0.0
    for index, listing in enumerate(listings):
        loss -= maker_payoff(world, index)[listing.band_of]
        here = slice(None) if len(listings) == 1 else trades.market == index
        volume += spans(trades.shares[here, : len(listing.bands)]).sum()
    metrics = {
        "maker_worst_loss": loss.max(),
        "volume": volume,
        "trades": len(trades.time),
        "fees": fees_collected(world),
    }
    if law is not None:
        metrics["maker_loss"] = loss @ law
    if world.plan.scenario.rules.surveillance is not None:
        flags = surveillance(world)
        metrics |= {"caught": flags["caught"], "false_alarms": flags["false_alarms"]}
    return metrics


def spans(rows: Matrix) -> Vector:
    """Each row's largest entry less its least. NumPy is slow along short rows, so it is turned."""
    columns = np.ascontiguousarray(rows.T)
    return np.asarray(columns.max(axis=0) - columns.min(axis=0))
