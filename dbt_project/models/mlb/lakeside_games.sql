with lakeside_venues (venue_id, lake) as (
    values
    (4, 'lake_michigan'), -- Chicago, South Side
    (5, 'lake_erie'), -- Cleveland
    (14, 'lake_ontario'), -- Toronto
    (17, 'lake_michigan'), -- Chicago, North Side
    (32, 'lake_michigan'), -- Milwaukee
    (2394, 'lake_erie'), -- Detroit, on the river that feeds it
    (2756, 'lake_erie') -- Buffalo, Toronto's home for parts of 2020 and 2021
)

select
    games.game_id,
    games.game_date,
    games.season,
    games.game_type,
    games.venue_id,
    games.venue_name,
    games.away_team_name,
    games.home_team_name,
    games.away_score + games.home_score as runs,
    games.weather,
    games.wind_mph,
    games.wind_direction,
    (games.temperature_degf - 32) / 1.8 as air_degc,
    lakeside_venues.lake,
    daily.mean_degc as lake_degc,
    daily.product,
    daily.is_final,
    daily.is_outdated
from {{ ref('games') }} as games
inner join lakeside_venues on games.venue_id = lakeside_venues.venue_id
left join {{ ref('daily') }} as daily on lakeside_venues.lake = daily.region and games.game_date = daily.date
order by games.game_date, games.game_id
