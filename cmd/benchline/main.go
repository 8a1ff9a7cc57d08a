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

// commands is filled by each command's file.
var commands []func() *cobra.Command

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process without waiting for a drain.
	context.AfterFunc(ctx, stop)
	os.Exit(int(execute(ctx, rootCommand())))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "benchline",
		Short: "Find performance regressions in MPI and fabric benchmarks",
		Example: `  benchline compare old-logs new-logs
  benchline demo`,
		Version:       programVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	explainMistakes(root)
	return root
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
