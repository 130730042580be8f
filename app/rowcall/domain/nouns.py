"""The fixed vocabularies."""

from enum import StrEnum


class State(StrEnum):
    IMPORTING = "importing"
    LABELING = "labeling"
    AUDITING = "auditing"
    CERTIFIED = "certified"
    FINISHED = "finished"
    FAILED = "failed"


class Source(StrEnum):
    IMPORTED = "imported"
    HUMAN = "human"
    SELF_LABELED = "self_labeled"
    PREDICTED = "predicted"


class Role(StrEnum):
    OWNER = "owner"
    ANNOTATOR = "annotator"
    READER = "reader"


class Lane(StrEnum):
    """A kind of background job. A project has at most one running in each."""

    IMPORT = "import"
    RECOUNT = "recount"
    LEARN = "learn"
    SCORE = "score"
    EMBED = "embed"
    REVIEW = "review"
    PREDICT = "predict"
    MAP = "map"
    PURGE = "purge"


class AskReason(StrEnum):
    """Why a row was put to a person."""

    START = "start"
    DOUBT = "doubt"
    AUDIT = "audit"
    OVERLAP = "overlap"
    RECHECK = "recheck"
    UNASKED = "unasked"
