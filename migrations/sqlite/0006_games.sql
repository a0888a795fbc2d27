-- The versions of scripted games, which never change. Wherever a column names a game, one of these is name@version.
CREATE TABLE game_scripts (
    name TEXT NOT NULL,
    version BIGINT NOT NULL,
    source TEXT NOT NULL,
    -- The script's info and what was measured of it, so that the game can be listed without running it.
    description TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    -- The results so far of its built-in players against each other, and whether more are to come.
    calibration TEXT NOT NULL DEFAULT '[]',
    is_calibrated BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (name, version)
);

-- By name alone, so that it holds for every version.
CREATE TABLE retired_games (
    name TEXT PRIMARY KEY
);

-- How scripts have failed. Only the newest of each game are kept.
CREATE TABLE game_errors (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    version BIGINT NOT NULL,
    match_uuid TEXT,
    at BIGINT NOT NULL,
    error TEXT NOT NULL
);
CREATE INDEX game_errors_by_game ON game_errors (name, id);

-- Set in a copy of a bot's version that was made because its game got this new version.
ALTER TABLE versions ADD COLUMN game_version BIGINT;
