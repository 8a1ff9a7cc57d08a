package backend

import "benchline/internal/model"

// mostDerivedBytes stops a run whose thousands of tables would each repeat large metadata.
const mostDerivedBytes = 512 << 20

var errTooManyTables = model.Errorf(model.ErrTooLarge, "the run's tables, each with its params, labels and info, take over %d MiB to store; upload it in parts, or with less metadata", mostDerivedBytes>>20)

// CheckRepeats refuses a run that is small in memory, where its tables share
// their texts, but that would be huge once each series and failure has a copy.
// It must come before the run is encoded.
func CheckRepeats(run *model.Run) error {
	labels, total := jsonBytes(run.Labels), 0
	fits := func(params, ownLabels map[string]string, entries int) bool {
		own := jsonBytes(params) + jsonBytes(ownLabels)
		total += own + entries*(own+labels)
		return total <= mostDerivedBytes
	}
	for _, table := range run.Tables {
		if !fits(table.Params, table.Labels, len(table.Metrics)) {
			return errTooManyTables
		}
	}
	for _, failure := range run.Failures {
		if !fits(failure.Params, failure.Labels, 1) {
			return errTooManyTables
		}
	}
	return nil
}

// jsonBytes is about the length of a map's JSON.
func jsonBytes(entries map[string]string) (size int) {
	for key, value := range entries {
		for _, text := range [...]string{key, value} {
			size += len(text) + len(`"":`)
			for _, c := range []byte(text) {
				if c < ' ' || c == '<' || c == '>' || c == '&' {
					size += len(`\u0000`) - 1
				}
			}
		}
	}
	return size
}
