package launch

import (
	"path"
	"slices"
	"strings"
)

// sshValued are the options of ssh that take a value.
const sshValued = "BbcDEeFIiJLlmOoPpQRSWw"

// remoteCommand takes apart "ssh HOST COMMAND", if the command starts a benchmark. Otherwise the host is empty.
func remoteCommand(words []string) (host string, command []string) {
	if len(words) == 0 || path.Base(words[0]) != "ssh" {
		return "", nil
	}
	at := 1
	for ; at < len(words) && strings.HasPrefix(words[at], "-"); at++ {
		if strings.IndexAny(words[at], sshValued) == len(words[at])-1 {
			at++
		}
	}
	if at >= len(words) {
		return "", nil
	}
	// ssh joins the words, and the other host's shell splits them again.
	for _, command := range split(strings.Join(words[at+1:], " "), nil) {
		if StartsBenchmark(command...) {
			return words[at][strings.LastIndexByte(words[at], '@')+1:], command
		}
	}
	return "", nil
}

var containerRuntimes = []string{"singularity", "apptainer", "docker", "podman", "podman-hpc", "shifter", "ch-run", "enroot"}

// enterContainer skips "singularity exec IMAGE" and its like, if a launcher follows. The image becomes a label.
func (c *Call) enterContainer(words []string) []string {
	if c.isFirst || len(words) == 0 || !slices.Contains(containerRuntimes, path.Base(words[0])) {
		return words
	}
	end := slices.IndexFunc(words, func(word string) bool { return dialectOf(word) != nil })
	if end < 0 {
		return words
	}
	c.Container = words[0]
	for i, word := range words[1:end] {
		assignment := strings.TrimPrefix(word, "--env=")
		switch name, _, _ := strings.Cut(assignment, "="); {
		case i > 0 && (word == "env" || slices.Contains(wrappers, word)):
			return words[1+i:]
		case isTuning(name):
			c.export(assignment)
		case strings.HasPrefix(word, "--image="), !strings.HasPrefix(word, "-"):
			c.placement["container"] = strings.TrimPrefix(word, "--image=")
		}
	}
	return words[end:]
}

// IsShellScript reports whether the words are "bash -c SCRIPT" or its like.
func IsShellScript(words []string) bool {
	return len(words) == 3 && words[1] == "-c" && slices.Contains([]string{"sh", "bash", "dash"}, path.Base(words[0]))
}

// withinShells replaces each "bash -c SCRIPT" by the script's commands.
func withinShells(commands [][]string, variables map[string]string) (all [][]string) {
	for _, words := range commands {
		if IsShellScript(words) {
			all = append(all, split(words[2], variables)...)
		} else {
			all = append(all, words)
		}
	}
	return all
}
