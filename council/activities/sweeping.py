"""Tidies the store of what councils left long ago."""

from datetime import UTC, datetime, timedelta

from council.activities.office import Office
from council.orders import remove_order

SNAPSHOT_LIFETIME = timedelta(days=30)


async def sweep(office: Office) -> None:
    """Removes the snapshots of councils that stopped long ago and were never resumed."""
    stopped = office.store.under("stopped")
    for council, since in (await stopped.dates()).items():
        if datetime.now(UTC) - since > SNAPSHOT_LIFETIME:
            await office.store.snapshots(council).clear()
            await stopped.delete(council)
            remove_order(office.settings, council)
    deleted = office.store.under("deleted")
    for council, since in (await deleted.dates()).items():
        if datetime.now(UTC) - since > SNAPSHOT_LIFETIME:
            await deleted.delete(council)
