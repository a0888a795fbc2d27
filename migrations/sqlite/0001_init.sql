-- Times are Unix milliseconds, flags are 0 or 1, and JSON is text, so that one query serves both
-- databases. Tables stand in the order in which they can be copied.

CREATE TABLE users (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL UNIQUE,
    email TEXT,
    password TEXT,
    admin BIGINT NOT NULL DEFAULT 0,
    banned BIGINT NOT NULL DEFAULT 0,
    daily_calls BIGINT,
    created_at BIGINT NOT NULL
);

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id BIGINT NOT NULL REFERENCES users,
    label TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL,
    expires_at BIGINT
);
CREATE INDEX tokens_by_user ON tokens (user_id, id);

-- Built-in players and bare URLs are rows here too. Deleting a bot frees its name_key.
CREATE TABLE bots (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    name_key TEXT UNIQUE,
    game TEXT NOT NULL,
    owner_id BIGINT REFERENCES users,
    version_id BIGINT,
    settings TEXT NOT NULL,
    secrets TEXT,
    pause TEXT,
    failures BIGINT NOT NULL DEFAULT 0,
    probes BIGINT NOT NULL DEFAULT 0,
    probe_at BIGINT,
    over_quota_until BIGINT,
    seen_at BIGINT,
    ladder_at BIGINT,
    rank BIGINT,
    deleted BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL
);
CREATE INDEX bots_by_owner ON bots (owner_id, id);
CREATE INDEX bots_by_rank ON bots (game, rank);
CREATE INDEX bots_to_probe ON bots (probe_at) WHERE probe_at IS NOT NULL;

CREATE TABLE versions (
    id INTEGER PRIMARY KEY,
    bot_id BIGINT NOT NULL REFERENCES bots,
    number BIGINT NOT NULL,
    url TEXT,
    created_at BIGINT NOT NULL,
    rating DOUBLE PRECISION,
    low DOUBLE PRECISION,
    high DOUBLE PRECISION,
    wins BIGINT NOT NULL DEFAULT 0,
    draws BIGINT NOT NULL DEFAULT 0,
    losses BIGINT NOT NULL DEFAULT 0,
    conduct TEXT,
    UNIQUE (bot_id, number)
);

CREATE TABLE games (
    name TEXT PRIMARY KEY,
    changes BIGINT NOT NULL DEFAULT 1,
    fitted BIGINT NOT NULL DEFAULT 0,
    duty_bot_id BIGINT REFERENCES bots,
    ladder_note TEXT
);

-- All rated results, summed by pair with version_a < version_b. Ratings are fitted to these.
CREATE TABLE pair_results (
    version_a BIGINT NOT NULL REFERENCES versions,
    version_b BIGINT NOT NULL REFERENCES versions,
    game TEXT NOT NULL,
    wins_a BIGINT NOT NULL,
    wins_b BIGINT NOT NULL,
    draws BIGINT NOT NULL,
    judged BIGINT NOT NULL DEFAULT 0,
    adjusted_sum DOUBLE PRECISION NOT NULL DEFAULT 0,
    adjusted_squares DOUBLE PRECISION NOT NULL DEFAULT 0,
    PRIMARY KEY (version_a, version_b)
);
CREATE INDEX pair_results_by_b ON pair_results (version_b, version_a);

CREATE TABLE rating_history (
    version_id BIGINT NOT NULL REFERENCES versions,
    matches BIGINT NOT NULL,
    at BIGINT NOT NULL,
    rating DOUBLE PRECISION NOT NULL,
    low DOUBLE PRECISION NOT NULL,
    high DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (version_id, matches)
);

CREATE TABLE usage (
    day BIGINT NOT NULL,
    bot_id BIGINT NOT NULL REFERENCES bots,
    purse TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (day, bot_id, purse)
);

CREATE TABLE tournaments (
    id INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL UNIQUE,
    owner_id BIGINT NOT NULL REFERENCES users,
    name TEXT NOT NULL,
    game TEXT NOT NULL,
    status TEXT NOT NULL,
    rated BIGINT NOT NULL,
    hidden BIGINT NOT NULL,
    rules TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    closes_at BIGINT,
    deadline BIGINT,
    ended_at BIGINT,
    note TEXT,
    final_table TEXT
);
CREATE INDEX tournaments_unended ON tournaments (id) WHERE ended_at IS NULL;

CREATE TABLE openings (
    tournament_id BIGINT NOT NULL REFERENCES tournaments,
    number BIGINT NOT NULL,
    board TEXT NOT NULL,
    PRIMARY KEY (tournament_id, number)
);

CREATE TABLE invitations (
    tournament_id BIGINT NOT NULL REFERENCES tournaments,
    user_id BIGINT NOT NULL REFERENCES users,
    PRIMARY KEY (tournament_id, user_id)
);

CREATE TABLE entries (
    tournament_id BIGINT NOT NULL REFERENCES tournaments,
    bot_id BIGINT NOT NULL REFERENCES bots,
    version_id BIGINT NOT NULL REFERENCES versions,
    entrant BIGINT NOT NULL,
    purse TEXT NOT NULL,
    withdrawn BIGINT NOT NULL DEFAULT 0,
    promise TEXT NOT NULL,
    PRIMARY KEY (tournament_id, bot_id)
);
CREATE INDEX entries_by_bot ON entries (bot_id);

-- Two entrants' matches in one round. A match gets its own row only when it can start.
CREATE TABLE meetings (
    id INTEGER PRIMARY KEY,
    tournament_id BIGINT NOT NULL REFERENCES tournaments,
    round BIGINT NOT NULL,
    entrant_a BIGINT NOT NULL,
    entrant_b BIGINT,
    planned BIGINT NOT NULL,
    started BIGINT NOT NULL DEFAULT 0,
    finished BIGINT NOT NULL DEFAULT 0,
    unplayed BIGINT NOT NULL DEFAULT 0,
    score TEXT NOT NULL
);
CREATE INDEX meetings_by_tournament ON meetings (tournament_id, id);
CREATE INDEX meetings_to_start ON meetings (id) WHERE started < planned;
CREATE INDEX meetings_unfinished ON meetings (tournament_id) WHERE finished < planned;

-- Columns that end in _a and _b are seats 0 and 1.
CREATE TABLE matches (
    id INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL UNIQUE,
    game TEXT NOT NULL,
    status TEXT NOT NULL,
    rated BIGINT NOT NULL,
    tournament_id BIGINT REFERENCES tournaments,
    meeting_id BIGINT,
    swapped BIGINT NOT NULL,
    bot_a BIGINT,
    bot_b BIGINT,
    version_a BIGINT,
    version_b BIGINT,
    user_a BIGINT,
    user_b BIGINT,
    created_at BIGINT NOT NULL,
    seed BLOB NOT NULL,
    header TEXT NOT NULL,
    result TEXT
);
CREATE INDEX matches_by_game ON matches (game, id);
CREATE INDEX matches_by_tournament ON matches (tournament_id, id) WHERE tournament_id IS NOT NULL;
CREATE INDEX matches_by_bot_a ON matches (bot_a, id);
CREATE INDEX matches_by_bot_b ON matches (bot_b, id);
CREATE INDEX matches_by_user_a ON matches (user_a, id) WHERE user_a IS NOT NULL;
CREATE INDEX matches_by_user_b ON matches (user_b, id) WHERE user_b IS NOT NULL;
CREATE INDEX matches_cancelled ON matches (id) WHERE status = 'cancelled';

-- The packed turns of ended matches.
CREATE TABLE turns (
    match_id INTEGER PRIMARY KEY REFERENCES matches,
    packed BLOB NOT NULL
);

-- One row for each match that has not ended. Deleting it is what counts a result, exactly once.
CREATE TABLE queue (
    match_id INTEGER PRIMARY KEY REFERENCES matches,
    creator_id BIGINT,
    bot_a BIGINT,
    bot_b BIGINT,
    purse_a TEXT NOT NULL,
    purse_b TEXT NOT NULL,
    calls_a BIGINT NOT NULL DEFAULT 0,
    calls_b BIGINT NOT NULL DEFAULT 0,
    admitted BIGINT NOT NULL,
    mover BIGINT,
    worker_id BIGINT,
    wake_at BIGINT,
    waiting_user BIGINT,
    waiting_bot BIGINT,
    fetched_at BIGINT,
    due_at BIGINT,
    open_turn TEXT,
    packed BLOB NOT NULL
);
CREATE INDEX queue_to_claim ON queue (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX queue_due ON queue (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX queue_for_user ON queue (waiting_user) WHERE waiting_user IS NOT NULL;
CREATE INDEX queue_for_bot ON queue (waiting_bot) WHERE waiting_bot IS NOT NULL;

-- Notes and fault details: for owners only, capped per bot, and expiring.
CREATE TABLE remarks (
    match_id BIGINT NOT NULL,
    turn BIGINT NOT NULL,
    bot_id BIGINT NOT NULL,
    is_fault BIGINT NOT NULL,
    at BIGINT NOT NULL,
    note TEXT,
    fault TEXT,
    PRIMARY KEY (match_id, turn)
);
CREATE INDEX remarks_by_bot ON remarks (bot_id, is_fault, match_id, turn);

-- Finished matches that are still to be analysed.
CREATE TABLE unjudged (
    match_id INTEGER PRIMARY KEY REFERENCES matches
);

CREATE TABLE mistakes (
    version_id BIGINT NOT NULL REFERENCES versions,
    match_id BIGINT NOT NULL REFERENCES matches,
    turn BIGINT NOT NULL,
    loss DOUBLE PRECISION NOT NULL,
    better TEXT NOT NULL,
    PRIMARY KEY (version_id, match_id, turn)
);

-- The lobby: matches that wait for an opponent.
CREATE TABLE offers (
    id INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL UNIQUE,
    game TEXT NOT NULL,
    options TEXT NOT NULL,
    user_id BIGINT NOT NULL REFERENCES users,
    bot_id BIGINT REFERENCES bots,
    created_at BIGINT NOT NULL,
    match_uuid TEXT
);

CREATE TABLE duty_levels (
    user_id BIGINT NOT NULL REFERENCES users,
    game TEXT NOT NULL,
    level BIGINT NOT NULL,
    PRIMARY KEY (user_id, game)
);

-- The rest says who is working on what. It means nothing once every process has stopped.
CREATE TABLE workers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- What the server that started last was given, for workers to hold their own flags against.
CREATE TABLE server_flags (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE job_leases (
    job TEXT PRIMARY KEY,
    holder BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE lanes (
    gate TEXT NOT NULL,
    holder BIGINT NOT NULL,
    held BIGINT NOT NULL,
    wanted BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (gate, holder)
);
