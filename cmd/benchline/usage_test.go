package main

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestAWrongCommandLineGetsItsCure(t *testing.T) {
	for line, cure := range map[string]string{
		"compar a b":                "did you mean compare or",
		"token revok 1":             "did you mean revoke?",
		"compare --treshold 3 a b":  "did you mean --threshold?",
		"compare -threshold 3 a b":  "did you mean --threshold?",
		"upload --token secret a":   "$BENCHLINE_TOKEN",
		"token create":              "Usage: benchline token create NAME",
		"serve --max-upload lots":   "128MiB",
		"serve --tls-cert cert.pem": "tls-key",
	} {
		var stderr bytes.Buffer
		root := rootCommand()
		root.SetArgs(strings.Fields(line))
		root.SetErr(&stderr)
		if status := execute(t.Context(), root); status != exitError || !strings.Contains(stderr.String(), cure) {
			t.Errorf("%s: exit status %d and %q, want %q", line, status, &stderr, cure)
		}
	}
}

var (
	exampleCall = regexp.MustCompile(`(?m)(?:^|[ (])benchline ([^|<>#)\n]*)`)
	shellWord   = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
)

func TestEveryCommandHasAnExampleThatItAccepts(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		shown := false
		for _, call := range exampleCall.FindAllStringSubmatch(strings.ReplaceAll(cmd.Example, "\\\n", " "), -1) {
			called, args, err := rootCommand().Find(shellWord.FindAllString(call[1], -1))
			if err == nil {
				err = called.ParseFlags(args)
			}
			if err == nil {
				err = called.ValidateArgs(called.Flags().Args())
			}
			if err != nil || called.HasSubCommands() {
				t.Errorf("%s: the example %q is not accepted: %v", cmd.CommandPath(), call[0], err)
			}
			shown = shown || strings.HasPrefix(called.CommandPath(), cmd.CommandPath())
		}
		if !shown {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(rootCommand())
}

func TestTheHelpGroupsEveryCommandByItsUse(t *testing.T) {
	for _, command := range rootCommand().Commands() {
		if command.GroupID == "" && command.Name() != "version" {
			t.Errorf("%s is in no group", command.Name())
		}
	}
}
