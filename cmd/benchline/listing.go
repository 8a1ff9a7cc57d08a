package main

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"benchline/internal/cli/reply"
	"benchline/internal/words"

	"github.com/spf13/cobra"
)

// listing is the --format flag of a command that prints text or JSON.
type listing struct{ json bool }

func (l *listing) addFlag(cmd *cobra.Command) { cmd.Flags().Var(l, "format", "text or json") }

func (l *listing) Type() string { return "format" }

func (l *listing) String() string {
	if l.json {
		return "json"
	}
	return "text"
}

func (l *listing) Set(format string) error {
	if format != "text" && format != "json" {
		return errors.New("give text or json")
	}
	l.json = format == "json"
	return nil
}

// printList writes items as an aligned table, or as one line of JSON each.
func printList[T any](cmd *cobra.Command, format listing, items []reply.Of[T], headings []string, row func(T) []string) error {
	if format.json {
		for _, item := range items {
			if err := item.Print(cmd.OutOrStdout()); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(headings, "\t"))
	for _, item := range items {
		cells := row(item.Value)
		for i, cell := range cells {
			cells[i] = words.Printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}
