package osu

import (
	"math"
	"slices"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
)

// windows reads "osu_mbw_mr -V": a matrix of bandwidths, then one of message
// rates, each with a column for each window size.
type windows struct {
	sizes           []string
	bandwidth, rate *table.Table
}

func (w *windows) read(l *lines.Line, base *table.Table) {
	if l.Fields[0] == "1" && len(l.Fields) > 1 && len(l.Fields) < table.MostColumns && !slices.ContainsFunc(l.Fields, isNotWhole) {
		columns := []table.Column{{Kind: table.Size}}
		for _, size := range l.Fields {
			columns = append(columns, table.Rate("the window of "+size, ""))
		}
		if w.bandwidth == nil {
			w.sizes, w.bandwidth = slices.Clone(l.Fields), base.Like(columns)
		} else if w.rate == nil && slices.Equal(l.Fields, w.sizes) {
			w.rate = base.Like(columns)
		}
	} else if w.rate != nil {
		w.rate.Read(l, l.Fields)
	} else if w.bandwidth != nil {
		w.bandwidth.Read(l, l.Fields)
	}
}

func isNotWhole(field string) bool { return !lines.IsWhole(field) }

// write gives a table for each window size, as a run with that window would.
func (w *windows) write(base *table.Table) {
	if w.rate == nil {
		w.rate = base.Like(nil)
	}
	w.bandwidth.Finish()
	w.rate.Finish()
	for window, size := range w.sizes {
		t := base.Like([]table.Column{{Kind: table.Size}, table.Rate("bandwidth", "MB/s"), table.Rate("message_rate", "op/s")})
		t.Param("window_size", size)
		for i := range w.bandwidth.Rows() {
			row, rate := w.bandwidth.Row(i), math.NaN()
			if i < w.rate.Rows() && w.rate.Row(i)[0] == row[0] {
				rate = w.rate.Row(i)[window+1]
			}
			t.Append(row[0], row[window+1], rate)
		}
		t.Adopt(w.bandwidth.Fault)
		t.Adopt(w.rate.Fault)
		t.Write()
	}
}
