-- The checks that were learned for each kind of action.
CREATE TABLE memory (
    scope    TEXT NOT NULL,
    class    TEXT NOT NULL,
    sentence TEXT NOT NULL,
    command  TEXT NOT NULL,
    body     TEXT NOT NULL,
    PRIMARY KEY (scope, class, sentence, command)
);

-- The models that are failing. last_try is in Unix milliseconds.
CREATE TABLE outages (
    model    TEXT PRIMARY KEY,
    failures INTEGER NOT NULL,
    last_try BIGINT NOT NULL
);
