package analysis_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/report"
)

// cluster simulates a fabric. Its hosts are n0, n1 and so on, and those next in number share a switch.
type cluster struct {
	*lab
	benchmark        string
	hosts, perSwitch int
	// crossing, slow and links are factors on the cost.
	crossing float64
	slow     map[int]effect
	links    map[[2]int]float64
	// own is how each healthy node differs.
	own []float64
}

func newCluster(t testing.TB, benchmark string, hosts int) *cluster {
	c := &cluster{lab: newLab(t), benchmark: benchmark, hosts: hosts, perSwitch: hosts, slow: map[int]effect{}, links: map[[2]int]float64{}}
	c.noise = 0.01
	return c.seeded(1)
}

func (c *cluster) seeded(seed int) *cluster {
	c.random, c.own = rand.New(rand.NewPCG(uint64(seed), 7)), nil
	for range c.hosts {
		c.own = append(c.own, math.Exp(0.015*c.random.NormFloat64()))
	}
	return c
}

func (c *cluster) switches(perSwitch int, crossing float64) *cluster {
	c.perSwitch, c.crossing = perSwitch, crossing
	return c
}

func (c *cluster) metadata(a, b int) string {
	c.now = c.now.Add(time.Second - time.Hour)
	return fmt.Sprintf("benchmark=%s info.hosts=n%d,n%d", c.benchmark, a, b)
}

// pair launches once. Latencies add up, and bandwidth follows the slowest part.
func (c *cluster) pair(a, b int, metadata ...string) {
	c.launch(1, strings.Join(append(metadata, c.metadata(a, b)), " "), func(size model.Size) float64 {
		parts := []float64{max(c.links[[2]int{min(a, b), max(a, b)}], 1)}
		if a/c.perSwitch != b/c.perSwitch {
			parts = append(parts, c.crossing)
		}
		for _, host := range []int{a, b} {
			if c.slow[host] != nil {
				parts = append(parts, c.slow[host](size))
			}
		}
		cost := 1.0
		for _, part := range parts {
			if cost += part - 1; c.benchmark == "osu_bw" {
				cost = slices.Max(parts)
			}
		}
		return cost * c.own[a] * c.own[b]
	})
}

func (c *cluster) allPairs(metadata ...string) *cluster {
	for a := range c.hosts {
		for b := range a {
			c.pair(b, a, metadata...)
		}
	}
	return c
}

func (c *cluster) ring() *cluster {
	for a := range c.hosts {
		c.pair(a, (a+1)%c.hosts)
	}
	return c
}

// rounds pairs the hosts at random, each once in a round.
func (c *cluster) rounds(count int) *cluster {
	for range count {
		for pair := range slices.Chunk(c.random.Perm(c.hosts), 2) {
			c.pair(pair[0], pair[1])
		}
	}
	return c
}

func (c *cluster) sweep() *model.Sweep {
	c.Helper()
	result, err := analysis.NodesOfRuns(c.Context(), c.runs, analysis.NodesRequest{})
	if err != nil {
		c.Fatal(err)
	}
	return result
}

// follow runs the pairs that the sweep asks for, until it asks for no more.
func (c *cluster) follow() *cluster {
	for range 4 {
		for _, next := range c.sweep().Next {
			var a, b int
			if _, err := fmt.Sscanf(next.Hosts[0]+" "+next.Hosts[1], "n%d n%d", &a, &b); err != nil {
				c.Fatal(err)
			}
			c.pair(a, b)
		}
	}
	return c
}

// named lists a sweep's verdict and faults, as in "regression slow:n3 slow:n1-n2 undecided:n4-n5".
func named(s *model.Sweep) string {
	var faults []string
	for _, node := range s.Nodes {
		faults = append(faults, string(node.Kind)+":"+node.Host)
	}
	for _, link := range s.Links {
		faults = append(faults, string(link.Kind)+":"+strings.Join(link.Hosts[:], "-"))
	}
	for _, link := range s.Undecided {
		faults = append(faults, "undecided:"+strings.Join(link.Hosts[:], "-"))
	}
	slices.Sort(faults)
	return strings.Join(append([]string{string(s.Verdict)}, faults...), " ")
}

func (c *cluster) want(faults string) *model.Sweep {
	c.Helper()
	s := c.sweep()
	if got := named(s); got != faults {
		c.Errorf("%s: got %q, want %q; groups %v, notes %q", c.benchmark, got, faults, s.Groups, s.Notes)
	}
	return s
}

var pairBenchmarks = []string{"osu_latency", "osu_bw"}

func TestASlowNodeIsNamedWithItsSizesAndFigure(t *testing.T) {
	c := newCluster(t, "osu_latency", 8)
	c.slow[3] = slower(1.7, 16, 1024)
	node := c.allPairs().want("regression slow:n3").Nodes[0]
	if node.From != 16 || node.To != 1024 || math.Abs(node.ChangePct-70) > 6 || node.Evidence != "slow with 7 of 7 partners, as it would also be if it were alone on its switch" || math.Abs(node.Value/node.Typical-1.7) > 0.1 {
		t.Errorf("got %+v, %+v", node, node.Slowness)
	}
}

func TestNoSwitchExcusesANodeThatIsThriceAsSlow(t *testing.T) {
	c := newCluster(t, "osu_latency", 8)
	c.slow[3] = everywhere(3)
	if evidence := c.allPairs().sweep().Nodes[0].Evidence; evidence != "slow with 7 of 7 partners" {
		t.Errorf("the evidence is %q", evidence)
	}
}

func TestBandwidthFollowsTheSlowerEnd(t *testing.T) {
	for _, hosts := range []int{4, 5, 8, 20} {
		c := newCluster(t, "osu_bw", hosts)
		c.slow[0], c.slow[2] = everywhere(3), everywhere(1.5)
		if s := c.allPairs().want("regression slow:n0 slow:n2"); len(s.Nodes) == 2 && math.Abs(s.Nodes[0].ChangePct+67)+math.Abs(s.Nodes[1].ChangePct+33) > 6 {
			t.Errorf("%d hosts: the figures are %.0f and %.0f", hosts, s.Nodes[0].ChangePct, s.Nodes[1].ChangePct)
		}
	}
}

func TestCrossingASwitchIsNoFault(t *testing.T) {
	for _, benchmark := range pairBenchmarks {
		for _, crossing := range []float64{1.1, 1.3, 1.95, 20} {
			for _, shape := range [][2]int{{8, 4}, {17, 15}, {16, 4}, {4, 2}, {24, 9}} {
				s := newCluster(t, benchmark, shape[0]).switches(shape[1], crossing).allPairs().want("pass")
				if len(s.Groups) != (shape[0]+shape[1]-1)/shape[1] || len(s.Groups[0]) != shape[1] || s.Crossing == nil {
					t.Errorf("%s, %v at %v: the groups are %v", benchmark, shape, crossing, s.Groups)
				}
			}
		}
	}
}

func TestNodesAloneOnTheirSwitchesDoNotAddUpAsSlowOnesDo(t *testing.T) {
	c := newCluster(t, "osu_latency", 8)
	for b := 5; b < 8; b++ {
		for a := range b {
			c.links[[2]int{a, b}] = 1.5
		}
	}
	if s := c.allPairs().want("pass"); len(s.Notes) != 1 || !strings.HasPrefix(s.Notes[0], "n5, n6, n7 are far") {
		t.Errorf("the notes are %q", s.Notes)
	}
	c = newCluster(t, "osu_latency", 8)
	c.slow = map[int]effect{5: everywhere(1.5), 6: everywhere(1.5), 7: everywhere(1.5)}
	c.allPairs().want("regression slow:n5 slow:n6 slow:n7")
}

func TestOddValuesNeitherPanicNorBreakTheJSON(t *testing.T) {
	odd := []float64{0, -1, 1e-300, 1e300, 0.01}
	for seed := range 150 {
		c := newCluster(t, pairBenchmarks[seed%2], 4+2*(seed%4)).seeded(seed).switches(3, 1.5)
		c.sizes = seed % 8
		for _, run := range c.rounds(1 + seed%6).runs {
			metric := &run.Tables[0].Metrics[0]
			for i := range metric.Points {
				if c.random.IntN(2+seed%5) == 0 {
					metric.Points[i].Value = odd[c.random.IntN(1+seed%len(odd))]
				}
			}
			metric.Points = metric.Points[:len(metric.Points)-c.random.IntN(len(metric.Points)+1)*(seed/3%2)]
		}
		for _, format := range []string{"json", "html", "csv", "text"} {
			if err := report.WriteSweep(io.Discard, c.sweep(), report.Options{Format: format}); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
}

func TestFaultsShowAmongSwitches(t *testing.T) {
	for _, benchmark := range pairBenchmarks {
		for _, crossing := range []float64{1.15, 1.3, 1.95} {
			c := newCluster(t, benchmark, 18).switches(6, crossing)
			c.slow[7], c.links[[2]int{0, 1}], c.links[[2]int{2, 15}] = everywhere(1.55), 1.5, 3
			c.allPairs().want("regression slow:n0-n1 slow:n2-n15 slow:n7")
		}
	}
}

func TestTiersWithinTiersAreNoFault(t *testing.T) {
	c := newCluster(t, "osu_latency", 24).switches(4, 1.35)
	for a := range 16 {
		for b := 16; b < 24; b++ {
			c.links[[2]int{a, b}] = 1.6
		}
	}
	c.slow[5] = everywhere(1.6)
	if s := c.allPairs().want("regression slow:n5"); len(s.Groups) != 6 {
		t.Errorf("the groups are %v", s.Groups)
	}
}

func TestHealthyFabricsAreSeldomBlamed(t *testing.T) {
	shapes := map[string]func(*cluster) *cluster{
		"all pairs": func(c *cluster) *cluster { return c.allPairs() },
		"a ring":    (*cluster).ring,
		"2 rounds":  func(c *cluster) *cluster { return c.rounds(2) },
		"4 rounds":  func(c *cluster) *cluster { return c.rounds(4) },
		"8 rounds":  func(c *cluster) *cluster { return c.rounds(8) },
	}
	for name, run := range shapes {
		blamed := 0
		for seed := range 60 {
			c := newCluster(t, pairBenchmarks[seed%2], 16).seeded(seed).switches([]int{4, 8, 12, 16, 6}[seed%5], []float64{1.1, 1.4, 1.95}[seed%3])
			if s := run(c).sweep(); s.Verdict == model.Regression {
				blamed++
				t.Logf("%s, seed %d: %s", name, seed, named(s))
			}
		}
		if blamed > 3 {
			t.Errorf("%s: %d of 60 healthy sweeps are blamed", name, blamed)
		}
	}
}

func TestARingTellsANodeFromALink(t *testing.T) {
	for _, benchmark := range pairBenchmarks {
		c := newCluster(t, benchmark, 12)
		c.slow[4] = everywhere(1.5)
		c.ring().want("regression slow:n4")
		c = newCluster(t, benchmark, 12)
		c.links[[2]int{4, 5}] = 1.5
		c.ring().want("regression slow:n4-n5")
	}
}

func TestTheNextPairsSettleWhatASweepCannotTell(t *testing.T) {
	disjoint := func(c *cluster) *cluster {
		for a := 0; a < c.hosts; a += 2 {
			c.pair(a, a+1)
		}
		return c
	}
	star := func(c *cluster) *cluster {
		for b := 1; b < c.hosts; b++ {
			c.pair(0, b)
		}
		return c
	}
	node := func(c *cluster) { c.slow[5] = everywhere(1.6) }
	for _, test := range []struct {
		run           func(*cluster) *cluster
		fault         func(*cluster)
		before, after string
	}{
		{disjoint, node, "undecided:n4-n5", "regression slow:n5"},
		{disjoint, func(c *cluster) { c.links[[2]int{4, 5}] = 1.6 }, "undecided:n4-n5", "regression slow:n4-n5"},
		{star, node, "undecided:n0-n5", "regression slow:n5"},
		{star, func(c *cluster) { c.links[[2]int{0, 5}] = 1.6 }, "undecided:n0-n5", "regression slow:n0-n5"},
		{(*cluster).ring, func(c *cluster) { c.switches(6, 1.6) }, "undecided:n0-n11 undecided:n5-n6", "pass"},
		{(*cluster).ring, func(c *cluster) { c.links[[2]int{0, 11}], c.links[[2]int{5, 6}] = 1.6, 1.6 }, "undecided:n0-n11 undecided:n5-n6", "regression slow:n0-n11 slow:n5-n6"},
	} {
		c := newCluster(t, "osu_latency", 12)
		test.fault(c)
		test.run(c).want("inconclusive " + test.before)
		c.follow().want(test.after)
	}
}

func TestASampleOfALargeFabricNamesItsFaultsAlone(t *testing.T) {
	for _, benchmark := range pairBenchmarks {
		c := newCluster(t, benchmark, 200).switches(25, 1.3)
		c.slow[17], c.slow[101], c.links[[2]int{3, 150}] = everywhere(2), everywhere(3), 2.5
		c.pair(3, 150)
		c.rounds(12).want("regression slow:n101 slow:n17 slow:n3-n150")
	}
}

func TestARetestClearsAHiccupButNotAFaultInOneDirection(t *testing.T) {
	c := newCluster(t, "osu_bw", 6)
	c.links[[2]int{1, 2}] = 2
	c.allPairs().want("regression slow:n1-n2")
	clear(c.links)
	c.pair(2, 1)
	c.want("regression slow:n1-n2")
	c.pair(1, 2)
	c.want("pass")
}

func TestAVersionIsNotTakenForANode(t *testing.T) {
	c := newCluster(t, "osu_latency", 6).allPairs("ucx=1.15")
	c.slow[0] = everywhere(1.5)
	for b := 1; b < 6; b++ {
		c.pair(b, 0, "ucx=1.16")
	}
	c.want("pass")
}

func TestANodeThatOnlyFailsIsNoGroup(t *testing.T) {
	c := newCluster(t, "osu_latency", 12).switches(6, 1.4).allPairs()
	for partner := range 4 {
		c.crash(c.metadata(partner, 12))
	}
	if s := c.want("regression failing:n12"); len(s.Groups) != 2 || !slices.Equal(s.Unplaced, []string{"n12"}) {
		t.Errorf("the groups are %v, and %v are unplaced", s.Groups, s.Unplaced)
	}
}

func TestNodesAndLinksThatKeepFailingAreNamed(t *testing.T) {
	c := newCluster(t, "osu_latency", 8)
	for a := range 8 {
		for b := range a {
			if a == 6 || b == 6 || a == 2 && b == 1 {
				c.crash(c.metadata(b, a))
			} else {
				c.pair(b, a)
			}
		}
	}
	if s := c.want("regression failing:n6 undecided:n1-n2"); len(s.Next) != 1 || len(s.Series[0].Pairs) != 28 || !strings.Contains(s.Nodes[0].Evidence, "7 of 7 launches failed") {
		t.Errorf("got %+v", s)
	}
	c.crash(c.metadata(1, 2))
	c.want("regression failing:n1-n2 failing:n6")

	c = newCluster(t, "osu_latency", 3)
	for a := range 3 {
		c.crash(c.metadata(a, (a+1)%3))
	}
	c.want("inconclusive undecided:n0-n1 undecided:n0-n2 undecided:n1-n2")
}

func TestTooFewPairsCannotPass(t *testing.T) {
	c := newCluster(t, "osu_latency", 4)
	c.launch(3, "")
	c.want("inconclusive")
	c.pair(0, 1)
	c.pair(0, 1)
	c.want("inconclusive")
}

func TestAStoreGivesItsLatestSweepOrAJob(t *testing.T) {
	c := newCluster(t, "osu_latency", 5)
	c.slow[1] = everywhere(2)
	c.allPairs("job=1")
	between := c.now
	c.slow = map[int]effect{2: everywhere(2)}
	c.allPairs("job=2")
	c.now = c.now.Add(24 * time.Hour)
	c.slow = map[int]effect{3: everywhere(2)}
	for a := range 5 {
		c.pair(a, (a+1)%5, fmt.Sprintf("job=own%d", a))
	}
	c.now = c.now.Add(24 * time.Hour)
	c.pair(0, 1, "job=nightly")
	for want, request := range map[string]analysis.NodesRequest{"n3": {}, "n2": {Job: "2"}, "n1": {System: "lab", Until: between}} {
		s, err := analysis.Nodes(t.Context(), analysis.SourceOf(c.runs), request)
		if err != nil || named(s) != "regression slow:"+want || len(s.Others) != 3 || s.System != "lab" {
			t.Errorf("%+v: got %+v, %v", request, s, err)
		}
	}
}

// BenchmarkNodes reports the cost of a pair, which must not grow with the sweep.
func BenchmarkNodes(b *testing.B) {
	for _, hosts := range []int{250, 1000, 4000} {
		b.Run(fmt.Sprint(20*hosts, "pairs"), func(b *testing.B) {
			c := newCluster(b, "osu_latency", hosts).switches(hosts/10, 1.3)
			c.sizes, c.slow[17] = 23, everywhere(1.7)
			c.rounds(40)
			b.ReportAllocs()
			for b.Loop() {
				c.want("regression slow:n17")
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*len(c.runs)), "µs/pair")
		})
	}
}
