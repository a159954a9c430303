package shell

import (
	"fmt"
	"os"
	"sync"
	"unicode/utf8"

	"github.com/rein/rein/internal/phrase"
)

// tailBytes is enough for the end of an excerpt in any script.
const tailBytes = maxExcerptChars * utf8.UTFMax

// A capture keeps the start and the end of a stream in memory and, if it grows
// long, the stream itself in a file. It is safe for concurrent use.
type capture struct {
	// keep is how many bytes of the start stay in memory.
	keep int
	// create makes the file, which takes at most maxFile bytes of the stream and
	// then its last few. Without create there is no file.
	create  func() (*os.File, error)
	maxFile int64

	mu sync.Mutex
	captured
	file     *os.File
	finished bool
}

// captured is what is known of a stream.
type captured struct {
	// head and tail may overlap.
	head, tail []byte
	total      int64
	// path names the file, if there is one. It has the first saved bytes, and
	// err says why it has no more or was not made.
	path  string
	saved int64
	err   error
}

// add takes more of the stream, and reports whether it was still wanted.
func (c *capture) add(p []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished {
		return false
	}
	if len(c.head)+len(p) > c.keep {
		c.openFile()
	}
	c.save(p)
	c.total += int64(len(p))
	c.head = append(c.head, p[:min(len(p), c.keep-len(c.head))]...)
	c.tail = append(c.tail, lastBytes(p, tailBytes)...)
	if len(c.tail) > 2*tailBytes {
		c.tail = append(c.tail[:0], lastBytes(c.tail, tailBytes)...)
	}
	return true
}

// openFile starts the file, once, while head still holds the whole stream.
func (c *capture) openFile() {
	if c.create == nil || c.path != "" || c.err != nil {
		return
	}
	if c.file, c.err = c.create(); c.err == nil {
		c.path = c.file.Name()
		c.save(c.head)
	}
}

func (c *capture) save(p []byte) {
	if c.file == nil || c.err != nil || c.saved == c.maxFile {
		return
	}
	var n int
	n, c.err = c.file.Write(p[:min(int64(len(p)), c.maxFile-c.saved)])
	if c.saved += int64(n); c.saved == c.maxFile && c.err == nil {
		_, c.err = fmt.Fprintf(c.file, "\n[This file is capped at %s. The last of the output follows when it ends.]\n", phrase.Size(c.maxFile))
	}
}

// closeFile ends the file, if there is one.
func (c *capture) closeFile() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.file == nil {
		return
	}
	if c.err == nil {
		_, c.err = c.file.Write(lastBytes(c.tail, int(min(c.total-c.saved, tailBytes))))
	}
	if err := c.file.Close(); c.err == nil {
		c.err = err
	}
	c.file = nil
}

// finish returns the stream so far, and discards whatever follows.
func (c *capture) finish() captured {
	c.mu.Lock()
	c.finished = true
	c.mu.Unlock()
	c.closeFile()
	return c.peek()
}

// spill starts the file now, however short the stream is.
func (c *capture) spill() captured {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.openFile()
	return c.captured
}

// peek returns the state of the stream. Its tail is valid only after finish.
func (c *capture) peek() captured {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.captured
}

// tailCopy returns the end of a stream that may still be growing.
func (c *capture) tailCopy() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]byte(nil), c.tail...)
}

func lastBytes(p []byte, n int) []byte { return p[max(len(p)-n, 0):] }
