package collector

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The placeholders of a two-host command.
const (
	FirstHost  = "{a}"
	SecondHost = "{b}"
	PairPort   = "{port}"
)

const (
	// A client first waits serverHeadStart, and twice as long after each refusal, until serverPatience is spent.
	serverHeadStart = 200 * time.Millisecond
	serverPatience  = 10 * time.Second
	// serverLinger lets a server end by itself after its client.
	serverLinger = 2 * time.Second
)

// Between fills in the placeholders of a benchmark. Its labels stay the template's, so that all pairs are one series.
func (b *Benchmark) Between(hosts [2]string, port int) *Benchmark {
	fill := strings.NewReplacer(FirstHost, hosts[0], SecondHost, hosts[1], PairPort, strconv.Itoa(port))
	filled := *b
	filled.argv, filled.Metadata = slices.Clone(b.argv), b.Metadata.Clone()
	for i, word := range b.argv {
		filled.argv[i] = fill.Replace(word)
	}
	// Both are valid keys, and hosts have been checked.
	_ = filled.Metadata.Set("info.command", fill.Replace(b.Metadata.Info["command"]))
	_ = filled.Metadata.Set("info.hosts", hosts[0]+","+hosts[1])
	return &filled
}

// LaunchAgainst starts a server, launches the benchmark as its client, and stops the server.
// A client that fails while the server still waits is tried again, since the server may not have been listening yet.
// The record is the client's. If it failed, it also holds what the server said.
func (b *Benchmark) LaunchAgainst(ctx context.Context, server *Benchmark, number int) (run *Run, err error) {
	serving, stop := context.WithCancel(ctx)
	defer stop()
	var (
		served    *ending
		serverErr error
		ended     = make(chan struct{})
	)
	go func() {
		defer close(ended)
		served, serverErr = execute(serving, server.argv, server.environ, 0)
	}()
	deadline := time.Now().Add(serverPatience)
	waitFor(ended, serverHeadStart)
	for wait := 2 * serverHeadStart; ; wait *= 2 {
		run, err = b.Launch(ctx, number)
		if err != nil || run.Failure == "" || run.Stated.ExitCode == stoppedStatus || time.Now().Add(wait).After(deadline) {
			break
		}
		if waitFor(ended, wait) {
			break
		}
	}
	if err == nil && run.Failure == "" {
		waitFor(ended, serverLinger)
	}
	stop()
	<-ended
	switch {
	case err != nil:
		return nil, err
	case served == nil:
		return nil, serverErr
	case run.Failure != "":
		run.Raw = append(run.Raw, server.secrets.scrubOutput(string(served.output))...)
	}
	return run, nil
}
