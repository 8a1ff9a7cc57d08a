package model

import (
	"cmp"
	"slices"
	"testing"
	"time"
)

func TestVersionsSortAsTheirMakersMean(t *testing.T) {
	ascending := []string{
		"1.1.1", "1.1.1b", "1.9", "1.10.0~git20200101", "1.10.0a1", "1.10.0-beta.2", "1.10.0~rc1", "v1.10.0-rc2", "1.10.0rc10",
		"1.10.0", "1.10.0+ds-1", "1.10.0-1~bpo12", "1.10.0-1", "1.10.0-1ubuntu2", "1:1.10.0-2.el9", "1.10.0-12-gabcdef0", "1.10.1",
		"v1.10.x", "1.16.0", "1.17.9c4dd57", "1.17.1", "2.3a", "2.3b", "2.3rc1", "2.3", "2.3.1", "5.0.6",
		"v5.0.x-202406110241-2a43602", "v5.0.x-202412110241-1b43602", "5.1.0a1",
		"2019", "2019u5", "2019u12", "2021.2", "2021.11", "20240131", "1234567", "4e5f6a7", "master",
	}
	for i, a := range ascending {
		for j, b := range ascending {
			if got := CompareVersions(a, b); got != cmp.Compare(i, j) {
				t.Errorf("CompareVersions(%q, %q) = %d", a, b, got)
			}
		}
	}
}

func TestSpellingsAndBuildsOfAVersionAreEqual(t *testing.T) {
	for _, pair := range [][2]string{{"v1.8.1", "1.8.1"}, {"1.10", "1.10.0"}, {"1.10.0-RC1", "1.10.0~rc1"}, {"1.8.1@a", "1.8.1@b"}, {"23.04", "23.4"}} {
		if got := CompareVersions(pair[0], pair[1]); got != 0 {
			t.Errorf("CompareVersions(%q, %q) = %d", pair[0], pair[1], got)
		}
	}
}

func TestHashesBranchesAndBuildsSortByFirstRun(t *testing.T) {
	firstRun := map[string]time.Time{}
	for day, version := range []string{"topic", "1.9.0@z", "1.9.0@a", "fe12ab3", "1.8.0", "0a1b2c3", "1.10.0", "master"} {
		firstRun[version] = time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC)
	}
	want := []string{"topic", "1.8.0", "1.9.0@z", "1.9.0@a", "fe12ab3", "0a1b2c3", "1.10.0", "master"}
	if got := OrderVersions(firstRun); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSnapshotsFollowTheReleasesOfTheirSeries(t *testing.T) {
	const june, december, trunk = "v5.0.x-202406110241-ea43602", "v5.0.x-202412110241-2a43602", "main-202412120241-0a1b2c3"
	for _, c := range []struct{ ran, want []string }{
		{[]string{"5.0.0", "5.0.6", "6.0.0", december, "5.0.7"}, []string{"5.0.0", "5.0.6", december, "5.0.7", "6.0.0"}},
		{[]string{december, "5.0.6", "5.0.0", "4.1.6"}, []string{"4.1.6", "5.0.0", "5.0.6", december}},
		{[]string{"5.0.3", december, "5.0.7", june}, []string{"5.0.3", june, december, "5.0.7"}},
		{[]string{"5.0.6", trunk, december, "5.0.7", "6.0.0"}, []string{"5.0.6", december, "5.0.7", trunk, "6.0.0"}},
		{[]string{"1.18.0", "1.17.9c4dd57", "1.17.0123456-1", "1.17.1", "1.17.e5f6a7b"},
			[]string{"1.17.9c4dd57", "1.17.0123456-1", "1.17.1", "1.17.e5f6a7b", "1.18.0"}},
	} {
		firstRun := map[string]time.Time{}
		for day, version := range c.ran {
			firstRun[version] = time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC)
		}
		if got := OrderVersions(firstRun); !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}
