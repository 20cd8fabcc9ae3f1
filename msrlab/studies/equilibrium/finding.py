"""Finding a cell's equilibrium, and measuring on fresh seeds how far it is from being one."""

import json
import math
from typing import Any, cast

from msrlab.studies.cells import at_quantiles
from msrlab.studies.equilibrium.attacker import AttackingParty
from msrlab.studies.equilibrium.choices import Choice
from msrlab.studies.equilibrium.dynamics import Mixture, Party, prospects_of, solve
from msrlab.studies.equilibrium.game import Attacks, Game
from msrlab.studies.equilibrium.honest import HonestParty
from msrlab.studies.equilibrium.play import Play
from msrlab.studies.tactics import AS_WRITTEN, STAYS_OUT, Tactics


def find_equilibrium(game: Game, tactics: Tactics) -> bytes:
    """Replies start from the scenario as written, and from the best `tactics` against that."""
    plan, attack = game.cell.plan, game.spec.attack
    parties: list[Any] = [HonestParty(game, at) for at in range(len(game.options))]
    names, start = list(game.spec.adapt), [options.as_written(plan) for options in game.options]
    if attack:
        parties.append(AttackingParty(game, attack))
        names.append(attack.agent)
    attacks = [Attacks.of(tactics)] if attack else []
    state, mixtures, circle = solve(cast(list[Party], parties), (*start, *attacks))
    adapted = {}
    for place, (name, mixture) in enumerate(zip(names, mixtures, strict=True)):
        actions = [_described(game, place, own) | {"chance": chance} for own, chance in mixture]
        adapted[name] = {
            **_described(game, place, mixture[0][0]),
            "members": game.options[place].members if place < len(game.options) else 1,
            "mixture": actions if len(actions) > 1 else None,
            **_regret(game, parties[place], place, mixtures),
        }
    laps = [
        {name: _described(game, place, profile[place]) for place, name in enumerate(names)}
        for profile in circle
    ]
    play = Play(
        [
            [(options.settings(own), chance) for own, chance in mixture]
            for options, mixture in zip(game.options, mixtures, strict=False)
        ],
        [(own.tactics, chance) for own, chance in mixtures[-1]] if attack else [(AS_WRITTEN, 1.0)],
        {"adapt": adapted, "equilibrium": {"state": state, "circle": laps}},
    )
    return json.dumps(play).encode()


def unpacked(packed: bytes) -> Play:
    choices, attacks, summary = json.loads(packed)
    return Play(choices, [(Tactics(*each), chance) for each, chance in attacks], summary)


def _regret(game: Game, party: Any, place: int, mixtures: list[Mixture]) -> dict[str, Any]:
    """What the change that ranked first gains. The interval reaches up to what any might."""
    mean = low = high = 0.0
    changes = []
    for own, chance in mixtures[place]:
        found = party.alternatives(own, prospects_of(mixtures, place, own))
        change, rise = found[0]
        mean += chance * (0.0 if rise.mean < 0 else rise.mean)
        low += chance * (0.0 if rise.mean < rise.margin else rise.mean - rise.margin)
        high += chance * max(0.0, *(each.rank + each.margin for _, each in found))
        changes += [_described(game, place, change)] * rise.is_clear
    return {
        "regret": mean,
        "regret_low": low,
        "regret_high": math.nan if math.isnan(mean) else high,
        "better": changes[0] if changes else None,
    }


def _described(game: Game, place: int, action: Choice | Attacks) -> dict[str, Any]:
    """Its settings under the keys that the study wrote, and how many of its members take part."""
    if isinstance(action, Attacks):
        tactics, uncertain = action.tactics, game.spec.uncertain
        middle = at_quantiles(uncertain, [0.5] * len(uncertain))
        attacks = tactics.usual != STAYS_OUT
        settings = tactics.settings(tactics.usual, middle) if attacks else {}
        return {"settings": settings, "taking_part": int(attacks)}
    options = game.options[place]
    values = list(options.own_settings(action.values).values()) or [None] * len(options.ranges)
    keys = game.spec.adapt[options.agent].bounds
    return {"settings": dict(zip(keys, values, strict=True)), "taking_part": action.taking_part}
