from pydantic import Field

from rowcall.domain.method_settings.base import MethodSettings, StartingLabels


class AutoSettings(MethodSettings):
    starting_labels: StartingLabels = Field(
        20, description="How many typical rows to ask about first."
    )
    tabpfn: bool = Field(False, description="Add TabPFN to the models, where it can run.")
