package experiment

import (
	"slices"

	"benchline/internal/cli/collector"
	"benchline/internal/cli/spool"
	"benchline/internal/model"
)

func (a *Arm) attachment(id string) []byte {
	texts := a.side.Benchmark.Attachments
	if at := slices.IndexFunc(texts, func(text []byte) bool { return model.AttachmentID(text) == id }); at >= 0 {
		return texts[at]
	}
	return nil
}

func writeToSpool(folder string, record *collector.Run) error {
	if err := spool.Attach(folder, record.Attachments); err != nil {
		return err
	}
	_, err := spool.Write(folder, record.Raw, record.Stated)
	return err
}
