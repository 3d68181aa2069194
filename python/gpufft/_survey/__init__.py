# SPDX-License-Identifier: GPL-3.0-or-later
"""Analyses many recordings into one store, on Dask's workers. See docs/guide/archives.md.

Only `cluster` needs Dask. Workers run `tasks`, and only the client opens the store.
"""

from typing import TYPE_CHECKING

from .._lazy import on_first_use
from .ledger import open_ledger
from .tasks import Request

if TYPE_CHECKING:
    from .cluster import local_cluster, remote_cluster
    from .driver import Added, Driver
else:
    __getattr__ = on_first_use(
        __name__,
        {
            "local_cluster": ".cluster",
            "remote_cluster": ".cluster",
            "Added": ".driver",
            "Driver": ".driver",
        },
    )
