# SPDX-License-Identifier: GPL-3.0-or-later
"""The browser view of stores. Its routes are private, and change together with its page.

`access`, `tokens`, `tls`, `queries` and `process` load without aiohttp.
"""
