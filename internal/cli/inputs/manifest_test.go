package inputs

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const tidy = "file\tucx\tsetting\tranks\tround\tstarted_at\n" +
	"runs/a.txt\t1.10.0\tdefault\t2\t1\t2026-03-14T09:30:00Z\n" +
	"runs/b.txt\t1.16.0\tUCX_TLS=self,tcp mode=Debug\t2\t\t2026-03-02T09:30:00Z\n"

func readManifest(t *testing.T, text string, options ManifestOptions) (*Manifest, error) {
	inFolder(t, map[string]string{"data/m": text, "data/runs/a.txt": "", "data/runs/b.txt": ""})
	return ReadManifest("data/m", options)
}

func TestAManifestMeansTheSameHoweverItWasSaved(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(tidy) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace("\n", "\r\n"))
	want := map[string]map[string]string{
		"data/runs/a.txt": {"stack.ucx": "1.10.0", "param.ranks": "2", "info.round": "1", "time": "2026-03-14T09:30:00Z"},
		"data/runs/b.txt": {"stack.ucx": "1.16.0", "param.ranks": "2", "label.UCX_TLS": "self,tcp", "label.mode": "Debug", "time": "2026-03-02T09:30:00Z"},
	}
	for name, text := range map[string]string{
		"tabs":          tidy,
		"commas":        "\ufeff" + replace("\t", ",", "UCX_TLS", `"UCX_TLS`, "Debug", `Debug"`, "\n", "\r\n"),
		"semicolons":    "sep=;\n" + replace("\t", ";", "\n", ";;\r"),
		"UTF-16":        utf16,
		"title, margin": "Runs, March\n\n\t" + replace("\n", "\n\t\t\n\t"),
		"headings":      replace("file\tucx", "File Name\tOpenUCX version", "started_at", " Started At\u00a0"),
		"data frame":    replace("\t2\t\t", "\t2.0\tNaN\t", "runs/", `runs\`),
		"exponents":     replace("\t2\t", "\t2.00E+00\t"),
		"US dates":      replace("2026-03-14T09:30:00Z", "3/14/2026 10:30 AM", "2026-03-02T09:30:00Z", "3/2/2026 10:30"),
		"UK dates":      replace("2026-03-14T09:30:00Z", "14/03/2026 10:30:00", "2026-03-02T09:30:00Z", "02/03/2026 10:30:00"),
		"German dates":  replace("2026-03-14T09:30:00Z", "14.03.2026 10:30", "2026-03-02T09:30:00Z", "02.03.26 10:30"),
	} {
		manifest, err := readManifest(t, text, ManifestOptions{Zone: time.FixedZone("", 3600)})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		got := map[string]map[string]string{}
		for _, file := range manifest.Files {
			got[file.Name] = file.Stated.Flat()
		}
		if diff := cmp.Diff(want, got); diff != "" || !cmp.Equal(manifest.Guessed, []string{"round"}) {
			t.Errorf("%s: guessed %v\n%s", name, manifest.Guessed, diff)
		}
	}
}

func TestADoubtfulManifestIsRefusedAtItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                          `no column headed "file"`,
		"file\n":                                    "no rows",
		"PK\x03\x04":                                "save the sheet as CSV",
		"file\nruns/c.txt":                          "data/m:2: column file: data/runs/c.txt: no such file",
		"file\nruns/a.txt\nruns/a.txt":              "also on line 2",
		"file,ucx,stack.ucx\nruns/a.txt":            "both mean stack.ucx",
		"file,ucx\nruns/a.txt,1/8/2001":             "turned into a date",
		"file;ucx\nruns/a.txt;1,8":                  "turned into a date or a number",
		"file,labels\nruns/a.txt,a=b,c":             "put quotes around",
		"file,system\nruns/a.txt,m\xfcnch":          "save the table as CSV UTF-8",
		"file,time\nruns/a.txt,2026-03-01 10:00":    "--time-zone",
		"file,time\nruns/a.txt,1/2/2026":            "either number could be the month",
		"file,note\nruns/a.txt,\"x\nruns/b.txt,y\n": "opens on line 2",
	} {
		_, err := readManifest(t, text, ManifestOptions{})
		wantError(t, err, want)
	}
}

func TestColumnsCanBeGivenAMeaning(t *testing.T) {
	const text = "Log,mode,note\nruns/a.txt,Debug,x"
	manifest, err := readManifest(t, text, ManifestOptions{Columns: map[string]string{"log": "file", "mode": "label.mode", "note": "skip"}})
	must(t, err)
	if diff := cmp.Diff(map[string]string{"label.mode": "Debug"}, manifest.Files[0].Stated.Flat()); diff != "" {
		t.Error(diff)
	}
	_, err = readManifest(t, text, ManifestOptions{Columns: map[string]string{"log": "file", "mood": "label.mode"}})
	wantError(t, err, "the columns are Log, mode, note")
}
