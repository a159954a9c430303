package bounded

import (
	"slices"
	"sync"
)

// A Tail keeps the last bytes that are written to it, such as those of a
// program's standard error. Any goroutine may use it.
type Tail struct {
	limit int
	mu    sync.Mutex
	data  []byte
}

// NewTail returns a Tail that keeps limit bytes.
func NewTail(limit int) *Tail { return &Tail{limit: limit} }

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p[max(len(p)-t.limit, 0):]...)
	t.data = slices.Delete(t.data, 0, max(len(t.data)-t.limit, 0))
	return len(p), nil
}

// String returns what is kept, which may start within a character.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.data)
}
