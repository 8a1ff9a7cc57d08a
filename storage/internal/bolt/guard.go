package bolt

import (
	"runtime"
	"runtime/debug"
	"strings"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// guard turns a panic into an error. It is damage if the file raised it, and otherwise a bug.
func guard(do func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			err = model.Bug(cause)
			if _, isFault := cause.(interface{ Addr() uintptr }); isFault || raisedInBolt() {
				err = backend.Damaged("a page cannot be read (%v)", cause)
			}
		}
	}()
	return do()
}

// raisedInBolt reports whether the panic under way began in bbolt, which panics on a malformed page.
func raisedInBolt() bool {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for unwinding := false; ; {
		frame, more := frames.Next()
		unwinding = unwinding || frame.Function == "runtime.gopanic"
		isBolt := strings.HasPrefix(frame.Function, "go.etcd.io/bbolt")
		if !more || unwinding && (isBolt || strings.HasPrefix(frame.Function, "benchline/")) {
			return isBolt
		}
	}
}
