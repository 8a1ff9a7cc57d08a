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
		"2019", "2019u5", "2019u12", "2021.2", "2021.11", "20240131", "1234567", "4e5f6a7", "master", "v1.10.x",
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
