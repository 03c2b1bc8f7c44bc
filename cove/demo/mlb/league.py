"""The simulated league's state: the data that the API serves, and methods that modify it."""

import gzip
import threading
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec

from cove.demo.mlb.boxscore import generate_boxscore
from cove.demo.mlb.schedule import RowsByDay, generate_season_schedule, set_row_state
from cove.demo.mlb.teams import TEAMS, Json, build_team, build_venue

DatedRow = tuple[date, Json]


class League:
    """A league that is deterministic for a given `seed`. Games from `today` on are only scheduled."""

    def __init__(self, seed: int = 0, today: date | None = None) -> None:
        self.seed = seed
        self.today = today
        self._rows_by_day: RowsByDay = {}
        self._seasons: set[int] = set()
        self._rows_by_game: dict[int, Json] = {}
        self._states: dict[int, str] = {}
        self._boxscores: dict[int, bytes] = {}
        self._changed_at: dict[int, datetime] = {}
        self._lock = threading.RLock()

    def get_schedule_rows(self, first: date, last: date) -> list[DatedRow]:
        with self._lock:
            for year in set(range(first.year, last.year + 1)) - self._seasons:
                self._seasons.add(year)
                for day, rows in generate_season_schedule(year, self.seed).items():
                    self._set_rows(day, rows)
            return self._get_rows(day for day in self._rows_by_day if first <= day <= last)

    def get_game_ids(self, first: date, last: date | None = None) -> list[int]:
        """Return the ids of final games with an official date from `first` to `last` (default `first`)."""
        return [
            row["gamePk"]
            for day, row in self.get_schedule_rows(first, last or first)
            if row["status"]["codedGameState"] == "F" and row["officialDate"] == str(day)
        ]

    def get_teams(self, season: int) -> Json:
        return {"teams": [build_team(team, season) for team in TEAMS]}

    def get_venues(self, ids: set[int], with_location: bool) -> Json:
        return {
            "venues": [
                build_venue(team, with_location=with_location) for team in TEAMS if team.venue_id in ids
            ]
        }

    def get_boxscore(self, game_id: int) -> bytes:
        """Return the boxscore of `game_id` as gzipped JSON. Raises `KeyError` for an unknown game."""
        if game_id not in self._boxscores:
            self._boxscores[game_id] = encode_gzipped(
                generate_boxscore(self._rows_by_game[game_id], self.seed)
            )
        return self._boxscores[game_id]

    def get_changed_rows(self, since: datetime) -> list[DatedRow]:
        with self._lock:
            changed_ids = {game_id for game_id, changed_at in self._changed_at.items() if changed_at > since}
            days = (
                day
                for day, rows in self._rows_by_day.items()
                if any(row["gamePk"] in changed_ids for row in rows)
            )
            return [(day, row) for day, row in self._get_rows(days) if row["gamePk"] in changed_ids]

    def replace_boxscore(self, game_id: int, body: Json) -> None:
        """Set the boxscore of `game_id` to `body`, without listing the game in game/changes."""
        self._boxscores[game_id] = encode_gzipped(body)

    def edit_boxscore(self, game_id: int, mutate: Callable[[Json], object]) -> None:
        """Apply `mutate` to the boxscore of `game_id`, and list the game in game/changes."""
        with self._lock:
            body = msgspec.json.decode(gzip.decompress(self.get_boxscore(game_id)))
            mutate(body)
            self.replace_boxscore(game_id, body)
            self._changed_at[game_id] = datetime.now(UTC)

    def apply_correction(self, game_id: int) -> None:
        """The official scorer gives the home leadoff batter one more hit, off the visiting starter."""

        def add_hit(body: Json) -> None:
            for name, group, ids in (("home", "batting", "batters"), ("away", "pitching", "pitchers")):
                side = body["teams"][name]
                for stats in (side["teamStats"], side["players"][f"ID{side[ids][0]}"]["stats"]):
                    stats[group]["hits"] += 1
                    stats[group]["atBats"] += 1

        self.edit_boxscore(game_id, add_hit)

    def corrupt_boxscore(self, game_id: int) -> None:
        """Add a run to the home leadoff batter only, so that the totals disagree."""

        def add_run(body: Json) -> None:
            side = body["teams"]["home"]
            side["players"][f"ID{side['batters'][0]}"]["stats"]["batting"]["runs"] += 1

        self.edit_boxscore(game_id, add_run)

    def restore_boxscore(self, game_id: int) -> None:
        """Undo every edit of the game."""
        self.edit_boxscore(
            game_id, lambda body: body.update(generate_boxscore(self._rows_by_game[game_id], self.seed))
        )

    def set_state(self, game_id: int, code: str) -> None:
        """List the game under a `codedGameState`: S, I, U, O, F, D or C."""
        self._states[game_id] = code

    def replace_day(self, day: date, rows: list[Json]) -> None:
        """Set the schedule of `day` to `rows`. Matching boxscores are generated on demand."""
        with self._lock:
            self.get_schedule_rows(day, day)
            self._set_rows(day, rows)

    def write_directory(self, output_directory: Path, first: date, last: date) -> int:
        """Write schedule.json.gz, teams.json.gz and boxscore/<id>.json.gz; return the number of games."""
        (output_directory / "boxscore").mkdir(parents=True, exist_ok=True)
        (output_directory / "schedule.json.gz").write_bytes(
            encode_gzipped(build_schedule(self.get_schedule_rows(first, last)))
        )
        (output_directory / "teams.json.gz").write_bytes(encode_gzipped(self.get_teams(first.year)))
        final_ids = {
            row["gamePk"]
            for _, row in self.get_schedule_rows(first, last)
            if row["status"]["codedGameState"] == "F"
        }
        for game_id in final_ids:
            (output_directory / "boxscore" / f"{game_id}.json.gz").write_bytes(self.get_boxscore(game_id))
        return len(self.get_game_ids(first, last))

    def _set_rows(self, day: date, rows: list[Json]) -> None:
        self._rows_by_day[day] = rows
        self._rows_by_game |= {row["gamePk"]: row for row in rows if "score" in row["teams"]["home"]}

    def _get_rows(self, days: Iterable[date]) -> list[DatedRow]:
        return [(day, self._apply_state(day, row)) for day in sorted(days) for row in self._rows_by_day[day]]

    def _apply_state(self, day: date, row: Json) -> Json:
        code = self._states.get(row["gamePk"])
        if self.today and not code:
            if day >= self.today:
                code = "S"
            elif row.get("resumeGameDate", "") >= str(self.today):
                code = "U"
        return set_row_state(row, code) if code else row


def build_schedule(dated_rows: list[DatedRow]) -> Json:
    days: dict[date, list[Json]] = {}
    for day, row in dated_rows:
        days.setdefault(day, []).append(row)
    dates = [{"date": str(day), "totalGames": len(rows), "games": rows} for day, rows in days.items()]
    return {"totalItems": len(dated_rows), "totalGames": len(dated_rows), "dates": dates}


def encode_gzipped(body: Json) -> bytes:
    return gzip.compress(msgspec.json.encode(body), compresslevel=4, mtime=0)
