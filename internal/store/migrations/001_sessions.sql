-- One row per session: the gate's snapshot and the head of its evidence chain.
CREATE TABLE sessions (
	id    TEXT PRIMARY KEY,
	state TEXT NOT NULL
);

-- What a session knows by name: its calls, tools, files and fingerprints.
CREATE TABLE facts (
	session TEXT NOT NULL,
	kind    TEXT NOT NULL,
	name    TEXT NOT NULL,
	value   TEXT NOT NULL,
	PRIMARY KEY (session, kind, name)
);

-- What a session was told and has read, with secrets masked.
CREATE TABLE texts (
	session TEXT NOT NULL,
	kind    TEXT NOT NULL,
	seq     BIGINT NOT NULL,
	about   TEXT NOT NULL,
	folded  TEXT NOT NULL,
	body    TEXT NOT NULL,
	PRIMARY KEY (session, kind, seq)
);

CREATE TABLE evidence (
	session TEXT NOT NULL,
	seq     BIGINT NOT NULL,
	hash    TEXT NOT NULL,
	body    TEXT NOT NULL,
	PRIMARY KEY (session, seq)
);

CREATE TABLE approvals (
	id      TEXT PRIMARY KEY,
	session TEXT NOT NULL,
	expires BIGINT NOT NULL,
	body    TEXT NOT NULL
);
