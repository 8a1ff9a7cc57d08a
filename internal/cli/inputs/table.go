package inputs

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"benchline/internal/model"
)

// record is a row of a table, and the line that it starts on.
type record struct {
	line  int
	cells []string
}

// readTable reads delimited text as spreadsheets save it. The header is the
// first row that isHeader accepts under any delimiter, so titles above it do no harm.
func readTable(file []byte, isHeader func(cells []string) bool) (header record, rows []record, err error) {
	if bytes.HasPrefix(file, []byte("PK\x03\x04")) || bytes.HasPrefix(file, []byte("\xd0\xcf\x11\xe0")) {
		return header, nil, model.Errorf(model.ErrInvalid, "it is a workbook; save the sheet as CSV UTF-8")
	}
	text := model.DecodeText(file)
	text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\x1a", "", "\ufeff", "").Replace(text)
	for _, delimiter := range "\t,;|" {
		records, splitErr := split(text, delimiter)
		i := slices.IndexFunc(records, func(r record) bool { return isHeader(r.cells) })
		if i >= 0 && len(records[i].cells) > len(header.cells) {
			header, rows, err = records[i], records[i+1:], splitErr
		}
	}
	return header, slices.DeleteFunc(rows, func(r record) bool {
		return len(r.cells) == 0 || strings.HasPrefix(r.cells[0], "#") || slices.Equal(r.cells, header.cells)
	}), err
}

// split trims each cell, and drops the empty cells that end a row.
func split(text string, delimiter rune) ([]record, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
	var records []record
	for {
		start := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return records, err
		}
		line, _ := reader.FieldPos(0)
		// A quote that is never closed would silently swallow the rows after it.
		if source := strings.TrimSpace(text[start:reader.InputOffset()]); strings.Count(source, `"`)%2 == 1 && slices.ContainsFunc(cells, func(cell string) bool {
			return strings.Contains(strings.TrimSpace(cell), "\n")
		}) {
			return records, model.Errorf(model.ErrInvalid, "a quote opens on line %d and never closes; close it", line)
		}
		for i, cell := range cells {
			cells[i] = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		records = append(records, record{line, cells})
	}
}
