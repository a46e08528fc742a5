package runner

import "golang.org/x/sys/unix"

// refuseHugePages keeps a touch of freed memory from making 2 MiB resident, which Go's memory limit does not count.
// A refusal costs only that.
func refuseHugePages() { _ = unix.Prctl(unix.PR_SET_THP_DISABLE, 1, 0, 0, 0) }
