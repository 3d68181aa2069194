# SPDX-License-Identifier: GPL-3.0-or-later
"""Analyses many recordings into one store, on Dask's workers. See docs/guide/archives.md.

Only `cluster` needs Dask. Workers run `tasks`, and only the client opens the store.
"""
