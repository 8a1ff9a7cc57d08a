package collector

import (
	"context"
	"slices"
	"strings"

	"benchline/internal/launch"
)

// In returns the command as a shell line that runs in another folder.
func (c Command) In(folder string) Command {
	switch {
	case len(c.Argv) == 1 && strings.ContainsAny(c.Argv[0], " \t\n"):
		c.Script = c.Argv[0]
	case len(c.Argv) > 0 && strings.Contains(c.Argv[0], "="):
		c.Script = "env " + launch.Quote(c.Argv)
	case len(c.Argv) > 0:
		c.Script = launch.Quote(c.Argv)
	}
	return Command{Script: "cd " + launch.Quote([]string{folder}) + " && " + c.Script}
}

// Shell runs a line that is no benchmark, such as a build, and leaves nothing of it running.
func Shell(ctx context.Context, line string, environ []string) (output []byte, status int, err error) {
	ended, err := execute(ctx, []string{environmentOf(environ).shell(), "-c", line}, withoutTokens(environ), 0)
	if err != nil {
		return nil, 0, err
	}
	return ended.output, ended.status, nil
}

// withoutTokens is the environment for code under test, which has no use for the right to upload.
func withoutTokens(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		return strings.HasPrefix(entry, "BENCHLINE_") && launch.IsSecretName(strings.SplitN(entry, "=", 2)[0])
	})
}
