"""The MLB baseline: eight threads on keep-alive connections. It stores and checks nothing.

python -m benchmarks.mlb_peer API FIRST_DAY LAST_DAY
"""

import sys
from concurrent.futures import ThreadPoolExecutor

import requests

api_url, first_day, last_day = sys.argv[1:]
with requests.Session() as session, ThreadPoolExecutor(8) as pool:
    days = session.get(f"{api_url}/v1/schedule", params={"startDate": first_day, "endDate": last_day}).json()[
        "dates"
    ]
    game_ids = {
        game["gamePk"] for day in days for game in day["games"] if game["status"]["codedGameState"] == "F"
    }
    print(
        sum(pool.map(lambda game: bool(session.get(f"{api_url}/v1/game/{game}/boxscore").json()), game_ids))
    )
