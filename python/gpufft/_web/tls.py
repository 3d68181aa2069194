# SPDX-License-Identifier: GPL-3.0-or-later
"""Loads the server's certificate and key."""

from __future__ import annotations

import ssl
from pathlib import Path

from .._base import OptionError, option


def tls_context(certificate: str, key: str) -> ssl.SSLContext:
    """The two may be one file."""

    def refuse_password() -> str:
        raise OptionError(
            f"{key} needs a password, which nobody may be there to type; "
            f"remove it with: openssl pkey -in {Path(key).name} -out plain.key"
        )

    # OpenSSL would not say which file is missing.
    for each in (certificate, key):
        open(each, "rb").close()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    try:
        context.load_cert_chain(certificate, key, refuse_password)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise OptionError(f"{key} is not the key of the certificate {certificate}") from error
        raise OptionError(
            f"{option('tls_cert', certificate)} must hold a certificate, and it or "
            f"{option('tls_key')} the private key, both as PEM ({error.reason or 'unreadable'})"
        ) from error
    return context
