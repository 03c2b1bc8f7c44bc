"""A simulated Earthdata server with fault injection, and helpers for the archive tests."""

import json
import os
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta

from cove.demo.sst.earthdata import SimulatedEarthdata
from cove.demo.sst.granules import GREAT_LAKES_EXTENT, write_granules
from platform_core.partitions.reader import read_file, read_record
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days
from sst_platform.archives import open_archive
from sst_platform.settings import SstSettings
from sst_platform.source import SstSource
from sst_platform.tables.schemas import DAILY

DAYS = [date(2024, 1, 1) + timedelta(offset) for offset in range(10)]
FAST_RETRY_VARIABLES = {"COVE_RETRIES_REQUEST__DELAYS": "[0, 0]", "COVE_RETRIES_STEP__COUNT": "0"}


def open_test_archive(**variables):
    os.environ.update(FAST_RETRY_VARIABLES | variables)
    return open_archive(SstSettings.load())


def get_granule_name(day, product="MUR", version="04.1"):
    return f"{day:%Y%m%d}090000-JPL-L4_GHRSST-SSTfnd-{product}-GLOB-v02.0-fv{version}.nc"


def get_granule_content(day, revision="final"):
    return f"{day} {revision} ".encode() * 100


def write_fake_granule(directory, day, revision="final", **name_options):
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / get_granule_name(day, **name_options)
    path.write_bytes(get_granule_content(day, revision))
    return path


class FaultyEarthdata(SimulatedEarthdata):
    def __init__(self, directory):
        super().__init__(directory)
        self.requests = []
        self.faults = {}  # path fragment -> queued responses; `...` means the normal response
        self.page_size = None
        self.omitted_names = set()  # granules that CMR counts but does not return
        self.edit_records = lambda records: records

    def handle_request(self, request):
        self.requests.append(request)
        if self.page_size and "page_size" in request.query:
            request.query["page_size"] = self.page_size
        responses = next(
            (responses for path_fragment, responses in self.faults.items() if path_fragment in request.path),
            None,
        )
        response = responses.pop(0) if responses else ...
        return super().handle_request(request) if response is ... else response

    def _search_catalogue(self, query, search_after):
        response = super()._search_catalogue(query, search_after)
        page = json.loads(response.body)
        items = [item for item in page["items"] if f"{item['umm']['GranuleUR']}.nc" not in self.omitted_names]
        return response._replace(body=json.dumps(page | {"items": items}).encode())

    def list_records(self):
        return self.edit_records(super().list_records())

    def get_requests(self, prefix):
        return [request for request in self.requests if request.path.startswith(prefix)]


@contextmanager
def serve_simulated_granules(tmp_path, days, preliminary_count=0):
    write_granules(
        tmp_path / "granules", days, preliminary_count=preliminary_count, extent=GREAT_LAKES_EXTENT
    )
    with FaultyEarthdata(tmp_path / "granules") as earthdata_server:
        os.environ.update(earthdata_server.environment | FAST_RETRY_VARIABLES)
        yield earthdata_server


def sync_days(days, mode=Mode.UPDATE):
    """Publish `days`, and return the first region's outcome by day."""
    published = publish_days(SstSource.from_settings(), days, mode, datetime.now(UTC))
    return {outcomes[0].day: outcomes[0] for outcomes in published}


def read_daily_rows(dataset="sst/great_lakes"):
    """Return the committed daily row of `dataset` by day."""
    source = SstSource.from_settings()
    directories = {
        day: entry.folder for day, entry in sorted(source.ledgers()[dataset].items()) if entry.folder
    }
    records = {day: read_record(source.store, directory) for day, directory in directories.items()}
    tables = {day: read_file(source.store, record, DAILY.file) for day, record in records.items()}
    return {day: DAILY.from_parquet(table).to_pylist()[0] for day, table in tables.items()}
