package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"benchline/api/client"
	"benchline/internal/cli/reply"
	"benchline/internal/model"
	"benchline/internal/words"
)

func notesCommand() *cobra.Command {
	var server remote
	cmd := &cobra.Command{
		Use:     "notes",
		Short:   "Keep the release notes that findings show",
		Long:    "Keep the release notes of components' versions. A finding shows those of the versions between its base and its head.",
		Example: "  benchline notes import openucx.changes",
	}
	server.addFlags(cmd)
	cmd.AddCommand(notesAddCommand(&server), notesImportCommand(&server), notesListCommand(&server), &cobra.Command{
		Use: "remove COMPONENT VERSION", Short: "Remove a version's note", Example: "  benchline notes remove ucx 1.8.1", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			query := url.Values{"component": {args[0]}, "version": {args[1]}}
			return server.call(cmd.Context(), client.Request{Method: http.MethodDelete, Path: "/notes", Query: query}, nil)
		},
	})
	return cmd
}

func notesAddCommand(server *remote) *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "add COMPONENT VERSION [TEXT]",
		Short: "Attach a note to a version, in place of any that it has",
		Example: `  benchline notes add ucx 1.16.0 "Turns the new protocols on by default"
  benchline notes add openmpi 5.0.3 --file NEWS.txt`,
		Args: cobra.RangeArgs(2, 3),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var text []byte
			switch {
			case (len(args) == 3) == (file != ""):
				return errors.New("give the note either as a third argument or with --file")
			case file == "":
				text = []byte(args[2])
			default:
				if text, err = readNotesFile(cmd, file); err != nil {
					return err
				}
			}
			query := url.Values{"component": {args[0]}, "version": {args[1]}}
			return server.call(cmd.Context(), client.Request{Method: http.MethodPut, Path: "/notes", Query: query, Body: text, ContentType: "text/plain"}, nil)
		},
	}
	cmd.Flags().StringVar(&file, "file", "", "read the note from this `file`; - is standard input")
	return cmd
}

func notesImportCommand(server *remote) *cobra.Command {
	var component string
	cmd := &cobra.Command{
		Use:   "import FILE.changes",
		Short: "Import the notes of an RPM package's .changes file",
		Long: `Import a note for each item such as "- Update to v1.8.1" in an RPM package's .changes file.

The component is the file's name, so openucx.changes gives notes for ucx. Importing again replaces the notes of the file's versions.`,
		Example: `  benchline notes import openucx.changes
  osc cat openSUSE:Factory openmpi4 openmpi4.changes | benchline notes import --component openmpi -`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			named, isChanges := strings.CutSuffix(filepath.Base(args[0]), ".changes")
			if component == "" && !isChanges {
				return errors.New("the file is not called COMPONENT.changes; name the component with --component, as in --component ucx")
			}
			text, err := readNotesFile(cmd, args[0])
			if err != nil {
				return err
			}
			var imported struct{ Notes []reply.Of[model.ReleaseNote] }
			query := url.Values{"component": {cmp.Or(component, named)}}
			request := client.Request{Method: http.MethodPost, Path: "/notes/import", Query: query, Body: text, ContentType: "text/plain"}
			if err := server.call(cmd.Context(), request, &imported); err != nil {
				return err
			}
			return printNotes(cmd, listing{}, imported.Notes)
		},
	}
	cmd.Flags().StringVar(&component, "component", "", "the component, as runs `name` it in their stack (default: the file's name)")
	return cmd
}

func notesListCommand(server *remote) *cobra.Command {
	var output listing
	var full bool
	cmd := &cobra.Command{
		Use:     "list [COMPONENT]",
		Short:   "List the notes, oldest version first",
		Example: "  benchline notes list ucx --full",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			notes, err := fetchList[model.ReleaseNote](cmd.Context(), server, "/notes", url.Values{"component": args}, 0)
			if err != nil {
				return err
			}
			if !full || output.json {
				return printNotes(cmd, output, notes)
			}
			texts := make([]string, len(notes))
			for i, note := range notes {
				texts[i] = noteText(note.Value)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), strings.Join(texts, "\n"))
			return err
		},
	}
	output.addFlag(cmd)
	cmd.Flags().BoolVar(&full, "full", false, "print each note whole, not only its first line")
	return cmd
}

func printNotes(cmd *cobra.Command, output listing, notes []reply.Of[model.ReleaseNote]) error {
	return printList(cmd, output, notes, []string{"COMPONENT", "VERSION", "LINES", "NOTE"}, func(note model.ReleaseNote) []string {
		first, _, _ := strings.Cut(note.Text, "\n")
		return []string{note.Component, note.Version, fmt.Sprint(1 + strings.Count(note.Text, "\n")), fmt.Sprintf("%.70s", first)}
	})
}

func noteText(note model.ReleaseNote) string {
	return indented("", words.Component(note.Component)+" "+note.Version) + indented("  ", note.Text)
}

func readNotesFile(cmd *cobra.Command, path string) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(cmd.InOrStdin())
	}
	return os.ReadFile(path)
}
