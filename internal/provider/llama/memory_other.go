//go:build !linux && !darwin

package llama

func totalMemory() uint64 { return 0 }
