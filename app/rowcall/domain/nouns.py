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


class AskReason(StrEnum):
    """Why a row was put to a person."""

    START = "start"
    DOUBT = "doubt"
    AUDIT = "audit"
    OVERLAP = "overlap"
    RECHECK = "recheck"
    UNASKED = "unasked"
