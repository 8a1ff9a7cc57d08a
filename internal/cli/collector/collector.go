// Package collector launches a benchmark and records what a fair comparison
// needs to know of the launch: versions, tuning settings, ranks and hosts. It
// records no secret, and no other part of the environment.
package collector

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"benchline/internal/cli/cienv"
	"benchline/internal/launch"
	"benchline/internal/model"
)

// Options holds what all the launches of one call share.
type Options struct {
	// Environ is the environment to launch in, as os.Environ gives it.
	Environ []string
	// Where is the scheduler's and CI system's account of the job.
	Where cienv.Context
	// Job is used if Where names none.
	Job string
	// Stated holds flat metadata keys that replace what is detected. An empty value removes the key.
	Stated map[string]string
	// Timeout bounds each launch. Zero means no limit.
	Timeout time.Duration
	// Protocols adds a launch, which is no measurement, in which the libraries print their choices.
	Protocols bool
}

// Benchmark is a command that has been examined, and can be launched.
type Benchmark struct {
	// Name is the program's, for progress messages.
	Name string
	// Metadata is what its launches have in common.
	Metadata model.Metadata
	// Detected is the stack as its tools report it, whatever was stated.
	Detected map[string]string

	// Attachments are the texts that Metadata names: the effective configuration, and the protocol tables.
	Attachments [][]byte

	seen *resolved
	call *launch.Call
	// silent says that the launch for the protocols printed none.
	silent        bool
	argv, environ []string
	// hint names the benchmark of a launch that dies before it prints its title.
	hint    string
	secrets *secrets
	timeout time.Duration
}

// Run is the record of one launch.
type Run struct {
	Raw    []byte
	Stated model.Metadata
	Took   time.Duration
	// Failure is empty if the launch succeeded.
	Failure string
	// Attachments are the benchmark's.
	Attachments [][]byte `json:"-"`
}

// NewJob names a job for launches that no scheduler or CI system names.
func NewJob() string { return "local-" + randomName() }

func randomName() string { return strings.ToLower(rand.Text()[:16]) }

// Prepare examines a command, and asks the stack that it would use for its versions.
func Prepare(ctx context.Context, command Command, options Options) (*Benchmark, error) {
	environ := withoutTokens(options.Environ)
	b := &Benchmark{environ: environ, secrets: secretsOf(environmentOf(options.Environ)), timeout: options.Timeout}
	seen, err := command.resolve(ctx, environmentOf(environ), b.secrets)
	if err != nil {
		return nil, err
	}
	site := siteOf(seen.shell, options.Where)
	call := launch.Read(seen.words, site)
	b.argv, b.Name, b.hint = seen.argv, b.secrets.scrub(call.Name()), call.Benchmark()

	found := probeStack(ctx, call)
	site.MPI = model.MPIOf(b.record(model.Metadata{}, found).Stack)
	maps.Copy(found, describe(seen.words, site, b.secrets))
	found["info.command"], found["info.kernel"] = seen.text, kernel()
	found["job"], found["info.link"] = cmp.Or(options.Where.Job, options.Job), options.Where.Link
	b.Metadata = b.record(options.Where.Revision(), found)
	b.Detected = maps.Clone(b.Metadata.Stack)
	state := func(m *model.Metadata) (err error) {
		for key, value := range options.Stated {
			err = cmp.Or(err, m.Set(key, value))
		}
		return err
	}
	if err := state(&b.Metadata); err != nil {
		return nil, err
	}
	former := launch.Former(seen.words, site, b.Metadata, b.secrets.redact, func(entries map[string]string) model.Metadata {
		m := b.record(model.Metadata{}, entries)
		_ = state(&m) // It has just passed.
		return m
	})
	_ = b.Metadata.Set("info."+launch.FormerKey, former) // It comes from metadata.
	b.seen, b.call = seen, call
	return b, cmp.Or(b.describeLibraries(ctx, options), ctx.Err())
}

// record adds flat keys to metadata, without secrets.
func (b *Benchmark) record(m model.Metadata, found map[string]string) model.Metadata {
	for key, value := range found {
		if !strings.HasPrefix(key, "stack.") && key != "job" && key != "param.ranks" {
			value = b.secrets.scrub(value)
		}
		// What cannot be stored, such as a name with an equals sign, is still in the command line.
		_ = m.Set(launch.Storable(key, value))
	}
	return m
}

// Launch runs the benchmark once; number counts from 1. If ctx ends there is no
// record, since an interrupted launch would look like a crash.
func (b *Benchmark) Launch(ctx context.Context, number int) (*Run, error) {
	start := time.Now()
	ended, err := execute(ctx, b.argv, b.environ, b.timeout)
	if err != nil {
		return nil, err
	}
	run := &Run{Raw: []byte(b.secrets.scrubOutput(string(ended.output))), Stated: b.Metadata.Clone(), Took: time.Since(start), Attachments: b.Attachments}
	run.Stated.Time, run.Stated.ExitCode = start.UTC().Truncate(time.Microsecond), ended.status
	// A stated name is numbered, so that the nth launches of a server and its client meet.
	if run.Stated.Launch == "" {
		run.Stated.Launch = randomName()
	} else {
		run.Stated.Launch += "-" + strconv.Itoa(number)
	}
	if ended.status != 0 {
		run.Failure = cmp.Or(ended.stopped, fmt.Sprint("exit status ", ended.status))
		run.Stated.Benchmark = cmp.Or(run.Stated.Benchmark, b.hint)
		return run, run.Stated.Set("info.stopped", ended.stopped)
	}
	return run, nil
}

func kernel() string {
	var name unix.Utsname
	if unix.Uname(&name) != nil {
		return ""
	}
	return unix.ByteSliceToString(name.Release[:])
}

func hostname() string {
	name, _ := os.Hostname()
	return name
}
