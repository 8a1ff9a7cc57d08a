package offline

import (
	"bytes"
	"cmp"
	"context"

	"benchline/internal/model"
	"benchline/internal/words"
)

// ReadLaunch reads one launch's output. Empty output is unparsed unless the launch is known to have failed.
func (r *Reader) ReadLaunch(ctx context.Context, raw []byte, stated model.Metadata) (*model.Run, error) {
	if len(bytes.TrimSpace(raw)) == 0 && stated.ExitCode == 0 {
		return &model.Run{Status: model.Unparsed, Warnings: []model.Warning{{Text: "it is empty; check that the benchmark ran, and that its output was kept"}}}, nil
	}
	return r.Read(ctx, raw, stated)
}

// WhyUnparsed gives the likely cause and cure.
func WhyUnparsed(run *model.Run) string {
	why := ""
	for _, warning := range run.Warnings {
		why = words.Join("; ", why, warning.Text)
	}
	return cmp.Or(why, "no parser knows it")
}
