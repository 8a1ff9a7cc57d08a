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
		if slices.ContainsFunc(command, func(word string) bool { return StartsBenchmark(word) }) {
			return words[at][strings.LastIndexByte(words[at], '@')+1:], command
		}
	}
	return "", nil
}

// withinShells replaces each "bash -c SCRIPT" by the script's commands.
func withinShells(commands [][]string, variables map[string]string) (all [][]string) {
	for _, words := range commands {
		if len(words) == 3 && words[1] == "-c" && slices.Contains([]string{"sh", "bash", "dash"}, path.Base(words[0])) {
			all = append(all, split(words[2], variables)...)
		} else {
			all = append(all, words)
		}
	}
	return all
}
