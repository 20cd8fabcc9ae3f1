"""The `[study]` table."""

import math
from bisect import bisect_left
from itertools import pairwise
from statistics import NormalDist
from typing import Annotated, Any, Self, TypeAlias

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from msrlab.scenario.draws import Drawn, LognormalForm, Uniform, UniformForm, law_of
from msrlab.scenario.fields import Count, Fraction, Name, Number, Table

LAW_KEYS = {"low", "high", "median", "sigma", "values", "sets"}
WHOLE_NUMBERS = ("accounts", "count")


def dotted(table: Any) -> Any:
    """TOML reads an unquoted `a.b = 1` as nested tables. Under a quoted key, a table is a value."""
    if not isinstance(table, dict):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict) and value and "." not in key and not value.keys() <= LAW_KEYS:
            flat |= {f"{key}.{rest}": inner for rest, inner in dotted(value).items()}
        else:
            flat[key] = value
    return flat


def _as_law(value: Any) -> Any:
    if isinstance(value, list) and len(value) == 2:
        return {"low": value[0], "high": value[1]}
    if not isinstance(value, dict | Table):
        raise ValueError("must be a range, such as [100, 800]")
    return value


def _as_cell(value: Any) -> Any:
    if type(value) not in (int, str, dict):
        raise ValueError("must be a variant's name, a table of settings, or a number from 1")
    return dotted(value)


Settings: TypeAlias = Annotated[dict[str, Any], BeforeValidator(dotted)]
Texts: TypeAlias = Annotated[
    list[Name],
    BeforeValidator(
        lambda v: v if isinstance(v, list) else [v], json_schema_input_type=list[Name] | Name
    ),
]
Ends: TypeAlias = Annotated[list[Number], Field(min_length=2, max_length=2)]
Bounds: TypeAlias = Annotated[
    Uniform, BeforeValidator(_as_law, json_schema_input_type=Ends | Uniform)
]


class JointDraws(Table):
    """Equally likely draws of several keys at once, in the order of a number that sums each up."""

    values: Annotated[list[Number], Field(min_length=2)]
    """That number for each draw, rising."""
    sets: Annotated[
        dict[str, list[Any]], BeforeValidator(dotted), Field(min_length=1, exclude=True)
    ]
    """KEY = its value in each draw."""

    @model_validator(mode="after")
    def _lined_up(self) -> Self:
        if any(one >= other for one, other in pairwise(self.values)):
            raise ValueError("each of `values` must be above the one before")
        for key, column in self.sets.items():
            if len(column) != len(self.values):
                raise ValueError(f"{key} needs {len(self.values)} values, one for each draw")
        return self


Uncertain: TypeAlias = Drawn | JointDraws


def _form_of_guess(value: Any) -> str:
    joint = isinstance(value, dict) and value.keys() & JointDraws.model_fields
    return "(joint)" if joint or isinstance(value, JointDraws) else law_of(value)


Guess: TypeAlias = Annotated[
    Annotated[
        UniformForm | LognormalForm | Annotated[JointDraws, Tag("(joint)")],
        Discriminator(_form_of_guess),
    ],
    BeforeValidator(_as_law, json_schema_input_type=Ends | Uncertain),
]


def quantile(law: Uncertain, share: float) -> float:
    if isinstance(law, JointDraws):
        return law.values[min(int(share * len(law.values)), len(law.values) - 1)]
    if isinstance(law, Uniform):
        return law.low + share * (law.high - law.low)
    return law.median * math.exp(law.sigma * NormalDist().inv_cdf(min(max(share, 1e-9), 1 - 1e-9)))


def fitted_to(key: str, value: float) -> Any:
    """A number from a range, in the form that `key` takes."""
    last = key.rpartition(".")[2]
    return round(value) if last in WHOLE_NUMBERS else [value] if last == "times" else value


def set_by(key: str, law: Uncertain, value: float) -> dict[str, Any]:
    """The scenario's keys in a run for which `key` drew this value."""
    if isinstance(law, JointDraws):
        draw = bisect_left(law.values, value)
        return {name: column[draw] for name, column in law.sets.items()}
    return {key: fitted_to(key, value)}


class Ranges(Table):
    """A table whose other keys are each KEY = [low, high]."""

    model_config = Table.model_config | {"extra": "allow"}
    __pydantic_extra__: dict[str, Bounds]

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, data: Any) -> Any:
        return dotted(data)

    @property
    def bounds(self) -> dict[str, Uniform]:
        return self.__pydantic_extra__


class Attack(Ranges):
    """The attacker's settings to search in each cell, as KEY = [low, high]; by default all."""

    agent: Name
    """The attacker who adapts."""
    replications: Annotated[Count, Field(le=10_000)] = 16
    """How many seeds each attack is tried on. The study reports on other seeds."""


class Adapt(Ranges):
    """What each member of an honest agent may choose, as KEY = [low, high]. Any may stay out."""

    replications: Annotated[Count, Field(le=10_000)] = 100
    """How many seeds each choice is tried on. The best are compared on more."""

    def ranges(self, agent: str) -> dict[str, Uniform]:
        """By the key within the agent's entry, whether it is written bare or in full."""
        own = {key.removeprefix(f"agents.{agent}."): ends for key, ends in self.bounds.items()}
        if len(own) < len(self.bounds):
            raise ValueError(f"`adapt.{agent}` gives one key two ranges: remove one")
        return own


class Panel(Table):
    """One replication for each question in the file of [agents.forecasts]."""

    question: Annotated[Texts, Field(min_length=1)]
    """The columns that tell questions apart."""
    result: Annotated[Texts, Field(min_length=1)]
    """What happened: 1 for the first of two outcomes, a name, or a column for each outcome."""
    result_codes: Texts = Field(default_factory=list)
    """How `result` writes each column of `probability`, or the first outcome and the second."""
    threshold: Texts = Field(default_factory=list)
    """When an amount in `result` means the first outcome, such as "<=0.2"."""
    file: str | None = None
    """A second CSV file that holds `result`."""
    on: Texts = Field(default_factory=list)
    """The columns that join the two files; by default `question`."""
    missing: Texts = Field(default_factory=list)
    """Texts in `result` that mean that there is none yet."""
    cluster: Texts | None = None
    """Questions that agree in these columns are related: by default a date; [] for none."""

    @model_validator(mode="after")
    def _joins_a_file(self) -> Self:
        if self.on and not self.file:
            raise ValueError("`on` joins a second file: add `file`, or remove `on`")
        return self


class Study(Table):
    """Many runs of the scenario, to compare rules."""

    replications: Annotated[Count, Field(le=100_000_000)] = 100
    """Runs in each cell. Every cell uses the same seeds."""
    block: Annotated[Count, Field(le=10_000)] | None = None
    """How many replications share their people and uncertain values, to measure welfare."""
    vary: Annotated[
        dict[str, Annotated[list[Any], Field(min_length=1)]], BeforeValidator(dotted)
    ] = {}  # noqa: RUF012
    """KEY = a list of values. There is a cell for each combination."""
    variants: dict[str, Settings] = {}  # noqa: RUF012
    """Named sets of KEY = value. Each is crossed with `vary`."""
    baseline: Annotated[int | str | dict[str, Any], BeforeValidator(_as_cell)] = 1
    """The cell that others are compared with: a variant's name, settings, or a number from 1."""
    attack: Attack | None = None
    adapt: dict[str, Adapt] = {}  # noqa: RUF012
    """AGENT = what it may choose for itself under each rule."""
    panel: Panel | None = None
    uncertain: Annotated[dict[str, Guess], BeforeValidator(dotted)] = {}  # noqa: RUF012
    """KEY = [low, high] or { median, sigma }, or NAME = joint draws; anew for each block."""
    market: Name | None = None
    """Whose fixing is judged: by default the attacker's market, or else the first."""
    metrics: Annotated[list[str], Field(min_length=1)] | None = None
    """The metrics to show first. All built-in ones are computed and saved."""
    frontier: list[str] | None = None
    """The two metrics to trade off: by default distortion or Brier score, and honest gain."""
    objective: Annotated[dict[str, Number], BeforeValidator(dotted)] | None = None
    """METRIC = weight. The rule with the highest weighted sum wins; {} for no winner."""
    distortion_above: Fraction = 0.05
    """`large_distortion` is the chance that distortion passes this."""

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        roles = self.roles()
        if len(set(roles["uncertain"])) < len(roles["uncertain"]):
            twice = max(roles["uncertain"], key=roles["uncertain"].count)
            raise ValueError(f"`uncertain` draws {twice} twice: keep it in one place")
        for index, (role, keys) in enumerate(roles.items()):
            for other, other_keys in list(roles.items())[:index]:
                for key in keys:
                    if key in other_keys:
                        raise ValueError(f"{key} is in both `{other}` and `{role}`: keep it in one")
            for key in keys:
                if key.partition(".")[0] in ("seed", "population_seed", "study"):
                    raise ValueError(f"`{role}` cannot change {key}: every cell shares it")
        return self

    def named_metrics(self) -> list[str]:
        named = [*(self.metrics or ()), *(self.frontier or ()), *(self.objective or ())]
        return list(dict.fromkeys(named))

    def roles(self) -> dict[str, list[str]]:
        """The scenario keys that each part of the study sets."""
        return {
            "variants": list(dict.fromkeys(key for each in self.variants.values() for key in each)),
            "vary": list(self.vary),
            "uncertain": [
                name
                for key, law in self.uncertain.items()
                for name in set_by(key, law, quantile(law, 0))
            ],
            "attack": list(self.attack.bounds) if self.attack else [],
            "adapt": [
                f"agents.{agent}.{key}"
                for agent, party in self.adapt.items()
                for key in (*party.ranges(agent), "absent")
            ],
        }
