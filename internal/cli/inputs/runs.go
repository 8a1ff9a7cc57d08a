package inputs

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"benchline/internal/cli/collector"
	"benchline/internal/cli/spool"
	"benchline/internal/model"
)

// outputName matches a job's standard output: a.out, stdout, a.out.4711, and PBS's a.o4711 and a.OU.
var outputName = regexp.MustCompile(`^((?:.*[._/-])?(?:std)?)(out|output|OU|o\d+)((?:[._-]\d+)*(?:\.txt|\.log)?)$`)

var errorWords = map[string]string{"out": "err", "output": "error", "OU": "ER"}

// runs joins the files that belong to one run, and reads what lies beside each.
func (s *scanner) runs() ([]File, error) {
	listed, joined := map[string]File{}, map[string]bool{}
	for _, file := range s.files {
		listed[file.Name] = file
	}
	for i := range s.files {
		file := &s.files[i]
		plain, packed := strings.CutSuffix(file.Name, ".gz")
		if original, ok := listed[plain]; packed && ok && isCopy(original, *file) {
			joined[file.Name] = true // what gzip --keep leaves
			continue
		}
		if err := s.readSidecar(file); err != nil {
			return nil, err
		}
		parts := outputName.FindStringSubmatch(plain)
		if parts == nil || file.Spooled {
			continue
		}
		name := parts[1] + cmp.Or(errorWords[parts[2]], "e"+parts[2][1:]) + parts[3]
		for _, name := range []string{name, name + ".gz"} {
			if stream, ok := listed[name]; ok && file.errorStream == nil {
				if joined[name] = true; !stream.isBlank() {
					file.errorStream = &stream
				}
			}
		}
		if script := parts[1] + "sh"; isReFrameScript(filepath.Base(script)) {
			joined[script] = true
			if err := s.readScript(file, script); err != nil {
				return nil, err
			}
		}
	}
	s.strays = slices.DeleteFunc(s.strays, func(name string) bool { return joined[name] })
	return slices.DeleteFunc(s.files, func(file File) bool { return joined[file.Name] }), nil
}

func isCopy(a, b File) bool {
	first, firstErr := a.read()
	second, err := b.read()
	return firstErr == nil && err == nil && bytes.Equal(first, second)
}

// beside reads a file that may lie beside another, on disk or in its archive.
func (s *scanner) beside(file *File, name string) (text []byte, found bool, err error) {
	other, found := s.packed[name]
	if file.IsOnDisk() {
		_, err := os.Stat(name)
		other, found = File{Name: name}, !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENAMETOOLONG)
	}
	if found {
		text, err = other.Bytes()
	}
	return text, found && err == nil, err
}

func (s *scanner) readSidecar(file *File) error {
	name := spool.Sidecar(file.Name)
	text, found, err := s.beside(file, name)
	if file.Spooled = found; found {
		file.Stated, err = spool.Decode(name, text)
	}
	return err
}

// readScript states a job script as the run's command, which the reader then takes apart.
func (s *scanner) readScript(file *File, name string) error {
	text, found, err := s.beside(file, name)
	if !found {
		return err
	}
	script := collector.WithoutSecrets(strings.ReplaceAll(model.DecodeText(text), "\r\n", "\n"))
	if limit := model.DefaultLimits().ValueBytes; len(script) > limit {
		return model.Errorf(model.ErrTooLarge, "%s: the limit for a job script is %d bytes; cut it down to its modules, exports and launches", name, limit)
	}
	return file.Stated.Set("info.command", script)
}

// ReFrame 4 writes rfm_job.sh, and earlier versions rfm_TEST_job.sh.
func isReFrameScript(name string) bool {
	return strings.HasPrefix(name, "rfm_") && strings.HasSuffix(name, "_job.sh")
}

func isReFrameBuild(name string) bool {
	return strings.HasPrefix(name, "rfm_") && (strings.HasSuffix(name, "_build.out") || strings.HasSuffix(name, "_build.err"))
}
