"""Hashing and checking passwords, with a limit on guesses."""

import hashlib
import secrets
import threading
import time
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import LoginAttempts
from rowcall.db.upsert import insert_for
from rowcall.domain.errors import InvalidInput, Throttled

MIN_PASSWORD = 10
WINDOW_SECONDS = 900
# The last two are loose, so that a stranger cannot lock a user out with a few tries.
MOST_BY_BOTH, MOST_BY_ADDRESS, MOST_BY_NAME = 5, 50, 100
_RESET = "!"

# The work of RFC 9106's second choice (64 MB, 3 passes) in half the memory.
_hasher = PasswordHasher(time_cost=6, memory_cost=32 * 1024)
# Each hash takes 32 MB, so a crowd of logins must queue.
_hashing = threading.Lock()


def hash_password(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= 1000:
        raise InvalidInput(f"A password needs {MIN_PASSWORD} to 1,000 characters.")
    with _hashing:
        return _hasher.hash(password)


def reset_mark() -> str:
    """Stands in for a hash, and matches no password."""
    return _RESET + secrets.token_hex(8)


def is_usable(stored: str | None) -> bool:
    return stored is not None and not stored.startswith(_RESET)


def verify(database: Database, stored: str | None, password: str, name: str, address: str) -> bool:
    """An attempt is counted before it is checked, so that parallel guesses gain nothing."""
    # Guesses count against one password, so that a reset or a new one lifts a lockout.
    both, by_address, by_name = _key(name, stored, address), _key(address), _key(name, stored)
    with database.write() as session:
        _count(session, {both: MOST_BY_BOTH, by_address: MOST_BY_ADDRESS, by_name: MOST_BY_NAME})
    if not _matches(stored if is_usable(stored) else None, password):
        return False
    with database.write() as session:
        session.execute(delete(LoginAttempts).filter_by(key=both))
        shared = update(LoginAttempts).where(LoginAttempts.key.in_([by_address, by_name]))
        session.execute(shared.values(count=LoginAttempts.count - 1))
    return True


def _count(session: Session, limits: dict[str, int]) -> None:
    now = time.time()
    session.execute(delete(LoginAttempts).where(LoginAttempts.since < now - WINDOW_SECONDS))
    for key, most in limits.items():
        count, since = session.execute(
            insert_for(session.get_bind().dialect.name, LoginAttempts)
            .values(key=key, count=1, since=now)
            .on_conflict_do_update(index_elements=["key"], set_={"count": LoginAttempts.count + 1})
            .returning(LoginAttempts.count, LoginAttempts.since)
        ).one()
        if count > most:
            minutes = 1 + int((since + WINDOW_SECONDS - now) / 60)
            raise Throttled(f"Too many wrong passwords. Try again in {minutes} minutes.")


def _key(*parts: str | None) -> str:
    """Hashed, because people do type their password as their name."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _matches(stored: str | None, password: str) -> bool:
    """No stored password costs as much as a wrong one, so that timing does not tell them apart."""
    try:
        with _hashing:
            return _hasher.verify(stored or _decoy_hash(), password) and stored is not None
    except VerificationError:
        return False


@cache
def _decoy_hash() -> str:
    return _hasher.hash("")
