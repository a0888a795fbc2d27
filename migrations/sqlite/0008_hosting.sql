ALTER TABLE users ADD COLUMN display_name TEXT;

-- Who the user is at an OpenID provider, and the address that it has verified, in lower case.
ALTER TABLE users ADD COLUMN issuer TEXT;
ALTER TABLE users ADD COLUMN subject TEXT;
ALTER TABLE users ADD COLUMN verified_email TEXT;
CREATE UNIQUE INDEX users_by_identity ON users (issuer, subject) WHERE subject IS NOT NULL;
CREATE INDEX users_by_verified_email ON users (verified_email) WHERE verified_email IS NOT NULL;
CREATE INDEX members_by_email ON members (lower(email));

-- A deleted account keeps its row, under a placeholder, because matches and events refer to it.
ALTER TABLE users ADD COLUMN deleted BIGINT NOT NULL DEFAULT 0;
-- Set until all of a deleted account's data is gone. From this time on, a job sees to that.
ALTER TABLE users ADD COLUMN erase_at BIGINT;
CREATE INDEX users_to_erase ON users (erase_at) WHERE erase_at IS NOT NULL;

-- Given at a sign-in through the provider.
ALTER TABLE tokens ADD COLUMN by_provider BIGINT NOT NULL DEFAULT 0;

-- Set once the version has had a place on its leaderboard.
ALTER TABLE versions ADD COLUMN was_placed BIGINT NOT NULL DEFAULT 0;

-- What administrators have set for the whole site.
CREATE TABLE site_settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE webhooks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    user_id BIGINT NOT NULL REFERENCES users,
    url TEXT NOT NULL,
    events TEXT NOT NULL,
    format TEXT NOT NULL,
    secret TEXT NOT NULL,
    -- The site's address as its owner knew it, for links where there is no --public-url.
    origin TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX webhooks_by_user ON webhooks (user_id, id);

-- It has no foreign keys, so that storing an event never fails or waits because of a webhook.
CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL,
    webhook_id BIGINT NOT NULL,
    user_id BIGINT NOT NULL,
    event TEXT NOT NULL,
    -- The uuid of the tournament or contest that it is about.
    about TEXT,
    data TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    last_attempt_at BIGINT,
    next_attempt_at BIGINT,
    http_status BIGINT,
    error TEXT
);
CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id, id);
CREATE INDEX deliveries_by_subject ON deliveries (about) WHERE about IS NOT NULL;
CREATE INDEX deliveries_due ON deliveries (next_attempt_at) WHERE next_attempt_at IS NOT NULL;
