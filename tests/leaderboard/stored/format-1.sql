BEGIN TRANSACTION;
CREATE TABLE submissions (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        submitter TEXT NOT NULL,
        name_key TEXT NOT NULL,
        attempt INTEGER NOT NULL,
        card TEXT NOT NULL,
        reference TEXT,
        sha256 TEXT NOT NULL,
        submitted TEXT NOT NULL,
        status TEXT NOT NULL DEFAULT 'waiting',
        starts INTEGER NOT NULL DEFAULT 0,
        reason TEXT NOT NULL DEFAULT '',
        flags TEXT NOT NULL DEFAULT '[]'
    );
INSERT INTO "submissions" VALUES(1,'00000000000000000000000000000000','a lab','net',1,'{"name":"net","description":"","citation":"","licence":"not stated","training_data":"not stated","trained_on":["timbre"]}',NULL,'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa','2026-12-31T09:16:20+00:00','scored',1,'','["A flag."]');
CREATE TABLE tokens (
        sha256 TEXT PRIMARY KEY,
        submitter TEXT NOT NULL,
        issued TEXT NOT NULL,
        revoked TEXT
    );
INSERT INTO "tokens" VALUES('7e63ac24e47f8487bc5f8fdce51bb1387856489dd0e71e12b838d9a25cb0a5c1','a lab','2026-12-31T09:16:19+00:00',NULL);
COMMIT;
PRAGMA user_version = 1;
