"""The methods that SLS2's paper compares it with. Only a simulation may run them."""

from pydantic import Field

from rowcall.domain.method_settings.base import MethodSettings
from rowcall.domain.method_settings.sls2 import StreamSettings


class ThresholdSettings(StreamSettings):
    threshold: float


class FixedUncertaintySettings(ThresholdSettings):
    threshold: float = Field(0.99, gt=0, le=1, description="Ask below this top support.")


class VariableUncertaintySettings(ThresholdSettings):
    threshold: float = Field(0.85, gt=0, le=1, description="At first, ask below this top support.")


class MarginSettings(ThresholdSettings):
    threshold: float = Field(
        0.75, gt=0, le=1, description="Ask below this gap between the top two supports."
    )


class VoteEntropySettings(ThresholdSettings):
    threshold: float = Field(0.3, ge=0, description="Ask above this entropy of the votes, in nats.")


class ConsensusEntropySettings(ThresholdSettings):
    threshold: float = Field(
        0.2, ge=0, lt=1, description="Ask above this share of the greatest possible entropy."
    )


class MaxDisagreementSettings(ThresholdSettings):
    threshold: float = Field(
        0.1, ge=0, description="Ask if a member diverges from the mean by more than this, in nats."
    )


BASELINE_METHODS: dict[str, type[MethodSettings]] = {
    "random": StreamSettings,
    "fixed_uncertainty": FixedUncertaintySettings,
    "variable_uncertainty": VariableUncertaintySettings,
    "classification_margin": MarginSettings,
    "vote_entropy": VoteEntropySettings,
    "consensus_entropy": ConsensusEntropySettings,
    "max_disagreement": MaxDisagreementSettings,
    "min_margin": MarginSettings,
}
