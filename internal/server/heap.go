package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// heapRoom is the least garbage that is worth a collection.
const heapRoom = 16 << 20

// tuneGC raises GOGC while the heap is small, unless the operator has set it.
// By default a heap of a few MiB is collected after every few dozen uploads.
var tuneGC = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		retuneGC(struct{}{})
	}
})

// retuneGC runs again after the next collection.
func retuneGC(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*int), retuneGC, struct{}{})
}

func gcPercent(live uint64) int {
	const smallestHeap = 4 << 20 // the runtime's own
	return int(max(100, 100*heapRoom/max(live, smallestHeap)))
}
