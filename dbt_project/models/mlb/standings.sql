-- One row per team and regular-season schedule entry that can carry MLB's record.
with schedule_entries as (
    {% for side in ['away', 'home'] %}
        select
            season,
            game_id,
            game_date,
            fate,
            forfeit_winner_id,
            {{ side }}_team_id as team_id,
            {{ side }}_record_wins as wins,
            {{ side }}_record_losses as losses,
            {{ side }}_record_ties as ties
        from {{ ref('schedule') }}
        where
            game_type = 'R'
            and fate in ('played', 'resumed', 'forfeited', 'no_result', 'left_out', 'just_ended')
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

-- MLB's official record after each team's last game of a day. A null record sorts first, since it is unknown.
official_records as (
    select
        season,
        game_date as date,
        team_id,
        wins,
        losses,
        ties
    from schedule_entries
    where fate in ('played', 'forfeited') or wins is not null
    qualify row_number() over (
        partition by season, game_date, team_id order by wins + losses desc nulls first, ties desc
    ) = 1
),

-- Played games, and forfeits, which count for the declared winner with no runs.
counted_games as (
    select
        season,
        game_date,
        team_id,
        result,
        runs_scored,
        runs_allowed
    from {{ ref('team_games') }}
    where game_type = 'R'
    union all
    select
        season,
        game_date,
        team_id,
        if(team_id = forfeit_winner_id, 'W', 'L') as result,
        0 as runs_scored,
        0 as runs_allowed
    from schedule_entries
    anti join {{ ref('team_games') }} using (game_id)
    where forfeit_winner_id is not null
    qualify row_number() over (partition by game_id, team_id order by game_date desc) = 1
),

daily_results as (
    select
        season,
        game_date as date,
        team_id,
        count(*) filter (result = 'W') as wins,
        count(*) filter (result = 'L') as losses,
        count(*) filter (result = 'T') as ties,
        sum(runs_scored) as runs_scored,
        sum(runs_allowed) as runs_allowed
    from counted_games
    group by all
),

-- Every date from a season's first counted game to its last.
calendar as (
    select
        season,
        min(date) as counted_from,
        unnest(generate_series(min(date), max(date), interval 1 day))::date as date
    from daily_results
    group by season
),

season_teams as (
    select
        season,
        team_id,
        min(date) as first_game_date
    from daily_results
    group by all
),

-- Each team's cumulative totals on each date.
counted_records as (
    select
        season,
        date,
        team_id,
        calendar.counted_from,
        season_teams.first_game_date,
        daily_results.wins is not null as has_game,
        {% for column in ['wins', 'losses', 'ties', 'runs_scored', 'runs_allowed'] %}
            sum(coalesce(daily_results.{{ column }}, 0)) over through_date::bigint as {{ column }},
        {% endfor %}
        days.day is not null as is_loaded
    from calendar
    inner join season_teams using (season)
    left join daily_results using (season, date, team_id)
    left join {{ ref('stg_mlb__days') }} as days on calendar.date = days.day
    window through_date as (partition by season, team_id order by date)
),

compared_records as (
    select
        counted_records.*,
        (counted_records.has_game or official_records.team_id is not null)
        and official_records.wins + official_records.losses is null as is_record_missing,
        -- Null on a loaded day with no game, which changes nothing. MLB does not always give ties.
        case
            when not counted_records.is_loaded or is_record_missing then false
            else
                counted_records.wins = official_records.wins
                and counted_records.losses = official_records.losses
                and counted_records.ties >= coalesce(official_records.ties, 0)
        end as matches_official
    from counted_records
    left join official_records using (season, date, team_id)
),

verified_records as (
    select
        *,
        -- A match also verifies every earlier date: a game missing there would be missing from the total.
        coalesce(
            bool_or(matches_official) over from_date
            or last_value(matches_official ignore nulls) over through_date,
            false
        ) and not bool_or(is_record_missing) over through_date as is_complete,
        count(*) filter (not is_loaded) over through_date as missing_days_since_first_game
    from compared_records
    window
        through_date as (partition by season, team_id order by date),
        from_date as (partition by season, team_id order by date desc)
),

-- Unless the records show that counted_from is opening day, the days before it can contain games.
-- 15 March precedes MLB's earliest opening day, 18 March 2025.
opening_dates as (
    select
        season,
        counted_from,
        case
            when bool_and(is_complete) then counted_from
            when counted_from > make_date(season, 3, 15) then make_date(season, 3, 15)
            else make_date(season, 1, 1)
        end as earliest_opening_date
    from verified_records
    where date = first_game_date
    group by season, counted_from
),

missing_opening_days as (
    select
        opening_dates.season,
        opening_dates.counted_from - opening_dates.earliest_opening_date
        - count(days.day) as missing_days_before
    from opening_dates
    left join {{ ref('stg_mlb__days') }} as days
        on opening_dates.earliest_opening_date <= days.day and opening_dates.counted_from > days.day
    group by opening_dates.season, opening_dates.counted_from, opening_dates.earliest_opening_date
),

teams as (
    select
        season,
        team_id,
        team_name,
        league_name,
        division_name,
        league_id,
        division_id,
        league_id is not null and (division_id is not null or season < 1969) as can_be_ranked
    from {{ ref('teams') }}
)

select
    season,
    date,
    team_id,
    team_name,
    league_name,
    division_name,
    wins + losses + ties as games,
    wins,
    losses,
    ties,
    wins / nullif(wins + losses, 0) as win_pct,
    if(can_be_ranked, rank() over (division order by coalesce(win_pct, 0.5) desc), null) as division_rank,
    if(can_be_ranked, (max(wins - losses) over division - (wins - losses)) / 2, null) as games_back,
    runs_scored,
    runs_allowed,
    runs_scored - runs_allowed as run_differential,
    pow(runs_scored, 1.83) / nullif(pow(runs_scored, 1.83) + pow(runs_allowed, 1.83), 0) as pythagorean_pct,
    round(pythagorean_pct * (wins + losses))::bigint as pythagorean_wins,
    wins + losses - pythagorean_wins as pythagorean_losses,
    date = max(date) over (partition by season) as is_latest,
    counted_from,
    missing_days_before + missing_days_since_first_game as missing_days,
    is_complete
from verified_records
inner join missing_opening_days using (season)
left join teams using (season, team_id)
window division as (partition by season, date, league_id, division_id)
order by date, division_name, division_rank, team_id
