"""The MLB Stats API client: MLB-StatsAPI's endpoint definitions over the pooled HTTP client."""

import gzip
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from itertools import groupby
from typing import Generic, TypeVar

import msgspec

from mlb_platform.api.boxscore import Boxscore, Team
from mlb_platform.api.schedule import ApiModel, ScheduleEntry
from mlb_platform.settings import MlbSettings
from platform_core.config.locations import get_home
from platform_core.days import group_date_ranges
from platform_core.errors import CoveError, HttpStatusError, LoginError, TransientError, UnreachableError
from platform_core.http import client as http

Parsed = TypeVar("Parsed")

MLB_SPORT_ID = 1
CHANGES_PAGE_SIZE = 1000
MAX_GAP_DAYS = 30  # Fetching a month of unrequested rows costs about as much as another request.
GAME_IDS_PER_REQUEST = 100
# Two games of 2025. Requesting one distinguishes a blocked network from a single restricted boxscore.
REFERENCE_GAME_IDS = (777687, 778370)
MAX_VENUE_DEPTH = 16  # a real venue has three levels


class AccessDeniedError(LoginError):
    """MLB rejects this network's requests, so the remaining days of the range are not attempted."""

    def __init__(self, status: int) -> None:
        super().__init__(
            f"The MLB Stats API rejects requests from this network (HTTP {status}). MLB is reported to "
            "answer 406 to some hosting providers and 403 to some VPNs. Stored data is unchanged; "
            "run Cove from another network, or without the VPN."
        )


@dataclass(frozen=True)
class Changes:
    days_by_game: dict[int, set[date]]  # the days that each edited game is listed under or counts for
    server_time: datetime | None  # the Date header of the first page


@dataclass(frozen=True)
class BoxscoreResponse:
    """A gzipped response body, with either the decoded `boxscore` or the error message in `problem`."""

    gzipped: bytes | None
    boxscore: Boxscore | None = None
    problem: str | None = None


class _ScheduleDate(ApiModel, Generic[Parsed]):
    date: date
    games: list[Parsed]


class _Schedule(ApiModel, Generic[Parsed]):
    dates: list[_ScheduleDate[Parsed]]
    total_items: int = 0


class _ChangedGame(ApiModel):
    game_pk: int
    official_date: date | None = None


class _Teams(ApiModel):
    teams: list[Team]


class _Venues(ApiModel):
    venues: list[dict[str, object]]


class MlbApi:
    def __init__(self, settings: MlbSettings) -> None:
        self._base_url = settings.api
        self._http = http.Http(
            settings.retries.request,
            settings.timeouts,
            settings.requests_at_once,
            lock_directory=get_home() / "locks" / "mlb",
        )

    def fetch_schedule(self, days: Iterable[date]) -> dict[date, list[msgspec.Raw]]:
        """Return the undecoded schedule rows of each of `days`.

        A request covers at most one calendar year, since longer ranges are not known to work.
        """
        rows_by_day: dict[date, list[msgspec.Raw]] = {day: [] for day in sorted(days)}
        for _, year_days in groupby(rows_by_day, lambda day: day.year):
            for first, last in group_date_ranges(year_days, max_gap_days=MAX_GAP_DAYS):
                response = self._fetch_json(
                    "schedule", _Schedule[msgspec.Raw], sportId=MLB_SPORT_ID, startDate=first, endDate=last
                )
                for day in response.dates:
                    if day.date in rows_by_day and first <= day.date <= last:
                        rows_by_day[day.date] += day.games
        return rows_by_day

    def find_schedule_entries(self, game_ids: Iterable[int]) -> list[tuple[date, ScheduleEntry]]:
        """Return every schedule entry of `game_ids`, paired with the date that it is listed under."""
        sorted_ids, entries = sorted(game_ids), list[tuple[date, ScheduleEntry]]()
        for start in range(0, len(sorted_ids), GAME_IDS_PER_REQUEST):
            batch = ",".join(map(str, sorted_ids[start : start + GAME_IDS_PER_REQUEST]))
            response = self._fetch_json(
                "schedule", _Schedule[ScheduleEntry], sportId=MLB_SPORT_ID, gamePks=batch
            )
            entries += [(day.date, entry) for day in response.dates for entry in day.games]
        return entries

    def verify_boxscore_access(self, failed_game_id: int | None = None) -> None:
        """Request a reference boxscore other than `failed_game_id`.

        Raises `AccessDeniedError` if MLB rejects this network, or another `CoveError` if the API is down.
        """
        game_id = next(game_id for game_id in REFERENCE_GAME_IDS if game_id != failed_game_id)
        with suppress(HttpStatusError):  # A 404 concerns that game alone.
            self._send_request("game_boxscore", lambda response: None, game_id=game_id)

    def fetch_boxscore(self, game_id: int, *, is_optional: bool = False) -> BoxscoreResponse:
        """Fetch the boxscore of `game_id`. A body that cannot be decoded is returned for the quarantine.

        Raises `AccessDeniedError` if MLB rejects this network, and `CoveError` on a transient failure. With
        `is_optional`, a server error that affects only this game is returned in `problem` instead.
        """
        last_body: bytes | None = None

        def parse_response(response: http.HttpResponse) -> BoxscoreResponse:
            nonlocal last_body
            last_body = response.gzipped or gzip.compress(response.body, 5, mtime=0)
            return BoxscoreResponse(last_body, response.json(Boxscore))

        try:
            return self._send_request("game_boxscore", parse_response, game_id=game_id)
        except AccessDeniedError as error:
            self.verify_boxscore_access(game_id)
            return BoxscoreResponse(None, problem=str(error.__cause__))
        except HttpStatusError as error:
            return BoxscoreResponse(None, problem=str(error))
        except UnreachableError:
            raise
        except CoveError as error:
            if last_body is None:
                if not is_optional:
                    raise
                self.verify_boxscore_access(game_id)
            return BoxscoreResponse(last_body, problem=str(error))

    def fetch_changes(self, since: datetime) -> Changes:
        """Return the games that MLB edited after `since`. Raises `TransientError` if a page repeats."""
        updated_since = since.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        days_by_game: dict[int, set[date]] = defaultdict(set)
        offset, previous_rows, server_time = 0, None, None
        while True:
            query = {
                "updatedSince": updated_since,
                "sportId": MLB_SPORT_ID,
                "limit": CHANGES_PAGE_SIZE,
                "offset": offset,
            }
            page, page_time = self._send_request("game_changes", _read_changes_page, query)
            server_time = server_time or page_time
            rows = [(day.date, game) for day in page.dates for game in day.games]
            if rows == previous_rows:
                raise TransientError(
                    f"game/changes repeated a page at offset {offset}, so its result is incomplete"
                )
            for day, game in rows:
                days_by_game[game.game_pk] |= {day, game.official_date or day}
            offset, previous_rows = offset + len(rows), rows
            if not rows or (len(rows) < CHANGES_PAGE_SIZE and offset >= page.total_items):
                return Changes(dict(days_by_game), server_time)

    def fetch_teams(self, season: int) -> list[Team]:
        """Return the major-league teams of `season`."""
        return self._fetch_json("teams", _Teams, sportId=MLB_SPORT_ID, season=season).teams

    def fetch_venues(self, venue_ids: Iterable[int], season: int) -> list[dict[str, object]]:
        """Return the venue objects of `venue_ids` in `season`, with locations, omitting malformed ones."""
        joined_ids = ",".join(map(str, sorted(venue_ids)))
        venues = self._fetch_json(
            "venue", _Venues, venueIds=joined_ids, season=season, hydrate="location"
        ).venues
        # Venues are stored unmodified, so they must be safe to index by id and to encode again.
        return [
            venue
            for venue in venues
            if isinstance(venue.get("id"), int) and not _is_too_deep(venue, MAX_VENUE_DEPTH)
        ]

    def _fetch_json(self, endpoint: str, response_type: type[Parsed], **query: object) -> Parsed:
        return self._send_request(endpoint, lambda response: response.json(response_type), query)

    def _send_request(
        self,
        endpoint: str,
        parse_response: Callable[[http.HttpResponse], Parsed],
        query: Mapping[str, object] | None = None,
        game_id: int | None = None,
    ) -> Parsed:
        from statsapi.endpoints import BASE_URL, ENDPOINTS  # Its package imports requests, which is slow.

        path = ENDPOINTS[endpoint]["url"].removeprefix(BASE_URL).format(ver="v1", gamePk=game_id)
        try:
            return self._http.get(f"{self._base_url}/{path}", parse_response, params=query)
        except HttpStatusError as error:
            if error.status in (403, 406):
                raise AccessDeniedError(error.status) from error
            raise


def _read_changes_page(response: http.HttpResponse) -> tuple[_Schedule[_ChangedGame], datetime | None]:
    server_time = None
    with suppress(ValueError, OverflowError):
        server_time = parsedate_to_datetime(response.headers.get("Date", "")).replace(tzinfo=UTC)
    return response.json(_Schedule[_ChangedGame]), server_time


def _is_too_deep(value: object, max_depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return max_depth == 0 or any(_is_too_deep(child, max_depth - 1) for child in children)
