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
    page INTEGER,  -- In a survey file, the layer.
    size INTEGER,
    modified INTEGER,
    content_hash TEXT,
    pixel_size REAL,
    scale TEXT,
    reference REAL,
    chip TEXT,  -- A chip's window on its page: row, column, height and width.
    location TEXT,  -- Where it lies on the ground, as JSON.
    lookup TEXT NOT NULL  -- The name's components in reverse, so that a shortened name is a prefix.
);
CREATE UNIQUE INDEX images_by_file ON images (path, page, coalesce(chip, '')) WHERE path IS NOT NULL;
CREATE INDEX images_by_content ON images (content_hash, page, chip) WHERE content_hash IS NOT NULL;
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

-- What a descriptor found beside the vector, as little-endian float16. Predictions use it, and search does not.
CREATE TABLE extras (image INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- The terms and images that inference treats together, each with a digest of what follows for images that refer to it.
CREATE TABLE core (id INTEGER PRIMARY KEY, fingerprint INTEGER NOT NULL);

-- The learned distance, if any: its examples' ids as JSON, and for each dimension of the vectors, the centre and
-- a row of the matrix as little-endian float64.
CREATE TABLE projection (examples TEXT NOT NULL, data BLOB NOT NULL);

-- The images whose metrics are in force, or are known to be undefined.
CREATE TABLE measured (image INTEGER PRIMARY KEY);

-- The images and properties that each source of scores or predictions was made from.
CREATE TABLE inputs (term INTEGER NOT NULL, source INTEGER NOT NULL, PRIMARY KEY (term, source)) WITHOUT ROWID;

-- Raw judgments. Never deleted. When an image is removed, its judgments pass to a copy of it if there is one.
CREATE TABLE judgments (
    id INTEGER PRIMARY KEY,
    study TEXT NOT NULL,
    state TEXT NOT NULL,  -- 'counted', 'corrected' or 'withdrawn'.
    corrected_by INTEGER,
    left_image INTEGER NOT NULL,
    right_image INTEGER NOT NULL,
    rater TEXT NOT NULL,  -- Empty if unknown.
    left_name TEXT NOT NULL,  -- As written.
    right_name TEXT NOT NULL,
    outcome INTEGER NOT NULL,  -- 1 for left, 0 for same, -1 for right.
    drawn TEXT NOT NULL,  -- 'random' or 'chosen'.
    simulated INTEGER NOT NULL,
    time TEXT NOT NULL,
    token TEXT NOT NULL,  -- Tells the judgment again in an export, or in a request that is sent twice.
    origin TEXT NOT NULL  -- The file and row, or empty.
);
CREATE INDEX judgments_by_token ON judgments (token);

-- Each sheet of judgments as it was last read.
CREATE TABLE imports (
    id INTEGER PRIMARY KEY,
    study TEXT NOT NULL,
    path TEXT NOT NULL,
    sheet TEXT NOT NULL,
    judgments TEXT NOT NULL  -- Their ids in order, as JSON.
);

-- The queries that have marks: images of the collection, or else outside files.
CREATE TABLE queries (
    id INTEGER PRIMARY KEY,
    image INTEGER UNIQUE,
    name TEXT,  -- This and the next two are for an outside file.
    content_hash TEXT UNIQUE,
    pixel_size REAL,
    filter TEXT  -- The last one under which a hit was marked: a SPARQL pattern over ?image.
);
CREATE TABLE query_files (query INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- Hits marked relevant or irrelevant. Like judgments, they pass to a copy of an image that is removed.
CREATE TABLE marks (
    query INTEGER NOT NULL,
    image INTEGER NOT NULL,
    relevant INTEGER NOT NULL,
    PRIMARY KEY (query, image)
) WITHOUT ROWID;

-- Judged or marked images that were removed. Their judgments and marks count again if they come back.
CREATE TABLE removed (id INTEGER PRIMARY KEY, name TEXT NOT NULL, content_hash TEXT, page INTEGER, chip TEXT);
CREATE INDEX removed_by_content ON removed (coalesce(content_hash, name), page, chip);
