from pydantic import Field

from rowcall.domain.method_settings.base import Budget, MethodSettings, StartingLabels


class StreamSettings(MethodSettings):
    """What SLS2 shares with its baselines."""

    starting_labels: StartingLabels = Field(
        100, description="Labels to collect before the stream starts."
    )
    budget: Budget = Field(
        0.3,
        description="Labels to ask for after the starting ones: a count, or below 1 a share.",
    )
    fit_steps: int = Field(
        1_000, ge=1, le=100_000, description="The most gradient steps of the first fit."
    )
    fit_rate: float = Field(0.005, gt=0, le=0.1, description="The first fit's learning rate.")
    replay_rows: int = Field(
        590,
        ge=0,
        le=10_000,
        description="Earlier rows replayed with each answer; 0 replays every labeled row.",
    )
    update_every: int = Field(
        0,
        ge=0,
        description="Added labels between updates; 0 updates at each answer or 5% more labels.",
    )


class Sls2Settings(StreamSettings):
    tau: float = Field(
        0.9, gt=0, lt=1, description="A member is confident when its top support exceeds this."
    )
    self_labeling: bool = Field(True, description="Label the rows that the members agree on.")
    prior_filter: bool = Field(
        True, description="Refuse self-labels of a class that dominates the recent labels."
    )
    lambda_reduction: bool = Field(
        True, description="Learn less from rows that are self-labeled once the budget is spent."
    )
    bootstrap: bool = Field(True, description="Give each member its own sample of the labels.")
