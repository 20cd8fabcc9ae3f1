"""The `[series]` table: the same markets again and again, with wealth carried over."""

from typing import Annotated

from pydantic import Field

from msrlab.scenario.fields import Count, Table


class Series(Table):
    """Repeat the scenario on fresh outcomes. Each agent starts a round with what it has left."""

    rounds: Annotated[Count, Field(le=10_000)]
    """How many rounds, the run itself being the first."""
