-- May create contests.
ALTER TABLE users ADD COLUMN organiser BIGINT NOT NULL DEFAULT 0;

CREATE TABLE contests (
    id INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL UNIQUE,
    owner_id BIGINT NOT NULL REFERENCES users,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    game TEXT NOT NULL,
    status TEXT NOT NULL,
    hidden BIGINT NOT NULL,
    rules TEXT NOT NULL,
    join_code TEXT NOT NULL,
    -- The roster's links are derived from it, so that the organiser can be shown them again.
    link_secret TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    closes_at BIGINT NOT NULL,
    ended_at BIGINT,
    note TEXT,
    final_id BIGINT REFERENCES tournaments
);
CREATE INDEX contests_unended ON contests (id) WHERE ended_at IS NULL;

-- A member who came from a roster has a full_name.
CREATE TABLE members (
    id INTEGER PRIMARY KEY,
    contest_id BIGINT NOT NULL REFERENCES contests,
    user_id BIGINT NOT NULL REFERENCES users,
    full_name TEXT,
    student_id TEXT,
    email TEXT,
    joined_at BIGINT NOT NULL,
    UNIQUE (contest_id, user_id)
);
CREATE INDEX members_in_order ON members (contest_id, id, user_id);
CREATE INDEX members_by_user ON members (user_id, contest_id);

-- A one-time link that sets the password of an account.
CREATE TABLE links (
    user_id BIGINT PRIMARY KEY REFERENCES users,
    hash TEXT NOT NULL UNIQUE,
    -- Set if the account was made for a row of this contest's roster.
    contest_id BIGINT REFERENCES contests,
    expires_at BIGINT NOT NULL
);

-- version_id changes only before the deadline, so from then on it is the pinned version.
CREATE TABLE contest_entries (
    contest_id BIGINT NOT NULL REFERENCES contests,
    user_id BIGINT NOT NULL REFERENCES users,
    bot_id BIGINT NOT NULL REFERENCES bots,
    version_id BIGINT NOT NULL REFERENCES versions,
    sha256 TEXT,
    follows BIGINT NOT NULL,
    timing TEXT NOT NULL,
    entered_at BIGINT NOT NULL,
    promise TEXT NOT NULL,
    -- Copied from the final and the benchmarks when they end, so that a page need not work out their tables.
    final_rank BIGINT,
    result TEXT,
    PRIMARY KEY (contest_id, user_id)
);
CREATE INDEX contest_entries_by_bot ON contest_entries (bot_id);
CREATE INDEX contest_entries_by_version ON contest_entries (contest_id, version_id);
CREATE INDEX contest_entries_by_code ON contest_entries (contest_id, sha256);
CREATE INDEX contest_entries_by_timing ON contest_entries (contest_id, timing);
CREATE INDEX contest_entries_by_rank ON contest_entries (contest_id, final_rank) WHERE final_rank IS NOT NULL;

-- Practice results, summed by pair with version_a < version_b.
CREATE TABLE practice_results (
    contest_id BIGINT NOT NULL,
    game TEXT NOT NULL,
    version_a BIGINT NOT NULL,
    version_b BIGINT NOT NULL,
    wins_a BIGINT NOT NULL,
    wins_b BIGINT NOT NULL,
    draws BIGINT NOT NULL,
    PRIMARY KEY (contest_id, game, version_a, version_b)
);

-- The practice leaderboard, written whole by each fit.
CREATE TABLE practice_ratings (
    contest_id BIGINT NOT NULL,
    rank BIGINT NOT NULL,
    -- Among the entries alone.
    place BIGINT,
    version_id BIGINT NOT NULL,
    rating DOUBLE PRECISION NOT NULL,
    low DOUBLE PRECISION NOT NULL,
    high DOUBLE PRECISION NOT NULL,
    wins BIGINT NOT NULL,
    draws BIGINT NOT NULL,
    losses BIGINT NOT NULL,
    chance_above_next DOUBLE PRECISION,
    PRIMARY KEY (contest_id, rank),
    UNIQUE (contest_id, version_id)
);

-- How each version has fared in all of a contest's matches.
CREATE TABLE entry_faults (
    contest_id BIGINT NOT NULL,
    version_id BIGINT NOT NULL,
    played BIGINT NOT NULL,
    faulted BIGINT NOT NULL,
    forfeits BIGINT NOT NULL,
    last_fault TEXT,
    PRIMARY KEY (version_id, contest_id)
);
CREATE INDEX entry_faults_faulted ON entry_faults (contest_id, version_id) WHERE faulted > 0;

-- As remarks, for faults in a contest's final and benchmarks. An appeal may come at any time, so they do not expire.
CREATE TABLE final_faults (
    match_id BIGINT NOT NULL,
    turn BIGINT NOT NULL,
    bot_id BIGINT NOT NULL,
    note TEXT,
    log TEXT,
    fault TEXT,
    PRIMARY KEY (match_id, turn)
);
CREATE INDEX final_faults_by_bot ON final_faults (bot_id, match_id);

-- Set in a contest's final, and in its gauntlet for each benchmark.
ALTER TABLE tournaments ADD COLUMN contest_id BIGINT;
CREATE INDEX tournaments_by_contest ON tournaments (contest_id) WHERE contest_id IS NOT NULL;
ALTER TABLE tournaments ADD COLUMN description TEXT NOT NULL DEFAULT '';
ALTER TABLE tournaments ADD COLUMN rulings BIGINT NOT NULL DEFAULT 0;

-- A practice match has a contest and no tournament.
ALTER TABLE matches ADD COLUMN contest_id BIGINT;
CREATE INDEX matches_by_contest ON matches (contest_id, id) WHERE contest_id IS NOT NULL;

ALTER TABLE entries ADD COLUMN disqualified BIGINT NOT NULL DEFAULT 0;
-- Admitted by a ruling.
ALTER TABLE entries ADD COLUMN late BIGINT NOT NULL DEFAULT 0;

-- The matches that a ruling has ordered to be played again, until they start.
ALTER TABLE meetings ADD COLUMN replays TEXT;

CREATE TABLE rulings (
    id INTEGER PRIMARY KEY,
    tournament_id BIGINT NOT NULL REFERENCES tournaments,
    user_id BIGINT NOT NULL REFERENCES users,
    action TEXT NOT NULL,
    reason TEXT NOT NULL,
    bot_id BIGINT REFERENCES bots,
    match_uuid TEXT,
    created_at BIGINT NOT NULL,
    table_before TEXT NOT NULL
);
CREATE INDEX rulings_by_tournament ON rulings (tournament_id, id);

-- Matches that no longer count in their tournament. A void match that is then replayed has two rows.
CREATE TABLE set_aside (
    match_id BIGINT NOT NULL REFERENCES matches,
    ruling_id BIGINT NOT NULL REFERENCES rulings,
    PRIMARY KEY (match_id, ruling_id)
);
CREATE INDEX set_aside_by_ruling ON set_aside (ruling_id, match_id);
