package llama

import "golang.org/x/sys/unix"

func totalMemory() uint64 {
	bytes, _ := unix.SysctlUint64("hw.memsize") // Zero stands for unknown.
	return bytes
}
