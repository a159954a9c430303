//go:build !linux

package proc

// Only Linux can have a pipe send a signal of our choice.
type lifeline struct{}

func newLifeline(int) *lifeline { return nil }
func (*lifeline) slacken()      {}
func (*lifeline) tighten()      {}
func (*lifeline) cut()          {}
