// Package startup keeps the garbage collector from running while the program's hundreds of packages are initialised,
// which is most of the time that a quick command takes. Having few imports, it is among the first of them.
package startup

import (
	"runtime"
	"runtime/debug"

	_ "github.com/skybeam/skybeam/internal/startup/hugeheap" // goes first
)

var percent = debug.SetGCPercent(-1)

// A dependency links the heap profiler in, whose samples nothing here reads.
func init() { runtime.MemProfileRate = 0 }

// End lets the collector run again. Call it from the main package's init, which is the last. The first collection
// still waits for a heap of some 64 MB, which a quick command never has.
func End() {
	debug.SetGCPercent(16 * percent)
	runtime.AddCleanup(new(*int), func(usual int) { debug.SetGCPercent(usual) }, percent)
}
