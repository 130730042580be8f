"""An upload's start at once, and all of it in the background, while its owner fills in the form.

They are only a cache of this process: one that is missing is read again.
"""

import threading
import time

from rowcall.db.database import Database
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput
from rowcall.services.access import require_admin
from rowcall.services.intake import previews, uploads
from rowcall.services.people.credentials import Caller

_MOST_KEPT = 4
_KEPT_SECONDS = 1800
# A page that waits asks every second.
_UNWANTED_SECONDS = 5

_readings: dict[int, Reading] = {}
_changing = threading.Lock()
_one_whole_file = threading.Lock()


class _Unwanted(Exception):
    pass


class Reading:
    def __init__(self, database: Database, upload_id: int, options: ReadOptions) -> None:
        self._database, self._upload_id, self.options = database, upload_id, options
        with uploads.opened(database, upload_id) as file:
            self.seen = previews.look(file, options)
        self.fault: str | None = None
        """What is wrong with the file past its start."""
        self._failure: Exception | None = None
        self._thread: threading.Thread | None = None
        self.asked_at = time.monotonic()

    @property
    def is_done(self) -> bool:
        return self.seen.is_whole_file or self.fault is not None

    def wait(self, seconds: float) -> bool:
        """Have the rest read, for as long as someone keeps asking. Returns whether it is done."""
        with _changing:
            self.asked_at = time.monotonic()
            if not (self.is_done or self._failure or (self._thread and self._thread.is_alive())):
                self._thread = threading.Thread(target=self._read_all, daemon=True)
                self._thread.start()
        if self._thread:
            self._thread.join(seconds)
        failure, self._failure = self._failure, None
        if failure:
            raise failure
        return self.is_done

    def _read_all(self) -> None:
        try:
            with _one_whole_file:
                self._require_wanted()
                with uploads.opened(self._database, self._upload_id) as file:
                    self.seen = previews.look(
                        file, self.options, whole=True, on_progress=self._require_wanted
                    )
        except _Unwanted:
            pass
        except InvalidInput as error:
            self.fault = str(error)
        except Exception as error:  # The server's, and not the file's: it goes to who waits.
            self._failure = error

    def _require_wanted(self, share: float = 0) -> None:
        is_current = _readings.get(self._upload_id) is self
        if not is_current or time.monotonic() - self.asked_at > _UNWANTED_SECONDS:
            raise _Unwanted


def of(database: Database, caller: Caller, upload_id: int, options: ReadOptions) -> Reading:
    """Other options end the upload's earlier reading."""
    require_admin(caller)
    uploads.find_own(database, caller, upload_id)
    reading = _readings.get(upload_id)
    if reading is None or reading.options != options:
        if reading is None:
            expiry = threading.Timer(_KEPT_SECONDS, forget, [upload_id])
            expiry.daemon = True
            expiry.start()
        reading = Reading(database, upload_id, options)
    reading.asked_at = time.monotonic()
    with _changing:
        _readings[upload_id] = reading
        for old in sorted(_readings, key=lambda each: _readings[each].asked_at)[:-_MOST_KEPT]:
            if _readings[old].is_done:
                del _readings[old]
    return reading


def forget(upload_id: int) -> None:
    with _changing:
        _readings.pop(upload_id, None)
