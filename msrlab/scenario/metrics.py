"""What each metric of a study means."""

from typing import Literal, NamedTuple, TypeAlias

LOWER, NEITHER, HIGHER = -1, 0, 1
# A chance is 0 or 1 in any one run.
Unit: TypeAlias = Literal[
    "price",
    "fraction",
    "chance",
    "nats",
    "brier",
    "money",
    "shares",
    "count",
    "time",
    "mixed",
    "own",
]
SCORE_UNITS: dict[str, Unit] = {"log": "nats", "Brier": "brier"}


class Metric(NamedTuple):
    label: str
    unit: Unit
    better: int
    meaning: str


METRICS = {
    "distortion": Metric(
        "Distortion", "price", LOWER, "The target's fixing less its fixing without the attack."
    ),
    "large_distortion": Metric(
        "Chance of a large distortion",
        "chance",
        LOWER,
        "Whether distortion passed `distortion_above`.",
    ),
    "peak_distortion": Metric(
        "Peak distortion",
        "price",
        LOWER,
        "The widest gap between the quotes with and without the attack.",
    ),
    "distortion_lasts": Metric(
        "Distortion lasts", "time", LOWER, "How long that gap was wider than one point."
    ),
    "attacker_gain": Metric(
        "Attackers' gain", "money", LOWER, "What the attack earns all attackers, less its cost."
    ),
    "attacker_cost": Metric(
        "Attackers' cost",
        "money",
        HIGHER,
        "Their expected trading loss, with fees, fines and other costs.",
    ),
    "outside_loss": Metric(
        "Outsiders' loss",
        "money",
        LOWER,
        "What the attack costs outside the market: those who pay the attackers, and honest "
        "agents who are exposed to a result that was tampered with.",
    ),
    "honest_gain": Metric(
        "Honest traders' gain",
        "money",
        HIGHER,
        "What trading is worth to all honest agents, before any news and under the true law.",
    ),
    "hedger_gain": Metric(
        "Hedgers' gain",
        "money",
        HIGHER,
        "The part of that which goes to agents with an exposure.",
    ),
    "informed_gain": Metric(
        "Speculators' gain",
        "money",
        HIGHER,
        "The part which goes to those with a belief and no exposure, whatever they know.",
    ),
    "perceived_gain": Metric(
        "Perceived gain",
        "money",
        HIGHER,
        "What honest traders think that they gained, by their own final beliefs.",
    ),
    "at_limit": Metric(
        "Traders at a limit",
        "fraction",
        LOWER,
        "The share of honest accounts that end at a position, loss or cash limit.",
    ),
    "unhedged": Metric(
        "Exposure unhedged",
        "fraction",
        LOWER,
        "The hedgers' gaps from best to worst outcome, after trading, as a share of before.",
    ),
    "fixing": Metric(
        "Fixing",
        "price",
        NEITHER,
        "The fixing of the attacker's target, or else of the first outcome.",
    ),
    "happened": Metric(
        "Result",
        "chance",
        NEITHER,
        "Whether the outcome of that fixing was the result.",
    ),
    "abs_error": Metric(
        "Size of the error", "price", LOWER, "How far that fixing is from the truth, either way."
    ),
    "error": Metric(
        "Error", "price", NEITHER, "That fixing less the truth. The parts below add up to it."
    ),
    "error_pool": Metric(
        "Error from beliefs", "price", NEITHER, "The traders' geometric pool less the truth."
    ),
    "error_maker": Metric(
        "Error from the maker",
        "price",
        NEITHER,
        "The maker's pull from there to its opening quote.",
    ),
    "error_hedging": Metric(
        "Error from hedging",
        "price",
        NEITHER,
        "How far what traders need to insure moves the quote.",
    ),
    "error_held_elsewhere": Metric(
        "Error from positions elsewhere", "price", NEITHER, "The same for other markets and deals."
    ),
    "error_other_flow": Metric(
        "Error from other flow",
        "price",
        NEITHER,
        "The pressure of manipulators, noise traders and other such accounts.",
    ),
    "error_lag": Metric(
        "Error from lag", "price", NEITHER, "Trades that were still to come at the fixing."
    ),
    "error_rules": Metric("Error from rules", "price", NEITHER, "What limits and fees held back."),
    "error_averaging": Metric(
        "Error from averaging",
        "price",
        NEITHER,
        "How an averaged fixing differs from the last quote.",
    ),
    "log_score": Metric("Log score", "nats", LOWER, "The fixing's expected log score, in nats."),
    "brier_score": Metric("Brier score", "brier", LOWER, "The fixing's expected Brier score."),
    **{
        key: Metric(label, unit, LOWER, f"{meaning}, in a study of a panel.")
        for pool in ("linear", "geometric")
        for score, unit in SCORE_UNITS.items()
        for key, label, meaning in (
            (
                f"{pool}_pool_{score.lower()}",
                f"{pool.title()} pool's {score} score",
                f"The {score} score of the traders' {pool} pool",
            ),
            (
                f"{score.lower()}_less_{pool}",
                f"{score.title()} score less the {pool} pool's",
                f"The fixing's {score} score less that pool's",
            ),
        )
    },
    "truth_divergence": Metric(
        "Divergence from the truth", "nats", LOWER, "D(truth ‖ fixing), in nats."
    ),
    "pool_divergence": Metric(
        "Divergence from the pool", "nats", LOWER, "D(geometric pool ‖ fixing), in nats."
    ),
    "right_decision": Metric(
        "Chance of the right decision",
        "fraction",
        HIGHER,
        "The chance that the markets choose the option that is truly best, given every signal.",
    ),
    "decision_regret": Metric(
        "Regret of the decision",
        "price",
        LOWER,
        "The favoured outcome's true chance under the best option, less that under the choice.",
    ),
    "wanted_decision": Metric(
        "Chance of the attacker's decision",
        "fraction",
        LOWER,
        "The chance that the markets choose the option that the attacker wants.",
    ),
    "maker_loss": Metric("Maker's loss", "money", LOWER, "The makers' expected loss: the subsidy."),
    "maker_worst_loss": Metric(
        "Maker's worst loss", "money", LOWER, "Their loss in the outcome that is worst for them."
    ),
    "volume": Metric("Volume", "shares", HIGHER, "The sum of all trades' sizes, in shares."),
    "trades": Metric("Trades", "count", NEITHER, "How many trades were made."),
    "deals": Metric("Deals", "count", NEITHER, "How many bilateral deals were struck."),
    "deal_volume": Metric("Volume of deals", "shares", NEITHER, "The sum of all deals' sizes."),
    "bilateral_share": Metric(
        "Business off the exchange",
        "fraction",
        NEITHER,
        "The deals' share of all business, by size.",
    ),
    "fees": Metric("Fees", "money", NEITHER, "The exchange's income from fees and fines."),
    "caught": Metric(
        "Accounts caught", "count", HIGHER, "Dishonest accounts that surveillance flagged."
    ),
    "false_alarms": Metric("False alarms", "count", LOWER, "Honest accounts that it flagged."),
    "objective": Metric(
        "Objective", "mixed", HIGHER, "The weighted sum of metrics that decides which rule wins."
    ),
}
ERROR_PARTS = [name for name in METRICS if name.startswith("error_")]
# An objective with any of these puts its own price on accuracy.
ACCURACY = {
    "abs_error",
    "right_decision",
    "decision_regret",
    *(n for n, each in METRICS.items() if each.unit in SCORE_UNITS.values()),
}
# Each group has these, under names such as `gain.farmers`.
BY_GROUP = {
    "gain": Metric(
        "Gain of", "money", HIGHER, "What trading is worth to the group, as in `honest_gain`."
    ),
    "payoff": Metric(
        "Expected payoff of", "money", HIGHER, "The group's payoff, expected under the truth."
    ),
}
# Each of several markets has these.
BY_MARKET = {
    name: METRICS[name]._replace(label=f"{METRICS[name].label} in")
    for name in ("fixing", "distortion", "abs_error", "log_score", "brier_score")
}
# Each contract has these.
BY_CONTRACT = {
    "agreed": Metric("Chance of agreeing on", "chance", NEITHER, "Whether it was signed."),
    "fee": Metric("Fee for", "money", NEITHER, "What the buyer paid, in the runs where it signed."),
    "surplus": Metric("Surplus of", "money", HIGHER, "What the two then gained together."),
}


def is_welfare(name: str) -> bool:
    """Whether a whole block gives one estimate of it, or of a part of it."""
    whole = ("honest_gain", "hedger_gain", "informed_gain", "outside_loss", "objective")
    return name in whole or name.startswith("gain.")


def describe(name: str) -> Metric:
    if name in METRICS:
        return METRICS[name]
    if "." not in name:  # The summary's `own_metrics` knows more.
        return Metric(name, "own", NEITHER, "A metric of the user's own.")
    kind, _, subject = name.partition(".")
    metric = (BY_GROUP | BY_CONTRACT | BY_MARKET)[kind]
    return metric._replace(label=f"{metric.label} {subject}")
