# SPDX-License-Identifier: GPL-3.0-or-later
"""The browser view of stores. Its routes are private, and change together with its page.

`access`, `tokens`, `tls`, `queries` and `process` load without aiohttp.
"""

from typing import TYPE_CHECKING

from .._lazy import on_first_use
from .access import Access, listen
from .process import serving
from .tokens import TOKEN_VARIABLE, made_token, read_token, warn_if_public

if TYPE_CHECKING:
    from .server import serve
    from .tls import tls_context
else:
    __getattr__ = on_first_use(__name__, {"serve": ".server", "tls_context": ".tls"})
