"""The fixed vocabularies."""

from enum import IntEnum, StrEnum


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
    RULE = "rule"


class GuessKind(StrEnum):
    """Where guesses come from. Only a rule's become its rows' labels."""

    SUGGESTIONS = "suggestions"
    LLM = "llm"
    RULE = "rule"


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
    LLM = "llm"


class AskReason(StrEnum):
    """Why a row was put to a person."""

    START = "start"
    DOUBT = "doubt"
    SEARCH = "search"
    """It is among the likeliest to be of the class that is sought."""
    AUDIT = "audit"
    OVERLAP = "overlap"
    RECHECK = "recheck"
    """It has a label that no answer of today's classes backs."""
    SECOND_LOOK = "second_look"
    UNASKED = "unasked"


class Standing(IntEnum):
    """How far people have checked a row's label. The numbers are stored."""

    UNVERIFIED = 0
    """A file gave it, or a person did before the latest class was added."""
    SINGLE = 1
    """No two answers agree on it, and there has been no second look."""
    SPLIT = 2
    """A second look differed, so a third is due."""
    CONFIRMED = 3
    """Further looks kept the first answer."""
    OVERTURNED = 4
    SETTLED = 5
    """By a ruling, or by two people who were asked without any doubt."""
