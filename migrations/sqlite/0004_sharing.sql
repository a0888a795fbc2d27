-- Matches that have ended and are not in the tallies yet. Deleting a row is what counts its result, exactly once.
-- Only PostgreSQL uses it: SQLite has one writer, so a result is counted by the transaction that stores it.
CREATE TABLE pending_results (
    id INTEGER PRIMARY KEY,
    match_id BIGINT NOT NULL,
    day BIGINT NOT NULL,
    bot_a BIGINT,
    bot_b BIGINT,
    purse_a TEXT NOT NULL,
    purse_b TEXT NOT NULL,
    calls_a BIGINT NOT NULL,
    calls_b BIGINT NOT NULL
);

-- The sums over each tournament's meetings, so that its progress is known without reading them.
CREATE TABLE tournament_counts (
    tournament_id BIGINT PRIMARY KEY REFERENCES tournaments,
    meetings BIGINT NOT NULL,
    planned BIGINT NOT NULL,
    started BIGINT NOT NULL,
    finished BIGINT NOT NULL,
    unplayed BIGINT NOT NULL,
    -- Rises whenever one of its meetings changes.
    changes BIGINT NOT NULL
);
INSERT INTO tournament_counts
    SELECT tournament_id, count(*), sum(planned), sum(started), sum(finished), sum(unplayed), 0
    FROM meetings GROUP BY tournament_id;

-- The order in which a tournament's matches start: every pair plays two before any plays more.
DROP INDEX meetings_to_start;
DROP INDEX meetings_unfinished;
CREATE INDEX meetings_to_start ON meetings (tournament_id, (started / 2), id) WHERE started < planned;

-- How often a worker has failed to play the match.
ALTER TABLE queue ADD COLUMN failures BIGINT NOT NULL DEFAULT 0;

CREATE INDEX matches_by_time ON matches (created_at);
