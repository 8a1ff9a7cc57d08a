package collector

import (
	"maps"
	"slices"
	"strings"

	"benchline/internal/tuning"
)

// placementOptions are spelled alike by the launchers that have them, and each takes one value.
var placementOptions = []string{"bind-to", "map-by", "rank-by", "cpu-set", "cpu-bind", "mem-bind", "gpu-bind", "distribution"}

// launcherSetting is an MCA parameter or an option for placement, in the command's words from and up to to.
type launcherSetting struct {
	name, value string
	from, to    int
}

// launcherSettings lists those between the launcher and the first program.
func (b *Benchmark) launcherSettings() (all []launcherSetting) {
	words := b.seen.words
	launcher := slices.Index(words, b.call.Launcher)
	if b.call.Launcher == "" || launcher < 0 {
		return nil
	}
	for at := launcher + 1; at+1 < len(words) && words[at] != b.call.Program; at++ {
		option, value, joined := strings.Cut(strings.TrimLeft(words[at], "-"), "=")
		switch {
		case !strings.HasPrefix(words[at], "-"):
		case slices.Contains(placementOptions, option) && joined:
			all = append(all, launcherSetting{"--" + option, value, at, at + 1})
		case slices.Contains(placementOptions, option):
			all = append(all, launcherSetting{"--" + option, words[at+1], at, at + 2})
		case strings.HasSuffix(option, "prtemca") && at+2 < len(words):
			all = append(all, launcherSetting{"PRTE_MCA_" + words[at+1], words[at+2], at, at + 3})
		case strings.HasSuffix(option, "mca") && at+2 < len(words):
			all = append(all, launcherSetting{tuning.MCAPrefix + words[at+1], words[at+2], at, at + 3})
		}
	}
	return all
}

// varyLauncher takes the launcher's own settings off its line, and gives it the new values.
func (b *Benchmark) varyLauncher(varied [][]string, settings map[string]*string) {
	launcher := slices.Index(b.seen.words, b.call.Launcher)
	if b.call.Launcher == "" || launcher < 0 {
		return
	}
	for _, given := range b.launcherSettings() {
		if _, changed := settings[given.name]; changed && tuning.IsLaunchers(given.name) {
			clear(varied[given.from:given.to])
		}
	}
	variables := map[string]*string{}
	var options []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		switch value := settings[name]; {
		case !tuning.IsLaunchers(name):
		case !tuning.IsOption(name):
			variables[name] = value
		case value != nil:
			options = append(options, name, *value)
		}
	}
	varied[launcher] = append(withSettings(b.call.Launcher, b.call.Env, variables), options...)
}
