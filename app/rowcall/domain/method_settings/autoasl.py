from pydantic import Field

from rowcall.domain.method_settings.base import MethodSettings, StartingLabels


class AutoAslSettings(MethodSettings):
    starting_labels: StartingLabels = Field(
        25, description="How many labels to collect before the first iteration."
    )
    tau: float = Field(
        0.75, ge=0, lt=1, description="A model votes if its cross-validated accuracy is above this."
    )
    sigma: float = Field(
        0.8, ge=0.5, lt=1, description="A confident row has a top probability above this."
    )
    rho: float = Field(
        0.6,
        ge=0.5,
        le=1,
        description="An uncertain row's top two probabilities differ by less than 2 × rho − 1.",
    )
    s: int = Field(15, ge=1, le=100_000, description="Rows to self-label in each iteration.")
    o: int = Field(5, ge=1, le=100_000, description="Rows to ask about in each iteration.")
    strict: bool = Field(
        False, description="Follow the paper alone: stop at an abstention or the last iteration."
    )
    iterations: int = Field(5, ge=1, le=100, description="How many iterations a strict run has.")
    autogluon_seconds: float = Field(
        2,
        ge=0,
        le=600,
        description="The time limit of each AutoGluon fit, if it is installed; 0 leaves it out.",
    )
