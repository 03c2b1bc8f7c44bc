"""`cove store`."""

from cove.cli.console import stdout
from platform_core.text import pluralize


def reindex_store() -> None:
    """Rebuild missing or corrupt ledgers from the days' commit records."""
    from cove.sources import load_sources
    from platform_core.ledger import Ledger
    from platform_core.partitions.reindex import reindex_dataset
    from platform_core.sync.comparisons import update_comparisons

    for source in load_sources():
        for dataset in source.datasets:
            stdout.print(f"{dataset}: {pluralize(reindex_dataset(source.store, dataset), 'day')} indexed")
            # No commit record has these warnings.
            update_comparisons(source, dataset, Ledger(source.store, dataset).read().keys())
