package runner

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/skybeam/skybeam/io/pool"
)

// codeBytes is what the executable's own pages add to the resident size. Go's memory limit leaves them out.
const codeBytes = 60 << 20

// allowedThreads is read before Apply can change it.
var allowedThreads = runtime.GOMAXPROCS(0)

// allowedMemory is half of the cgroup's or the machine's memory. The rest is for the page cache, which holds
// the scratch files, and for a cluster's own processes.
var allowedMemory = sync.OnceValue(func() int64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = 4 << 30
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		total = min(total, limit)
	}
	return max(int64(total/2), pool.MinMemory)
})

// Limits returns what this process may use, with the defaults filled in.
func (o Options) Limits() pool.Limits {
	l := pool.Limits{Threads: cmp.Or(o.Threads, allowedThreads), Memory: o.Memory}
	if l.Memory == 0 {
		l.Memory = allowedMemory()
	}
	return l
}

// Apply holds this process to o's limits. Call it before any work on rows that precedes Execute.
func Apply(o Options) {
	l := o.Limits()
	if pool.Current() != l {
		pool.Set(l)
	}
	// Processors that have neither a core nor a task would only cost memory, and time in every collection.
	runtime.GOMAXPROCS(min(l.Threads, max(l.Workers(), allowedThreads)) + o.Waiting)
	// The limit is soft: the heap passes it while a collection is under way.
	debug.SetMemoryLimit(l.Memory - l.Memory/10 - codeBytes)
	if l.Memory < 2*pool.MinMemory {
		refuseHugePages()
	}
}
