package llama

import "golang.org/x/sys/unix"

func totalMemory() uint64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)                          // Zero stands for unknown.
	return uint64(info.Totalram) * uint64(info.Unit) //nolint:unconvert // Its type differs between processors.
}
