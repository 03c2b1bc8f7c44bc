"""The MLB table schemas. A value out of bounds blocks its day, so bounds exclude only impossible values."""

from platform_core.tables import Column, Table


def _define_count(name: str, description: str, *, nullable: bool = False) -> Column:
    return Column(name, "int", description, nullable, low=0)


def _define_text(name: str, description: str) -> Column:
    return Column(name, "text", description, nullable=True)


def _define_side_counts(name: str, subject: str, *, nullable: bool = False) -> list[Column]:
    return [
        _define_count(f"{side}_{name}", f"The {side} team's {subject}.", nullable=nullable)
        for side in ("away", "home")
    ]


_GAME_ID = Column("game_id", "int", "MLB's gamePk.")
_GAME_DATE = Column("game_date", "date", "The official date: the day that the game counts for.")
_SEASON = Column("season", "int", "The season's year.")
_GAME_TYPE = Column(
    "game_type", "text", "R regular, S spring, E exhibition, A All-Star; F, D, L and W are the postseason."
)
_TEAM_ID = Column("team_id", "int", "The team's id, stable across name changes.")

_SCHEDULE_COLUMNS = (
    _GAME_ID,
    _GAME_DATE,
    _SEASON,
    _GAME_TYPE,
    _define_count("game_number", "2 for the second game of a doubleheader, else 1.", nullable=True),
    Column("is_doubleheader", "bool", "One of two games scheduled between the teams that day."),
    Column("starts_at", "timestamp", "The scheduled start.", nullable=True),
    _define_count("scheduled_innings", "9, or 7 in the doubleheaders of 2020 and 2021.", nullable=True),
    _define_text("status", "MLB's detailed state, such as Final or Completed Early."),
    _define_text("status_reason", "The status's reason, such as Rain or Tied."),
    Column("venue_id", "int", "The venue's id.", nullable=True),
    _define_text("venue_name", "The venue's name at the time."),
    _define_text("away_team_name", "The away team's name at the time."),
    _define_text("home_team_name", "The home team's name at the time."),
)

GAMES = Table(
    "games",
    "One row per played game.",
    ("game_id",),
    (
        *_SCHEDULE_COLUMNS,
        *_define_side_counts("team_id", "id"),
        *_define_side_counts("score", "runs"),
        _define_count("margin", "The absolute difference in runs; 0 in a tie."),
        *_define_side_counts("hits", "hits"),
        *_define_side_counts("errors", "errors", nullable=True),
        _define_count("duration_minutes", "Duration of play, without delays.", nullable=True),
        _define_count(
            "delay_minutes", "Duration of delays; null where the game's duration is not given.", nullable=True
        ),
        _define_count(
            "attendance", "Null where none is given, as in many doubleheader openers.", nullable=True
        ),
        _define_text("day_night", "day or night."),
        Column("temperature_degf", "int", "Air temperature at the start.", nullable=True),
        _define_text("weather", "The sky, or Dome or Roof Closed."),
        _define_count("wind_mph", "Wind speed at the start.", nullable=True),
        _define_text("wind_direction", "Such as Out To CF."),
        Column("resumed_on", "date", "The day on which a suspended game was resumed.", nullable=True),
        Column("sides_reversed", "bool", "MLB's flag that the home team played as the visitor."),
    ),
)

SCHEDULE = Table(
    "schedule",
    "One row per game and day that it is listed under, with its disposition.",
    ("listed_date", "game_id"),
    (
        Column("listed_date", "date", "The day that the row is listed under."),
        *_SCHEDULE_COLUMNS,
        Column(
            "fate",
            "text",
            "played, resumed (finished here, counted on game_date), postponed, cancelled, forfeited, "
            "no_result or left_out; while unfinished, scheduled, in_progress, suspended or just_ended.",
        ),
        *_define_side_counts("team_id", "id, or a placeholder's before a postseason round", nullable=True),
        *_define_side_counts("score", "runs, once the game is final", nullable=True),
        Column("moved_to", "date", "The day to which it was postponed or suspended.", nullable=True),
        Column("moved_from", "date", "The day from which it was postponed or suspended.", nullable=True),
        Column("forfeit_winner_id", "int", "The team that was awarded a forfeited game.", nullable=True),
        *_define_side_counts("record_wins", "wins in MLB's record after the game", nullable=True),
        *_define_side_counts("record_losses", "losses in MLB's record after the game", nullable=True),
        *_define_side_counts("record_ties", "ties in MLB's record after the game", nullable=True),
    ),
)

_LINE_KEY = ("game_id", "team_id", "player_id")
_PLAYER = (
    _GAME_ID,
    _GAME_DATE,
    _SEASON,
    _GAME_TYPE,
    _TEAM_ID,
    Column("player_id", "int", "MLB's id of the person."),
    _define_text("player_name", "The player's name."),
    _define_text("position", "The position in this game, such as SS, DH or P."),
)
_PLATE_RESULTS = (
    _define_count("at_bats", "At-bats."),
    _define_count("runs", "Runs."),
    _define_count("hits", "Hits."),
    _define_count("doubles", "Doubles."),
    _define_count("triples", "Triples."),
    _define_count("home_runs", "Home runs."),
    _define_count("walks", "Bases on balls, intentional ones included."),
    _define_count("intentional_walks", "Intentional bases on balls."),
    _define_count("strikeouts", "Strikeouts."),
    _define_count("hit_by_pitch", "Batters hit by a pitch."),
    _define_count("sacrifice_bunts", "Sacrifice bunts."),
    _define_count("sacrifice_flies", "Sacrifice flies."),
)

BATTING = Table(
    "batting",
    "One row per game, team and batter.",
    _LINE_KEY,
    (
        *_PLAYER,
        _define_count(
            "batting_order", "100 for the leadoff starter, 101 for his substitute, to 900.", nullable=True
        ),
        _define_count("plate_appearances", "Plate appearances.", nullable=True),
        *_PLATE_RESULTS,
        _define_count("runs_batted_in", "Runs batted in."),
        _define_count("stolen_bases", "Stolen bases."),
        _define_count("caught_stealing", "Times caught stealing."),
        _define_count("grounded_into_double_plays", "Double plays grounded into."),
    ),
)

PITCHING = Table(
    "pitching",
    "One row per game, team and pitcher. The counts are what he allowed.",
    _LINE_KEY,
    (
        *_PLAYER,
        _define_count("outs", "Outs recorded: three to an inning.", nullable=True),
        _define_count("batters_faced", "Batters faced.", nullable=True),
        _define_count("pitches", "Pitches thrown, where they were counted.", nullable=True),
        _define_count("strikes", "Strikes thrown, where they were counted.", nullable=True),
        *_PLATE_RESULTS,
        _define_count("earned_runs", "Earned runs."),
        _define_count("wild_pitches", "Wild pitches."),
        _define_count("balks", "Balks."),
        _define_count("games_started", "1 for the starter."),
        _define_count("wins", "1 for the winning pitcher."),
        _define_count("losses", "1 for the losing pitcher."),
        _define_count("saves", "1 for a save."),
        _define_count("holds", "1 for a hold."),
        _define_count("blown_saves", "1 for a blown save."),
    ),
)

TEAMS = Table(
    "teams",
    "One row per day and team that played on it, as its boxscore describes it.",
    ("game_date", "team_id"),
    (
        _GAME_DATE,
        _SEASON,
        _TEAM_ID,
        _define_text("team_name", "The full name that season."),
        _define_text("abbreviation", "Such as MIN."),
        _define_text("nickname", "Such as Twins."),
        _define_text("city", "Where the team plays."),
        Column("sport_id", "int", "1 in the major leagues; exhibitions bring others.", nullable=True),
        Column("league_id", "int", "103 American, 104 National.", nullable=True),
        _define_text("league_name", "The league's name."),
        Column("division_id", "int", "Null for All-Star sides, and before 1969.", nullable=True),
        _define_text("division_name", "The division's name."),
        Column("home_venue_id", "int", "The team's usual venue.", nullable=True),
    ),
)

VENUES = Table(
    "venues",
    "One row per day and venue with a game listed on it. Its location is null where the API gives none.",
    ("listed_date", "venue_id"),
    (
        Column("listed_date", "date", "The day."),
        Column("venue_id", "int", "The venue's id."),
        _define_text("venue_name", "The venue's name at the time."),
        _define_text("city", "The city."),
        _define_text("state", "The state or province."),
        _define_text("country", "The country."),
        Column("latitude", "float", "Degrees north.", nullable=True),
        Column("longitude", "float", "Degrees east.", nullable=True),
        Column("elevation_feet", "float", "Height above sea level.", nullable=True),
    ),
)

REVISIONS = Table(
    "revisions",
    "One row per value that MLB changed after Cove had published it.",
    ("revised_at", "game_id", "table_name", "team_id", "player_id", "field"),
    (
        Column("revised_at", "timestamp", "When Cove ingested the change."),
        _GAME_ID,
        _GAME_DATE,
        Column("table_name", "text", "games, batting or pitching."),
        Column("team_id", "int", "The player's team; null for a value of the game.", nullable=True),
        Column("player_id", "int", "Null for a value of the game.", nullable=True),
        _define_text("player_name", "The player's name."),
        Column("field", "text", "The column that changed."),
        _define_text("before", "The old value; null if there was none."),
        _define_text("after", "The new value; null if there is none."),
    ),
)

DAILY_TABLES = (GAMES, BATTING, PITCHING, SCHEDULE, TEAMS, VENUES, REVISIONS)

ANALYSES_PREFIX = "mlb/analyses"
ANALYSES = Table(
    "analyses",
    "One row per team, range of days and choice of game types that was analysed.",
    ("team_id", "first_day", "last_day", "game_types"),
    (
        _TEAM_ID,
        Column("team_name", "text", "The team's name that season."),
        Column("first_day", "date", "The first day of the range."),
        Column("last_day", "date", "The last day, included."),
        Column("game_types", "text", "Which games count: regular, postseason, spring or all."),
        _define_count("games", "Games played."),
        _define_count("wins", "Games won."),
        _define_count("losses", "Games lost."),
        _define_count("ties", "Games tied."),
        *(
            Column(f"{measure}_{statistic}", "float", f"The {statistic} of {subject}.", nullable=True)
            for measure, subject in (
                ("duration_minutes", "the game durations"),
                ("margin", "the margins in runs"),
            )
            for statistic in ("min", "max", "mean", "median")
        ),
        Column(
            "correlation", "float", "Pearson's, of duration and margin; null if undefined.", nullable=True
        ),
        _define_count("provisional_days", "Days of the range on which a game was still unfinished."),
        Column("made_from", "text", "The MD5 of its days' prefixes in the store, joined by commas."),
    ),
)
