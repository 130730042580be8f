"""The schema. `migrations/` must agree with it, which a test checks."""

from rowcall.db.models.accounts import Credential, CredentialKind, LoginAttempts, Membership, User
from rowcall.db.models.audits import Audit, CertificateRecord, Withdrawal
from rowcall.db.models.base import Base
from rowcall.db.models.guesses import GuessChunk, GuessSource
from rowcall.db.models.imports import Import, ImportState, Upload, UploadChunk
from rowcall.db.models.jobs import Job, Worker
from rowcall.db.models.labeling import (
    Answer,
    AnswerKind,
    Doubt,
    Handout,
    Lease,
    QueueRow,
    RowLabel,
    Skip,
    SpentKey,
)
from rowcall.db.models.learning import (
    EmbeddingChunk,
    MethodState,
    PredictionChunk,
    PredictionRequest,
    PredictionSet,
    Round,
    TableMap,
)
from rowcall.db.models.llm import LlmReply, LlmUse
from rowcall.db.models.projects import LabelClass, Project, RowChunk, SearchChunk

__all__ = [
    "Answer",
    "AnswerKind",
    "Audit",
    "Base",
    "CertificateRecord",
    "Credential",
    "CredentialKind",
    "Doubt",
    "EmbeddingChunk",
    "GuessChunk",
    "GuessSource",
    "Handout",
    "Import",
    "ImportState",
    "Job",
    "LabelClass",
    "Lease",
    "LlmReply",
    "LlmUse",
    "LoginAttempts",
    "Membership",
    "MethodState",
    "PredictionChunk",
    "PredictionRequest",
    "PredictionSet",
    "Project",
    "QueueRow",
    "Round",
    "RowChunk",
    "RowLabel",
    "SearchChunk",
    "Skip",
    "SpentKey",
    "TableMap",
    "Upload",
    "UploadChunk",
    "User",
    "Withdrawal",
    "Worker",
]
