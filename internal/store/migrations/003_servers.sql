-- What the front doors keep for themselves, until it expires.
CREATE TABLE notes (
	name    TEXT PRIMARY KEY,
	expires BIGINT NOT NULL,
	value   TEXT NOT NULL
);
CREATE INDEX notes_expires ON notes (expires);

CREATE INDEX sessions_expires ON sessions (expires);

-- The signing keys, if replicas share this database. A local guard keeps them in a file.
CREATE TABLE keyring (
	id   INTEGER PRIMARY KEY,
	ring TEXT NOT NULL
);

-- Likewise the tokens of their API.
CREATE TABLE tokens (
	name  TEXT PRIMARY KEY,
	value TEXT NOT NULL
);

-- The few entries that have an objection. A query must repeat the condition as it stands here.
CREATE INDEX evidence_objections ON evidence (n) WHERE body LIKE '%"reasons":%';
