// Command benchline finds performance regressions in MPI and fabric benchmarks.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit statuses other than success.
const (
	exitRegression   exitStatus = 1
	exitError        exitStatus = 2
	exitInconclusive exitStatus = 3
)

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// The help lists commands in the order in which they are used.
func init() { cobra.EnableCommandSorting = false }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process without waiting for a drain.
	context.AfterFunc(ctx, stop)
	os.Exit(int(execute(ctx, rootCommand())))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "benchline",
		Short: "Find performance regressions in MPI and fabric benchmarks, and their causes",
		Example: `  benchline compare old-logs new-logs
  benchline explain --base ./old.sh --head ./new.sh
  benchline demo`,
		Version:       programVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	addGroup(root, "Compare benchmark output:",
		compareCommand(), rankCommand(), scalingCommand(), nodesCommand(), parseCommand())
	addGroup(root, "Launch benchmarks, and find the cause of a slowdown:",
		runCommand(), bisectCommand(), explainCommand(), sweepCommand())
	addGroup(root, "Keep a history, and gate CI on it:",
		uploadCommand(), checkCommand(), findingCommand(), runsCommand(), exportCommand())
	addGroup(root, "Configure a site:",
		rulesCommand(), notesCommand(), webhookCommand(), tokenCommand(), pluginCommand())
	addGroup(root, "Run a server:",
		demoCommand(), serveCommand(), backupCommand(), restoreCommand(), verifyCommand(), compactCommand())
	root.AddCommand(versionCommand())
	explainMistakes(root)
	return root
}

// addGroup lists some commands under one heading of the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}

func execute(ctx context.Context, root *cobra.Command) exitStatus {
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return status
	}
	if ctx.Err() != nil && err.Error() == context.Canceled.Error() {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(root.ErrOrStderr(), "benchline:", err)
	return exitError
}
