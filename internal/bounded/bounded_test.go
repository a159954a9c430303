package bounded

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestALongLineCostsOnlyItself(t *testing.T) {
	const limit = 20
	for size := range 3 * limit { // Around the limit, and the reader's buffer of 16.
		long := strings.Repeat("x", size)
		r := bufio.NewReaderSize(strings.NewReader(long+"\nlast"), 16)
		line, err := Line([]byte("kept"), r, limit)
		if string(line) != "kept"+long[:min(size, limit)] || errors.Is(err, ErrTooLong) != (size > limit) {
			t.Fatalf("%d bytes: %q, %v", size, line, err)
		}
		if err != nil {
			if err := SkipLine(r); err != nil {
				t.Fatal(err)
			}
		}
		if line, err = Line(nil, r, limit); string(line) != "last" || !errors.Is(err, io.EOF) {
			t.Errorf("after %d bytes: %q, %v", size, line, err)
		}
	}
}

func TestATailKeepsTheEnd(t *testing.T) {
	tail, all := NewTail(5), ""
	for _, text := range []string{"ab", "", "cdef", "0123456789", "g"} {
		if n, err := io.WriteString(tail, text); n != len(text) || err != nil {
			t.Fatal(n, err)
		}
		if all += text; tail.String() != all[max(len(all)-5, 0):] {
			t.Errorf("of %q it keeps %q", all, tail)
		}
	}
}
