// Package clean turns a log as people really have it into the text that the
// benchmark printed: UTF-8, LF, no colours, no prefixes, one rank at a time.
package clean

import (
	"bytes"
	"sort"

	"benchline/internal/model"
)

// Text is a cleaned log.
type Text struct {
	// Bytes may share memory with the original. A missing last line end is left missing.
	Bytes []byte
	jumps []jump
}

// jump says where a run of consecutive lines comes from.
type jump struct{ cleaned, original int32 }

// Clean cleans raw, in time linear in its length.
func Clean(raw []byte) Text {
	text := model.ToUTF8(raw)
	found := surveyOf(text)
	if !found.needsRewrite() {
		return Text{Bytes: text}.unstack()
	}
	out := regrouper{survey: found}
	out.done.text = make([]byte, 0, len(text))
	eachLine(text, out.add)
	return out.finish().unstack()
}

// OriginalLine maps a line of Bytes, counted from 1, to its line in the original. Line 0 stays 0.
func (t Text) OriginalLine(line int) int {
	after := sort.Search(len(t.jumps), func(i int) bool { return int(t.jumps[i].cleaned) > line })
	if after == 0 {
		return line
	}
	from := t.jumps[after-1]
	return int(from.original) + line - int(from.cleaned)
}

// stream collects lines and remembers where they came from.
type stream struct {
	text  []byte
	lines int32
	jumps []jump
}

func (s *stream) add(text []byte, original int, ended bool) {
	s.lines++
	s.mark(jump{s.lines, int32(original)})
	s.text = append(s.text, text...)
	if ended {
		s.text = append(s.text, '\n')
	}
}

func (s *stream) mark(next jump) {
	var last jump
	if len(s.jumps) > 0 {
		last = s.jumps[len(s.jumps)-1]
	}
	if next.original-next.cleaned != last.original-last.cleaned {
		s.jumps = append(s.jumps, next)
	}
}

func (s *stream) append(other *stream) {
	if len(other.jumps) == 0 || other.jumps[0].cleaned != 1 {
		s.mark(jump{s.lines + 1, 1})
	}
	for _, j := range other.jumps {
		s.mark(jump{s.lines + j.cleaned, j.original})
	}
	s.text = append(s.text, other.text...)
	s.lines += other.lines
}

// regrouper takes apart the tables of ranks that printed at the same time. Each
// such rank's lines wait for the next launch or the end. Any other line stays
// with the table that was being printed, so a crash follows what it cut short.
type regrouper struct {
	*survey
	done    stream
	streams map[string]*stream
	waiting []*stream
	current *stream
}

func (r *regrouper) add(l line) {
	label, text := r.strip(l.text)
	if r.printers > 1 {
		if source := r.sources[string(label)]; source != nil && source.printsTables {
			r.current = r.streamOf(label)
		} else if len(label) == 0 && isLaunch(text) {
			r.flush()
		}
	}
	if r.current == nil {
		r.current = &r.done
	}
	if !l.ended {
		// A line that may be cut short has to stay last, or it would look whole.
		r.flushWithCurrentLast()
	}
	r.current.add(text, l.number, l.ended)
}

func (r *regrouper) streamOf(label []byte) *stream {
	s := r.streams[string(label)]
	if s == nil {
		if r.streams == nil {
			r.streams = map[string]*stream{}
		}
		s = &stream{}
		r.streams[string(label)] = s
		r.waiting = append(r.waiting, s)
	}
	return s
}

func (r *regrouper) flush() {
	for _, s := range r.waiting {
		r.done.append(s)
	}
	r.streams, r.waiting, r.current = nil, nil, &r.done
}

func (r *regrouper) flushWithCurrentLast() {
	for i, s := range r.waiting {
		if s == r.current {
			r.waiting = append(append(r.waiting[:i], r.waiting[i+1:]...), s)
			break
		}
	}
	r.flush()
}

func (r *regrouper) finish() Text {
	r.flush()
	return Text{r.done.text, r.done.jumps}
}

var launchers = [][]byte{[]byte("srun -"), []byte("mpirun -"), []byte("mpiexec -"), []byte("flux run "), []byte("pdsh -")}

// isLaunch reports whether a line echoes a launcher's command.
func isLaunch(text []byte) bool {
	for _, launcher := range launchers {
		if bytes.Contains(text, launcher) {
			return true
		}
	}
	return false
}
