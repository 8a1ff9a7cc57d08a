package postgres

import (
	"cmp"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

// entryKey is what the checksum of a curve or a failure covers besides its value.
func entryKey(owner []byte, entry backend.Entry) []byte {
	return append(codec.AppendInts(slices.Clip(owner), entry.Time, int64(entry.Ordinal)), entry.Run[:]...)
}

// queueEntries queues the changes to curves, failures and contexts.
func queueEntries(batch *pgx.Batch, delta *backend.Delta) {
	var oldCurves, oldFailures, curves, failures, contexts columns
	for _, row := range delta.Removed {
		for _, curve := range row.Curves {
			oldCurves.add(curve.SeriesID[:], moment(curve.Time), row.ID[:], int64(curve.Ordinal))
		}
		if len(row.Failures) > 0 {
			oldFailures.add(backend.Name(row.System), moment(row.Failures[0].Time), row.ID[:])
		}
	}
	for _, row := range delta.Added {
		for _, curve := range row.Curves {
			curves.add(curve.SeriesID[:], moment(curve.Time), row.ID[:], int64(curve.Ordinal), codec.Seal(entryKey(curve.SeriesID[:], curve.Entry), curve.Value))
		}
		for _, entry := range row.Failures {
			system := backend.Name(row.System)
			failures.add(system, moment(entry.Time), row.ID[:], int64(entry.Ordinal), codec.Seal(entryKey([]byte(system), entry), entry.Value))
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(delta.Contexts), func(a, b backend.ContextID) int { return slices.Compare(a[:], b[:]) }) {
		contexts.add(id[:], codec.Compress(delta.Contexts[id]))
	}
	oldCurves.queue(batch, `DELETE FROM curves WHERE (series, time, run, ordinal) IN
		(SELECT * FROM unnest($1::bytea[], $2::timestamptz[], $3::bytea[], $4::integer[]))`)
	oldFailures.queue(batch, `DELETE FROM failures WHERE (system, time, run) IN
		(SELECT * FROM unnest($1::text[], $2::timestamptz[], $3::bytea[]))`)
	curves.queue(batch, `INSERT INTO curves SELECT * FROM unnest($1::bytea[], $2::timestamptz[], $3::bytea[], $4::integer[], $5::bytea[])`)
	failures.queue(batch, `INSERT INTO failures SELECT * FROM unnest($1::text[], $2::timestamptz[], $3::bytea[], $4::integer[], $5::bytea[])`)
	contexts.queue(batch, `INSERT INTO contexts SELECT * FROM unnest($1::bytea[], $2::bytea[]) ON CONFLICT DO NOTHING`)
}

// queueSummaries counts a delta into the summaries. Where it took members away,
// later statements drop what is empty and look the span up again. They run with
// the summary's row locked, so they see every member that is counted in it.
func queueSummaries(batch *pgx.Batch, delta *backend.Delta) {
	queueSeries(batch, delta.Series)
	queueStacks(batch, delta.Stacks)
	queueSystems(batch, delta.Systems)
}

func queueSeries(batch *pgx.Batch, steps map[backend.SeriesID]*backend.Step) {
	var all, shrunk columns
	for _, id := range slices.SortedFunc(maps.Keys(steps), func(a, b backend.SeriesID) int { return slices.Compare(a[:], b[:]) }) {
		s := steps[id]
		all.add(id[:], backend.Name(s.Series.System), backend.Name(s.Series.Benchmark), string(s.Whole().Doc),
			s.Count, s.Marks[0], s.Marks[1], s.Marks[2], moment(s.First), moment(s.Last))
		if s.Narrows() {
			shrunk.add(id[:])
		}
	}
	all.queue(batch, `INSERT INTO series AS s SELECT * FROM unnest($1::bytea[], $2::text[], $3::text[], $4::text[],
			$5::bigint[], $6::bigint[], $7::bigint[], $8::bigint[], $9::timestamptz[], $10::timestamptz[])
		ON CONFLICT (id) DO UPDATE SET curves = s.curves + excluded.curves, headline_curves = s.headline_curves + excluded.headline_curves,
			higher_curves = s.higher_curves + excluded.higher_curves, linear_curves = s.linear_curves + excluded.linear_curves,
			first_run = least(s.first_run, excluded.first_run), last_run = greatest(s.last_run, excluded.last_run)`)
	shrunk.queue(batch, `DELETE FROM series WHERE id = ANY($1) AND curves <= 0`)
	shrunk.queue(batch, `UPDATE series AS s SET first_run = (SELECT min(time) FROM curves WHERE series = s.id),
		last_run = (SELECT max(time) FROM curves WHERE series = s.id) WHERE id = ANY($1)`)
}

func queueStacks(batch *pgx.Batch, steps map[backend.StackKey]*backend.Step) {
	var all, shrunk columns
	for _, key := range slices.SortedFunc(maps.Keys(steps), func(a, b backend.StackKey) int {
		return cmp.Or(cmp.Compare(a.System, b.System), cmp.Compare(a.ID, b.ID))
	}) {
		s := steps[key]
		all.add(backend.Name(key.System), int64(key.ID), string(s.Doc), s.Count, moment(s.First), moment(s.Last))
		if s.Narrows() {
			shrunk.add(backend.Name(key.System), int64(key.ID))
		}
	}
	all.queue(batch, `INSERT INTO stacks AS s
		SELECT * FROM unnest($1::text[], $2::bigint[], $3::text[], $4::bigint[], $5::timestamptz[], $6::timestamptz[])
		ON CONFLICT (system, id) DO UPDATE SET runs = s.runs + excluded.runs,
			first_run = least(s.first_run, excluded.first_run), last_run = greatest(s.last_run, excluded.last_run)`)
	const (
		isShrunk = `(system, id) IN (SELECT * FROM unnest($1::text[], $2::bigint[]))`
		members  = `FROM runs WHERE system = s.system AND stack = s.id AND time BETWEEN s.first_run AND s.last_run`
	)
	shrunk.queue(batch, `DELETE FROM stacks WHERE runs <= 0 AND `+isShrunk)
	shrunk.queue(batch, `UPDATE stacks AS s SET first_run = (SELECT min(time) `+members+`), last_run = (SELECT max(time) `+members+`) WHERE `+isShrunk)
}

func queueSystems(batch *pgx.Batch, steps map[string]*backend.Step) {
	var all, shrunk, lostArrival columns
	for _, system := range slices.Sorted(maps.Keys(steps)) {
		s, name := steps[system], backend.Name(system)
		all.add(name, system, s.Count, s.Marks[0], s.Marks[1], s.Marks[2], moment(s.Last), moment(s.Received))
		if s.Narrows() {
			shrunk.add(name)
		}
		if s.Lost.Received > s.Received {
			lostArrival.add(name, moment(s.Lost.Received))
		}
	}
	all.queue(batch, `INSERT INTO systems AS s SELECT * FROM unnest($1::text[], $2::text[],
			$3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[], $7::timestamptz[], $8::timestamptz[])
		ON CONFLICT (system) DO UPDATE SET runs = s.runs + excluded.runs, partial_runs = s.partial_runs + excluded.partial_runs,
			failed_runs = s.failed_runs + excluded.failed_runs, unparsed_runs = s.unparsed_runs + excluded.unparsed_runs,
			last_run = greatest(s.last_run, excluded.last_run), last_received = greatest(s.last_received, excluded.last_received)`)
	shrunk.queue(batch, `DELETE FROM systems WHERE system = ANY($1) AND runs <= 0`)
	shrunk.queue(batch, `UPDATE systems AS s SET last_run = (SELECT max(time) FROM runs WHERE system = s.system) WHERE system = ANY($1)`)
	lostArrival.queue(batch, `UPDATE systems AS s SET last_received = (SELECT max(received) FROM runs WHERE system = s.system)
		WHERE (system, last_received) IN (SELECT * FROM unnest($1::text[], $2::timestamptz[]))`)
}
