-- An uploaded version. The language is forgotten with the code, when its bot is deleted.
ALTER TABLE versions ADD COLUMN sha256 TEXT;
ALTER TABLE versions ADD COLUMN language TEXT;

-- A file that several versions of a bot have is stored once.
CREATE TABLE files (
    bot_id BIGINT NOT NULL REFERENCES bots,
    sha256 TEXT NOT NULL,
    bytes BIGINT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (bot_id, sha256)
);

CREATE TABLE version_files (
    version_id BIGINT NOT NULL REFERENCES versions,
    path TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (version_id, path)
);

-- What an uploaded bot printed.
ALTER TABLE remarks ADD COLUMN log TEXT;

-- The languages that a match needs and that a worker runs: 0 for none, 1 for the built-in ones, 2 for Python too.
ALTER TABLE queue ADD COLUMN needs BIGINT NOT NULL DEFAULT 0;
ALTER TABLE workers ADD COLUMN runs BIGINT NOT NULL DEFAULT 0;

-- The next two have no foreign keys, so that adding to them never waits for a user's or a version's row.
CREATE TABLE cpu_usage (
    day BIGINT NOT NULL,
    owner_id BIGINT NOT NULL,
    purse TEXT NOT NULL,
    microseconds BIGINT NOT NULL,
    PRIMARY KEY (day, owner_id, purse)
);

CREATE TABLE version_cpu (
    version_id BIGINT PRIMARY KEY,
    microseconds BIGINT NOT NULL,
    decisions BIGINT NOT NULL
);
