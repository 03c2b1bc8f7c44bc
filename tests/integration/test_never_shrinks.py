"""Under any faults in the sources, store and settings, rows are lost only with evidence or on request.

Both real sources publish to a real store. A build is the warehouse's loader, which supplies dbt's rows.
"""

import copy
import dataclasses
import os
import shutil
import tempfile
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

import duckdb
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from cove.demo.mlb.league import League
from cove.demo.sst.granules import GREAT_LAKES_EXTENT, format_granule_name, simulate_raster
from cove.sources import load_source, load_sources
from cove.warehouse.inputs import BuildInputs
from cove.warehouse.loading import load_raw_tables
from cove.warehouse.settings import WarehouseSettings
from platform_core.errors import CoveError
from platform_core.ledger import LedgerError
from platform_core.partitions.reindex import reindex_dataset
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days
from sst_platform.netcdf.writer import to_netcdf

DAYS = [date(2025, 6, 10), date(2025, 6, 11)]
DATASETS = {"mlb": "mlb", "sst": "sst/great_lakes"}
FACTS_QUERY = """
select 'game', game_id::text, '' from raw_mlb.games
union all select 'duration', game_id::text, '' from raw_mlb.games where duration_minutes is not null
union all select 'pitcher', game_id::text, player_id::text from raw_mlb.pitching
union all select 'revision', '', concat_ws(' ', game_id, player_id, field, after) from raw_mlb.revisions
union all select 'region', '', region || date from raw_sst.daily
union all select 'final', date::text, '' from raw_sst.daily where is_final
union all select 'product', date::text, product from raw_sst.daily
"""

days = st.sampled_from(DAYS)
source_names = st.sampled_from(sorted(DATASETS))
game_indexes = st.integers(0, 1)


class PlatformStateMachine(RuleBasedStateMachine):
    """A fact is (kind, subject, detail). It may vanish only if its subject is in `released_subjects`."""

    def __init__(self, server, directory):
        super().__init__()
        self.home = Path(tempfile.mkdtemp(dir=directory))
        (self.home / "granules").mkdir()
        os.environ.update(
            COVE_HOME=str(self.home),
            COVE_SST_SOURCE=str(self.home / "granules"),
            COVE_SST_ICE_THRESHOLD="0.15",
            COVE_MLB_SKIP_GAMES="[]",
            COVE_RETRIES_REQUEST__COUNT="0",
        )
        self.server, self.league = server, League()
        server.league, server.is_down = self.league, False
        self.schedule = {day: [row for _, row in self.league.get_schedule_rows(day, day)][:2] for day in DAYS}
        self.warehouse = duckdb.connect()
        self.facts, self.released_subjects = set(), set()
        self.restore_sources()
        for name in DATASETS:
            self.sync(name, DAYS, Mode.UPDATE)
        self.build()
        assert {kind for kind, _, _ in self.facts} == {
            "game",
            "duration",
            "pitcher",
            "region",
            "final",
            "product",
        }

    def teardown(self):
        self.warehouse.close()
        shutil.rmtree(self.home)

    def get_game_id(self, day, index):
        return self.schedule[day][index]["gamePk"]

    @rule(name=source_names, days=st.sampled_from([DAYS, DAYS[:1], DAYS[1:]]), mode=st.sampled_from(Mode))
    def sync(self, name, days, mode):
        if name == "sst" and mode == Mode.REFRESH:
            self.released_subjects.update(map(str, days))
        with suppress(CoveError):
            list(publish_days(load_source(name), days, mode, datetime.now(UTC)))

    @rule()
    def restore_sources(self):
        self.server.is_down = False
        for day in DAYS:
            self.league.replace_day(day, copy.deepcopy(self.schedule[day]))
            self.replace_granule(day, "final")
            for row in self.schedule[day]:
                self.league.restore_boxscore(row["gamePk"])

    @rule(day=days, kept_count=st.integers(0, 1))
    def truncate_schedule(self, day, kept_count):
        self.league.replace_day(day, self.schedule[day][:kept_count])

    @rule(day=days, index=game_indexes, part=st.sampled_from(["info", "pitchers"]))
    def strip_boxscore(self, day, index, part):
        def remove_part(body):
            if part == "info":
                body["info"] = []
            for side in body["teams"].values() if part == "pitchers" else ():
                for player in side["players"].values():
                    if player["stats"].get("pitching", {}).get("runs") == 0:
                        player["stats"]["pitching"] = {}

        self.league.edit_boxscore(self.get_game_id(day, index), remove_part)

    @rule(day=days, index=game_indexes)
    def correct_game(self, day, index):
        with suppress(KeyError):  # its starter's line was stripped
            self.league.apply_correction(self.get_game_id(day, index))

    @rule(day=days, index=game_indexes)
    def postpone_game(self, day, index):
        self.league.set_state(self.get_game_id(day, index), "D")
        self.released_subjects.add(str(self.get_game_id(day, index)))

    @rule()
    def stop_server(self):
        self.server.is_down = True

    @rule(day=days, kind=st.sampled_from(["final", "preliminary", "other product", "truncated", "absent"]))
    def replace_granule(self, day, kind):
        raster = simulate_raster(day, is_final=kind != "preliminary", extent=GREAT_LAKES_EXTENT)
        if kind == "other product":
            raster = dataclasses.replace(raster, attrs=raster.attrs | {"id": "OTHER-L4-GLOB"})
        path = self.home / "granules" / format_granule_name(day)
        path.write_bytes(to_netcdf(raster)[: 2000 if kind == "truncated" else None])
        if kind == "absent":
            path.unlink()

    @rule(threshold=st.sampled_from(["0.15", "0.5"]))
    def set_ice_threshold(self, threshold):
        os.environ["COVE_SST_ICE_THRESHOLD"] = threshold

    @rule(day=days, index=game_indexes)
    def skip_game(self, day, index):
        os.environ["COVE_MLB_SKIP_GAMES"] = f"[{self.get_game_id(day, index)}]"
        self.released_subjects.add(str(self.get_game_id(day, index)))

    @rule(
        name=source_names, day=days, pattern=st.sampled_from(["commit.json", "*.parquet", "**/*.gz", "*.nc"])
    )
    def delete_file(self, name, day, pattern):
        """One file of the published version: with several gone, nothing may remain to compare with."""
        with suppress(LedgerError):
            source = load_source(name)
            entry = source.ledgers()[DATASETS[name]][day]
            directory = Path(source.store.url(entry.folder))
            if not (marker := self.home / directory.name).exists():
                marker.touch()
                for path in sorted(directory.glob(pattern))[:1]:
                    path.unlink()

    @rule(name=source_names)
    def delete_ledger(self, name):
        (self.home / "store" / DATASETS[name] / "ledger.json.gz").unlink(missing_ok=True)

    @rule()
    def reindex_ledgers(self):
        for source in load_sources():
            reindex_dataset(source.store, DATASETS[source.name])

    @invariant()
    def build(self):
        try:
            inputs = BuildInputs.read(load_sources(), WarehouseSettings.load())
        except LedgerError:
            return
        load_raw_tables(self.warehouse, inputs)
        facts = set(self.warehouse.execute(FACTS_QUERY).fetchall())
        assert not {fact for fact in self.facts - facts if fact[1] not in self.released_subjects}
        self.facts = facts


def test_published_rows_never_shrink_without_evidence(mlb, tmp_path):
    example_count = int(os.environ.get("COVE_TEST_EXAMPLES", 10))
    hypothesis_settings = settings(max_examples=example_count, stateful_step_count=25)
    run_state_machine_as_test(lambda: PlatformStateMachine(mlb, tmp_path), settings=hypothesis_settings)
