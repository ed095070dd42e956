-- The checks that were learned for each kind of action. changed is in Unix microseconds.
CREATE TABLE memory (
    id        TEXT PRIMARY KEY,
    scope     TEXT NOT NULL,
    class     TEXT NOT NULL,
    sentence  TEXT NOT NULL,
    command   TEXT NOT NULL,
    protected INTEGER NOT NULL,
    changed   BIGINT NOT NULL,
    body      TEXT NOT NULL,
    embedder  TEXT NOT NULL DEFAULT '',
    vector    TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX memory_by_sentence ON memory (scope, class, sentence, command);
CREATE INDEX memory_by_command ON memory (scope, class, command, sentence);
CREATE INDEX memory_by_age ON memory (protected, changed);

-- The models that are failing. last_try is in Unix milliseconds.
CREATE TABLE outages (
    model    TEXT PRIMARY KEY,
    failures INTEGER NOT NULL,
    last_try BIGINT NOT NULL
);
