-- Format 1.

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;  -- Values are JSON.

-- One for each write. The random token tells this history from that of a restored backup.
CREATE TABLE revisions (
    number INTEGER PRIMARY KEY,
    token TEXT NOT NULL,
    action TEXT NOT NULL,
    time TEXT NOT NULL,
    row_count INTEGER NOT NULL  -- One past the highest vector row ever given out.
);

-- The last revision that changed each subject: what a cache needs in order to catch up.
CREATE TABLE changes (subject INTEGER PRIMARY KEY, revision INTEGER NOT NULL);
CREATE INDEX changes_by_revision ON changes (revision);

-- RDF terms in N-Triples form. Never deleted, so an id always means the same term.
CREATE TABLE terms (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE, kind INTEGER NOT NULL, number REAL);
CREATE INDEX resources ON terms (id) WHERE kind = 0;

CREATE TABLE sources (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, UNIQUE (kind, name));

-- What each source says. A statement that a later one overruled stays, inactive.
CREATE TABLE triples (
    subject INTEGER NOT NULL,
    predicate INTEGER NOT NULL,
    object INTEGER NOT NULL,  -- 0, and inactive, where a source says that there is no value.
    source INTEGER NOT NULL,
    line INTEGER,
    revision INTEGER NOT NULL,
    active INTEGER NOT NULL,
    PRIMARY KEY (subject, predicate, object, source)
) WITHOUT ROWID;
CREATE INDEX triples_by_predicate ON triples (predicate, object, active);

-- The distinct predicates, by skipping along the index.
CREATE VIEW predicates AS WITH RECURSIVE found (id) AS (
    SELECT min(predicate) FROM triples
    UNION ALL
    SELECT (SELECT min(predicate) FROM triples WHERE predicate > id) FROM found WHERE id IS NOT NULL
) SELECT id FROM found WHERE id IS NOT NULL;

CREATE TABLE images (
    id INTEGER PRIMARY KEY,  -- The id of the image's term.
    name TEXT NOT NULL UNIQUE,
    path TEXT,  -- This and the rest are NULL for a vector that has no file.
    page INTEGER,
    size INTEGER,
    modified INTEGER,
    content_hash TEXT,
    pixel_size REAL,
    scale TEXT,
    reference REAL,
    lookup TEXT NOT NULL  -- The name's components in reverse, so that a shortened name is a prefix.
);
CREATE UNIQUE INDEX images_by_file ON images (path, page) WHERE path IS NOT NULL;
CREATE INDEX images_by_content ON images (content_hash) WHERE content_hash IS NOT NULL;
CREATE INDEX images_by_lookup ON images (lookup);

-- A row number is never used twice and its vector never changes, so the cache only ever appends.
CREATE TABLE vectors (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    image INTEGER NOT NULL UNIQUE,
    made_from TEXT NOT NULL,
    dark REAL,  -- The image's range of intensity, for display.
    light REAL,
    data BLOB NOT NULL  -- Little-endian float32, or float64 where a user's vector needs it.
);
CREATE INDEX vectors_by_origin ON vectors (image, made_from);
