-- One row per session: the head of its evidence chain, and its snapshot, which is empty once erased.
CREATE TABLE sessions (
	id      TEXT PRIMARY KEY,
	expires BIGINT NOT NULL,
	seq     BIGINT NOT NULL,
	hash    TEXT NOT NULL,
	state   TEXT NOT NULL
);

-- What a session knows by name: its calls, tools, files and fingerprints.
CREATE TABLE facts (
	session TEXT NOT NULL,
	kind    TEXT NOT NULL,
	name    TEXT NOT NULL,
	value   TEXT NOT NULL,
	PRIMARY KEY (session, kind, name)
) WITHOUT ROWID;

-- What a session was told and has read, with secrets masked.
CREATE TABLE texts (
	session TEXT NOT NULL,
	kind    TEXT NOT NULL,
	seq     BIGINT NOT NULL,
	tag     TEXT NOT NULL,
	about   TEXT NOT NULL,
	folded  TEXT NOT NULL,
	body    TEXT NOT NULL,
	PRIMARY KEY (session, kind, seq)
);

-- n orders the entries of all sessions, and is no part of any chain.
CREATE TABLE evidence (
	n       INTEGER PRIMARY KEY,
	session TEXT NOT NULL,
	seq     BIGINT NOT NULL,
	hash    TEXT NOT NULL,
	body    TEXT NOT NULL,
	UNIQUE (session, seq)
);

CREATE TABLE approvals (
	id      TEXT PRIMARY KEY,
	session TEXT NOT NULL,
	expires BIGINT NOT NULL,
	body    TEXT NOT NULL
);
CREATE INDEX approvals_expires ON approvals (expires);

-- What counts against the policy's limits, until it expires.
CREATE TABLE charges (
	counter TEXT NOT NULL,
	id      TEXT NOT NULL,
	amount  DOUBLE PRECISION NOT NULL,
	expires BIGINT NOT NULL,
	PRIMARY KEY (counter, id)
);

-- The kinds of action that a person has allowed for a project.
CREATE TABLE rules (
	project TEXT NOT NULL,
	id      TEXT NOT NULL,
	body    TEXT NOT NULL,
	PRIMARY KEY (project, id)
);

-- The files that were written from secret or untrusted data.
CREATE TABLE labels (
	id   TEXT PRIMARY KEY,
	path TEXT NOT NULL,
	size BIGINT NOT NULL,
	body TEXT NOT NULL
);
CREATE INDEX labels_path ON labels (path);
CREATE INDEX labels_size ON labels (size);
