package gate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"benchline/internal/cli/reply"
	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/words"
)

// Publication says where a comparison is written.
type Publication struct {
	// Options are those of the report on standard output.
	report.Options
	// Files each get the format that their name implies.
	Files []string
	// StepSummary is GitHub's file for a step's Markdown, or empty.
	StepSummary string
	// Reply is the server's, if the result came from one. JSON keeps all its fields.
	Reply json.RawMessage
}

var formatsByExtension = map[string]string{".txt": "text", ".json": "json", ".md": "markdown", ".xml": "junit", ".csv": "csv", ".html": "html"}

func formatOf(file string) string { return formatsByExtension[strings.ToLower(filepath.Ext(file))] }

// Validate finds mistakes before the work of comparing.
func (p Publication) Validate() error {
	for _, file := range p.Files {
		if formatOf(file) == "" {
			return model.Errorf(model.ErrInvalid, "the name %s implies no format; end it with .txt, .json, .md, .xml (JUnit), .csv or .html", file)
		}
		if folder, err := os.Stat(filepath.Dir(file)); err != nil || !folder.IsDir() {
			return model.Errorf(model.ErrInvalid, "cannot write %s, as there is no folder %s; make it first", file, filepath.Dir(file))
		}
	}
	return p.Options.Validate()
}

// PublishWith writes every report of a result. A step summary that cannot be written is only a warning.
func (p Publication) PublishWith(results, messages io.Writer, write func(io.Writer, report.Options) error) error {
	options := p.Options
	write = p.withWholeJSON(write)
	if terminal, ok := results.(*os.File); ok {
		options.Color = term.IsTerminal(int(terminal.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	err := write(results, options)
	for _, file := range p.Files {
		err = errors.Join(err, save(file, os.O_TRUNC, write, report.Options{Format: formatOf(file), Link: p.Link, All: p.All}))
	}
	if p.StepSummary != "" {
		if err := save(p.StepSummary, os.O_APPEND, write, report.Options{Format: "markdown", Link: p.Link}); err != nil {
			fmt.Fprintln(messages, "no step summary:", err)
		}
	}
	return err
}

// withWholeJSON puts back the fields that only the server knows, and escapes what a terminal would obey.
func (p Publication) withWholeJSON(write func(io.Writer, report.Options) error) func(io.Writer, report.Options) error {
	return func(w io.Writer, options report.Options) error {
		if options.Format != "json" {
			return write(w, options)
		}
		var encoded bytes.Buffer
		err := write(&encoded, options)
		text := encoded.Bytes()
		if err == nil && p.Reply != nil {
			text, err = reply.Restore(text, p.Reply)
		}
		if err == nil {
			_, err = io.WriteString(w, words.PrintableJSON(string(text)))
		}
		return err
	}
}

func save(path string, mode int, write func(io.Writer, report.Options) error, options report.Options) error {
	var text bytes.Buffer
	if err := write(&text, options); err != nil {
		return err
	}
	if mode == os.O_APPEND {
		text.WriteByte('\n')
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return err
	}
	_, err = text.WriteTo(file)
	return errors.Join(err, file.Close())
}
