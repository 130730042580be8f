"""The filters that labels, exports and Rows share."""

from collections.abc import Collection
from dataclasses import dataclass

from rowcall.domain.nouns import Source
from rowcall.services.access import Access
from rowcall.services.managing import imports
from rowcall.services.results import file_labels
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.labels import LabelFilter

ABOUT_IMPORT = "An id from `GET /imports`: only the rows that this import added"
ABOUT_WRONG = "Only rows where a person's label differs from the file's"


@dataclass(frozen=True)
class Filters:
    """As a user names them."""

    sources: Collection[Source] = ()
    min_confidence: float | None = None
    max_confidence: float | None = None
    label: str | None = None
    import_id: int | None = None
    wrong_file_labels: bool = False

    @property
    def is_set(self) -> bool:
        return self != Filters()

    def look_up(self, access: Access) -> LabelFilter:
        """In the transaction that reads the labels, so that both are of one moment."""
        session, project = access.session, access.project
        return LabelFilter(
            self.sources,
            self.min_confidence,
            self.max_confidence,
            class_id=Classes(session, project.id).id_of(self.label) if self.label else None,
            span=None if self.import_id is None else imports.rows_of(access, self.import_id),
            rows=_wrong_rows(access) if self.wrong_file_labels else None,
        )


def _wrong_rows(access: Access) -> list[int]:
    found = file_labels.checked(access)
    rows: list[int] = found["row"][found["is_wrong"]].tolist()
    return rows
