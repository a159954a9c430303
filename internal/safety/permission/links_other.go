//go:build !linux

package permission

func surelyLacksLinks(string) bool { return false }
