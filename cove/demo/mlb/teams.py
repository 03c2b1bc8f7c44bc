"""The simulated teams and venues in the API's format: real names and ids, approximate coordinates."""

from typing import Any, NamedTuple

Json = dict[str, Any]


class SimulatedTeam(NamedTuple):
    id: int
    abbreviation: str
    franchise_name: str
    nickname: str
    division: int
    venue_id: int
    venue_name: str
    city: str
    latitude: float
    longitude: float
    elevation_feet: int


DIVISIONS = {
    200: "American League West",
    201: "American League East",
    202: "American League Central",
    203: "National League West",
    204: "National League East",
    205: "National League Central",
}

TEAMS = [
    SimulatedTeam(
        108, "LAA", "Los Angeles", "Angels", 200, 1, "Angel Stadium", "Anaheim", 33.80, -117.88, 150
    ),
    SimulatedTeam(
        109, "AZ", "Arizona", "Diamondbacks", 203, 15, "Chase Field", "Phoenix", 33.45, -112.07, 1090
    ),
    SimulatedTeam(110, "BAL", "Baltimore", "Orioles", 201, 2, "Camden Yards", "Baltimore", 39.28, -76.62, 30),
    SimulatedTeam(111, "BOS", "Boston", "Red Sox", 201, 3, "Fenway Park", "Boston", 42.35, -71.10, 20),
    SimulatedTeam(112, "CHC", "Chicago", "Cubs", 205, 17, "Wrigley Field", "Chicago", 41.95, -87.66, 600),
    SimulatedTeam(
        113, "CIN", "Cincinnati", "Reds", 205, 2602, "Great American", "Cincinnati", 39.10, -84.51, 540
    ),
    SimulatedTeam(
        114, "CLE", "Cleveland", "Guardians", 202, 5, "Progressive Field", "Cleveland", 41.50, -81.69, 650
    ),
    SimulatedTeam(115, "COL", "Colorado", "Rockies", 203, 19, "Coors Field", "Denver", 39.76, -104.99, 5190),
    SimulatedTeam(116, "DET", "Detroit", "Tigers", 202, 2394, "Comerica Park", "Detroit", 42.34, -83.05, 600),
    SimulatedTeam(117, "HOU", "Houston", "Astros", 200, 2392, "Daikin Park", "Houston", 29.76, -95.36, 50),
    SimulatedTeam(
        118, "KC", "Kansas City", "Royals", 202, 7, "Kauffman Stadium", "Kansas City", 39.05, -94.48, 860
    ),
    SimulatedTeam(
        119, "LAD", "Los Angeles", "Dodgers", 203, 22, "Dodger Stadium", "Los Angeles", 34.07, -118.24, 520
    ),
    SimulatedTeam(
        120, "WSH", "Washington", "Nationals", 204, 3309, "Nationals Park", "Washington", 38.87, -77.01, 40
    ),
    SimulatedTeam(121, "NYM", "New York", "Mets", 204, 3289, "Citi Field", "Flushing", 40.76, -73.85, 10),
    SimulatedTeam(
        133, "ATH", "", "Athletics", 200, 2529, "Sutter Health Park", "Sacramento", 38.58, -121.51, 20
    ),
    SimulatedTeam(134, "PIT", "Pittsburgh", "Pirates", 205, 31, "PNC Park", "Pittsburgh", 40.45, -80.01, 780),
    SimulatedTeam(135, "SD", "San Diego", "Padres", 203, 2680, "Petco Park", "San Diego", 32.71, -117.16, 20),
    SimulatedTeam(
        136, "SEA", "Seattle", "Mariners", 200, 680, "T-Mobile Park", "Seattle", 47.59, -122.33, 10
    ),
    SimulatedTeam(
        137, "SF", "San Francisco", "Giants", 203, 2395, "Oracle Park", "San Francisco", 37.78, -122.39, 0
    ),
    SimulatedTeam(
        138, "STL", "St. Louis", "Cardinals", 205, 2889, "Busch Stadium", "St. Louis", 38.62, -90.19, 460
    ),
    SimulatedTeam(
        139, "TB", "Tampa Bay", "Rays", 201, 12, "Tropicana Field", "St. Petersburg", 27.77, -82.65, 20
    ),
    SimulatedTeam(
        140, "TEX", "Texas", "Rangers", 200, 5325, "Globe Life Field", "Arlington", 32.75, -97.08, 550
    ),
    SimulatedTeam(
        141, "TOR", "Toronto", "Blue Jays", 201, 14, "Rogers Centre", "Toronto", 43.64, -79.39, 270
    ),
    SimulatedTeam(
        142, "MIN", "Minnesota", "Twins", 202, 3312, "Target Field", "Minneapolis", 44.98, -93.28, 830
    ),
    SimulatedTeam(
        143, "PHI", "Philadelphia", "Phillies", 204, 2681, "Citizens Bank", "Philadelphia", 39.9, -75.2, 20
    ),
    SimulatedTeam(144, "ATL", "Atlanta", "Braves", 204, 4705, "Truist Park", "Atlanta", 33.89, -84.47, 1000),
    SimulatedTeam(145, "CWS", "Chicago", "White Sox", 202, 4, "Rate Field", "Chicago", 41.83, -87.63, 600),
    SimulatedTeam(146, "MIA", "Miami", "Marlins", 204, 4169, "loanDepot park", "Miami", 25.78, -80.22, 10),
    SimulatedTeam(147, "NYY", "New York", "Yankees", 201, 3313, "Yankee Stadium", "Bronx", 40.83, -73.93, 60),
    SimulatedTeam(
        158, "MIL", "Milwaukee", "Brewers", 205, 32, "American Family", "Milwaukee", 43.03, -87.97, 600
    ),
]


def build_reference(kind: str, id_: int, name: str) -> Json:
    return {"id": id_, "name": name, "link": f"/api/v1/{kind}/{id_}"}


def build_team_reference(team: SimulatedTeam) -> Json:
    return build_reference("teams", team.id, f"{team.franchise_name} {team.nickname}".strip())


def build_team(team: SimulatedTeam, season: int) -> Json:
    division = DIVISIONS[team.division]
    return build_team_reference(team) | {
        "season": season,
        "venue": build_reference("venues", team.venue_id, team.venue_name),
        "abbreviation": team.abbreviation,
        "teamName": team.nickname,
        "clubName": team.nickname,
        "locationName": team.city,
        "franchiseName": team.franchise_name or team.nickname,
        "shortName": team.franchise_name or team.nickname,
        "league": build_reference("league", 103 if team.division <= 202 else 104, division.rsplit(" ", 1)[0]),
        "division": build_reference("divisions", team.division, division),
        "sport": build_reference("sports", 1, "Major League Baseball"),
        "active": True,
    }


def build_venue(team: SimulatedTeam, *, with_location: bool) -> Json:
    location = {
        "city": team.city,
        "defaultCoordinates": {"latitude": team.latitude, "longitude": team.longitude},
        "elevation": team.elevation_feet,
    }
    return build_reference("venues", team.venue_id, team.venue_name) | (
        {"location": location} if with_location else {}
    )
