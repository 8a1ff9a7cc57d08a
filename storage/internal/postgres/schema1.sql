-- Names are compared bytewise, and a long one is cut and ends in a hash. Each
-- doc, raw, value, payload and wasm ends in a checksum, but for those of the
-- summaries and contexts. docs/layouts.md gives their encodings.

CREATE TABLE benchline_site (
    only_row     boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    format       integer NOT NULL,
    index_format integer NOT NULL,
    restoring    boolean NOT NULL DEFAULT false
);

-- Primary data. The columns of runs after raw are derived from doc.

CREATE TABLE runs (
    id         bytea PRIMARY KEY,
    revision   bigint NOT NULL,
    doc        bytea NOT NULL,
    raw        bytea NOT NULL,
    system     text COLLATE "C" NOT NULL,
    status     text COLLATE "C" NOT NULL,
    excluded   boolean NOT NULL,
    time       timestamptz NOT NULL,
    received   timestamptz NOT NULL,
    signature0 bigint NOT NULL,
    signature1 bigint NOT NULL,
    stack      bigint NOT NULL
);
-- These are compressed already.
ALTER TABLE runs ALTER doc SET STORAGE EXTERNAL, ALTER raw SET STORAGE EXTERNAL;
CREATE INDEX runs_by_time ON runs (time, id);
CREATE INDEX runs_by_system ON runs (system, time, id);
CREATE INDEX runs_by_arrival ON runs (system, received);
CREATE INDEX runs_by_status ON runs (status, time, id) WHERE status <> 'complete';
CREATE INDEX runs_by_system_and_status ON runs (system, status, time, id) WHERE status <> 'complete';
CREATE INDEX runs_excluded ON runs (time, id) WHERE excluded;

CREATE TABLE findings (
    id       text COLLATE "C" PRIMARY KEY,
    revision bigint NOT NULL,
    system   text COLLATE "C" NOT NULL,
    kind     text COLLATE "C" NOT NULL,
    state    text COLLATE "C" NOT NULL,
    severity double precision NOT NULL,
    doc      bytea NOT NULL
);
CREATE INDEX findings_worst_first ON findings ((-severity), id);
CREATE INDEX findings_by_system ON findings (system, (-severity), id);

CREATE TABLE tasks (
    queue     text COLLATE "C" NOT NULL,
    name      text COLLATE "C" NOT NULL,
    key       text NOT NULL,
    payload   bytea NOT NULL,
    due       timestamptz NOT NULL,
    attempts  integer NOT NULL,
    claim     bigint NOT NULL DEFAULT 0,
    lease_end timestamptz NOT NULL DEFAULT '-infinity',
    again     boolean NOT NULL DEFAULT false,
    PRIMARY KEY (queue, name)
) WITH (fillfactor = 50);
CREATE INDEX tasks_by_due ON tasks (queue, due, name);

CREATE TABLE records (
    kind  text COLLATE "C" NOT NULL,
    name  text COLLATE "C" NOT NULL,
    key   text NOT NULL,
    value bytea NOT NULL,
    PRIMARY KEY (kind, name)
);

CREATE TABLE modules (
    sha256 text COLLATE "C" PRIMARY KEY,
    wasm   bytea NOT NULL
);
ALTER TABLE modules ALTER wasm SET STORAGE EXTERNAL;

-- Derived data. Summaries leave room in their pages, so that counting a run
-- into one touches no index.

CREATE TABLE curves (
    series  bytea NOT NULL,
    time    timestamptz NOT NULL,
    run     bytea NOT NULL,
    ordinal integer NOT NULL,
    value   bytea NOT NULL,
    PRIMARY KEY (series, time, run, ordinal)
);

CREATE TABLE failures (
    system  text COLLATE "C" NOT NULL,
    time    timestamptz NOT NULL,
    run     bytea NOT NULL,
    ordinal integer NOT NULL,
    value   bytea NOT NULL,
    PRIMARY KEY (system, time, run, ordinal)
);
CREATE INDEX failures_by_time ON failures (time);

CREATE TABLE contexts (
    id  bytea PRIMARY KEY,
    doc bytea NOT NULL
);

CREATE TABLE series (
    id              bytea PRIMARY KEY,
    system          text COLLATE "C" NOT NULL,
    benchmark       text COLLATE "C" NOT NULL,
    doc             text NOT NULL,
    curves          bigint NOT NULL,
    headline_curves bigint NOT NULL,
    higher_curves   bigint NOT NULL,
    linear_curves   bigint NOT NULL,
    first_run       timestamptz NOT NULL,
    last_run        timestamptz NOT NULL
) WITH (fillfactor = 70);
CREATE INDEX series_in_order ON series (system, benchmark, id);
CREATE INDEX series_by_benchmark ON series (benchmark, system, id);

CREATE TABLE stacks (
    system    text COLLATE "C" NOT NULL,
    id        bigint NOT NULL,
    doc       text NOT NULL,
    runs      bigint NOT NULL,
    first_run timestamptz NOT NULL,
    last_run  timestamptz NOT NULL,
    PRIMARY KEY (system, id)
) WITH (fillfactor = 70);

CREATE TABLE systems (
    system        text COLLATE "C" PRIMARY KEY,
    full_name     text NOT NULL,
    runs          bigint NOT NULL,
    partial_runs  bigint NOT NULL,
    failed_runs   bigint NOT NULL,
    unparsed_runs bigint NOT NULL,
    last_run      timestamptz NOT NULL,
    last_received timestamptz NOT NULL
) WITH (fillfactor = 50);
