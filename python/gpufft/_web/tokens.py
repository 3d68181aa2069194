# SPDX-License-Identifier: GPL-3.0-or-later
"""The token that viewers need: the user's own, or one that is made from a private secret."""

from __future__ import annotations

import errno
import hmac
import logging
import os
import re
import secrets
import stat
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .._base import OptionError, describe, option

log = logging.getLogger(__name__)

TOKEN_VARIABLE = "GPUFFT_TOKEN"
MIN_TOKEN_LENGTH = 16
MAX_TOKEN_LENGTH = 256
_SECRET_BYTES = 32
_MAKE_A_TOKEN = "(umask 077; python3 -c 'import secrets; print(secrets.token_urlsafe())' > token)"


def warn_if_public(file: Path) -> None:
    real = file.resolve()
    reachable = all(each.stat().st_mode & stat.S_IXOTH for each in real.parents if each.exists())
    if reachable and file.stat().st_mode & stat.S_IROTH:
        log.warning("every user of this machine can read %s: chmod 600 it", file)


def read_token(file: Path | None) -> str:
    """From the file, or else from the environment. Empty if there is none."""
    if file:
        with file.open(encoding="utf-8-sig", errors="replace") as text:
            token = text.read(4 * MAX_TOKEN_LENGTH).strip()
    elif not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
        return ""
    if not re.fullmatch(f"[!-~]{{{MIN_TOKEN_LENGTH},{MAX_TOKEN_LENGTH}}}", token):
        raise OptionError(
            f"{file or TOKEN_VARIABLE} must hold a token of {MIN_TOKEN_LENGTH} to "
            f"{MAX_TOKEN_LENGTH} ASCII characters with no space; to make one: {_MAKE_A_TOKEN}"
        )
    if file:
        warn_if_public(file)
    return token


def _kept_secret(path: Path) -> bytes | None:
    """One that is damaged, or that others could have read, is removed."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        status, secret = os.fstat(file.fileno()), file.read(_SECRET_BYTES + 1)
        if status.st_uid != os.geteuid():
            raise PermissionError(errno.EPERM, "another user owns it", str(path))
        if len(secret) == _SECRET_BYTES and not status.st_mode & 0o077:
            return secret
        log.warning("%s was damaged or open to others, so the token is new", path)
        path.unlink()
    return None


def _secret() -> bytes:
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    path = (state if state.is_absolute() else Path.home() / ".local/state") / "gpufft/secret"
    if secret := _kept_secret(path):
        return secret
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    # It appears whole, and of two servers that start at once, both take the first one's.
    with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as draft:
        draft.write(secrets.token_bytes(_SECRET_BYTES))
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
    return _kept_secret(path) or secrets.token_bytes(_SECRET_BYTES)


def made_token(stores: Sequence[Path]) -> str:
    """The same for the same user and stores. Whoever is given it cannot see other stores."""
    try:
        secret = _secret()
    except (OSError, RuntimeError) as error:
        log.warning(
            "the token will change at the next start, since it cannot be kept (%s): give %s",
            describe(error),
            option("token_file"),
        )
        secret = secrets.token_bytes(_SECRET_BYTES)
    # A link keeps its own name, since it may be pointed at the next store.
    names = sorted({os.fsencode(each.parent.resolve() / each.name) for each in stores})
    return hmac.new(secret, b"\0".join(names), "sha256").hexdigest()[:32]
