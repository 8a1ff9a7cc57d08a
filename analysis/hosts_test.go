package analysis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
)

// onHosts launches once on each of some pairs, written as "12 34". Those with a host in slow take 70% longer.
func (l *lab) onHosts(pairs, slow, metadata string, effects ...effect) {
	for pair := range strings.FieldsSeq(pairs) {
		own := slices.Clone(effects)
		if strings.ContainsAny(pair, slow) {
			own = append(own, everywhere(1.7))
		}
		l.launch(1, fmt.Sprintf("%s info.hosts=n%c,n%c", metadata, pair[0], pair[1]), own...)
	}
}

const mixedPairs = "12 34 56 14 23 45 16 24 35 46 13 25"

func TestAComparisonLeavesOutSlowHostsOnlyWhereThatIsSafe(t *testing.T) {
	const old, next = "ucx=1.15", "ucx=1.16"
	for _, test := range []struct {
		name    string
		run     func(*lab)
		verdict model.Verdict
		hosts   string
		note    string
	}{
		{"a node went bad", func(l *lab) {
			l.onHosts(mixedPairs, "", old)
			l.onHosts("14 24 34 45 46 14 24 12 35 56 13", "4", next)
		}, model.Pass, "n4", "The slowdown lies only in the launches on n4"},
		{"two nodes went bad", func(l *lab) {
			l.onHosts(mixedPairs, "", old)
			l.onHosts("14 24 34 45 16 26 36 56 12 35 13 25 23 15", "46", next)
		}, model.Pass, "n4 n6", "only in"},
		{"two hosts ran only together", func(l *lab) {
			l.onHosts("12 34 12 34 12 34 12 34", "", old)
			l.onHosts("12 34 12 34 12 34 12 34", "4", next)
		}, model.Pass, "n3 n4", "only in"},
		{"allocations are written as Slurm's ranges", func(l *lab) {
			for i := range 10 {
				l.launch(1, fmt.Sprintf("%s info.hosts=n[1-2,%d]", old, 3+i%2))
				l.launch(1, fmt.Sprintf("%s info.hosts=n[1-2,%d]", next, 3+i%2), everywhere(1+float64(i%2)))
			}
		}, model.Pass, "n4", "only in"},
		{"the software is slower too", func(l *lab) {
			l.onHosts(mixedPairs, "", old)
			l.onHosts(mixedPairs, "4", next, slower(1.15, 64, 512))
		}, model.Regression, "n4", "slower than the others"},
		{"a slow node in base would hide a slowdown", func(l *lab) {
			l.onHosts("14 24 34 45 46 14 24 12 35 56 13", "4", old)
			l.onHosts("12 35 56 13 25 16", "", next, everywhere(1.3))
		}, model.Regression, "n4", "slower than the others"},
		{"a slowdown in every other launch follows no host", func(l *lab) {
			l.onHosts(mixedPairs, "", old)
			l.onHosts(mixedPairs, "", next)
			l.onHosts(mixedPairs+" "+mixedPairs, "", next, everywhere(1.7))
		}, model.Regression, "", ""},
		{"head ran only on the slow node", func(l *lab) {
			l.onHosts(mixedPairs, "", old)
			l.onHosts("14 24 34 45 46 14", "4", next)
		}, model.Regression, "", ""},
		{"the other hosts are faster, and base never ran there", func(l *lab) {
			l.onHosts("12 12 12 12 12 12 12 12", "", old)
			l.onHosts("12 12 12 12 12 12 12 12 34 34 34", "1", next)
		}, model.Regression, "", "too few launches on other hosts"},
		{"the other hosts are faster in base too", func(l *lab) {
			l.onHosts("12 34 12 34 12 34 12 34", "4", old)
			l.onHosts("12 34 12 34 12 34 12 34", "4", next, everywhere(1.7))
		}, model.Regression, "n3 n4", "slower than the others"},
		{"a later commit ran on other hosts", func(l *lab) {
			l.onHosts(mixedPairs, "", old)
			l.onHosts("12 12 12", "", next+" commit=aaa")
			l.onHosts("34 34 34 34 34 34 34 34", "4", next+" commit=bbb")
		}, model.Regression, "", "other commits"},
		{"base ran well on the same hosts in turns", func(l *lab) {
			for pair := range strings.FieldsSeq(mixedPairs) {
				l.onHosts(pair, "", old+" job=1")
				l.onHosts(pair, "4", next+" job=1")
			}
		}, model.Regression, "", "in turns"},
		{"base ran well on the same hosts in each night's job", func(l *lab) {
			for pair := range strings.FieldsSeq(mixedPairs) {
				l.onHosts(pair, "", old+" job="+pair)
				l.onHosts(pair, "4", next+" job="+pair)
			}
		}, model.Regression, "", "in turns"},
		{"luck could have spared the two other launches", func(l *lab) {
			l.onHosts(mixedPairs, "", old)
			l.onHosts("14 24 34 45 46 14 12 35", "4", next)
		}, model.Inconclusive, "n4", "only in"},
	} {
		l := newLab(t)
		test.run(l)
		result := l.compare(old, next)
		notes := slices.Concat(result.Notes, result.Series[0].Notes, []string{""})
		if result.Verdict != test.verdict || strings.Join(result.SlowHosts, " ") != test.hosts || !strings.Contains(strings.Join(notes, " "), test.note) ||
			test.hosts != "" && !strings.Contains(notes[0], test.note) {
			t.Errorf("%s: got %s without %q, and the notes %q", test.name, result.Verdict, result.SlowHosts, notes)
		}
	}
}

func TestFailuresOnABadHostDoNotCountAgainstHead(t *testing.T) {
	const old, next = "ucx=1.15", "ucx=1.16"
	for _, test := range []struct {
		name, works, fails, slow string
		inTurns                  bool
		verdict                  model.Verdict
		hosts                    string
	}{
		{name: "a dead node", works: "12 35 56 13 25 16 23 15", fails: "14 24 34 45 46", verdict: model.Pass, hosts: "n4"},
		{name: "a dead node, by few launches", works: "12 12 12 12 35 35 35 35", fails: "14 34", verdict: model.Inconclusive, hosts: "n4"},
		{name: "a slow node fails once", works: "14 24 34 45 46 14 24 12 35 56 13", fails: "14", slow: "4", verdict: model.Pass, hosts: "n4"},
		{name: "one failure", works: "12 35 56 13 25 16 23 15", fails: "14", verdict: model.Regression},
		{name: "failures all over", works: mixedPairs, fails: "14 23 56", verdict: model.Regression},
		{name: "one more on other hosts", works: "12 35 56 13 25 16 23 15", fails: "14 24 34 45 46 12", verdict: model.Regression, hosts: "n4"},
		{name: "head works nowhere else", works: "12", fails: "14 24 34 45 46", verdict: model.Regression},
		{name: "base works there meanwhile", works: "12 35 56 13 25 16 23 15", fails: "14 24 34 45 46", inTurns: true, verdict: model.Regression},
	} {
		l := newLab(t)
		l.onHosts(mixedPairs, "", old)
		l.onHosts(test.works, test.slow, next+" job=1")
		for pair := range strings.FieldsSeq(test.fails) {
			if l.crash(fmt.Sprintf("%s job=1 info.hosts=n%c,n%c", next, pair[0], pair[1])); test.inTurns {
				l.onHosts(pair, "", old+" job=1")
			}
		}
		if result := l.compare(old, next); result.Verdict != test.verdict || strings.Join(result.FailingHosts, " ") != test.hosts {
			t.Errorf("%s: got %s without %q, and the notes %q", test.name, result.Verdict, result.FailingHosts, result.Notes)
		}
	}
}

func TestFailuresOnABadHostDoNotCountInOneLogOfAllPairs(t *testing.T) {
	l := newLab(t)
	l.onHosts(mixedPairs, "", "ucx=1.15")
	log := l.add("ucx=1.16")
	for pair := range strings.FieldsSeq(mixedPairs) {
		table := newLab(t).launch(1, "")[0].Tables[0]
		if table.Hosts = []string{"n" + pair[:1], "n" + pair[1:]}; strings.Contains(pair, "4") {
			log.Status, log.Failures = model.Partial, append(log.Failures, model.Failure{Benchmark: table.Benchmark, Hosts: table.Hosts, Reason: "timeout"})
		} else {
			log.Tables = append(log.Tables, table)
		}
	}
	if result := l.compare("ucx=1.15", "ucx=1.16"); result.Verdict != model.Pass || !slices.Equal(result.FailingHosts, []string{"n4"}) {
		t.Errorf("got %s without %q, and the notes %q", result.Verdict, result.FailingHosts, result.Notes)
	}
}

func TestViewsJoinOnlyOnOnePairOfHostsAndKeepIt(t *testing.T) {
	var views []model.Curve
	for _, hosts := range []string{"a", "b,a", "a,b", "a,c", "c,a", "b,c"} {
		views = append(views, model.Curve{Launch: "same", Table: len(views), Origin: model.Origin{Context: &model.Context{Info: map[string]string{"hosts": hosts}}}})
	}
	var got []string
	for _, launch := range analysis.Launches(views) {
		got = append(got, launch.Info["hosts"])
	}
	if strings.Join(got, " ") != "b,a a,c b,c" {
		t.Errorf("the launches ran on %q", got)
	}
}

// Head is slow in four launches of five, whatever the hosts.
func TestHostsSeldomTurnASlowdownOfTheSoftwareIntoAPass(t *testing.T) {
	l, passed := newLab(t), 0
	l.sizes = 3
	trials := 600 * *effort
	for trial := range trials {
		l.runs = nil
		for i := range 2 * (6 + trial%3*5) {
			hosts, factor := l.random.Perm(4+trial%5), 1+0.7*float64(i%2*min(l.random.IntN(5), 1))
			l.onHosts(fmt.Sprint(10*hosts[0]+hosts[1]+11), "", fmt.Sprint("ucx=1.", 15+i%2), everywhere(factor))
		}
		if result := l.compare("ucx=1.15", "ucx=1.16"); len(result.SlowHosts) > 0 && result.Verdict == model.Pass {
			passed++
		}
	}
	if t.Logf("%d of %d", passed, trials); passed > trials/100 {
		t.Errorf("hosts took the blame in %d of %d comparisons", passed, trials)
	}
}
