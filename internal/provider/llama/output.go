package llama

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"

	"github.com/rein/rein/internal/plain"
)

const (
	keptLines = 6
	// Progress is told at every percentStep, and in between no more often than every progressEvery.
	percentStep   = 10
	progressEvery = 30 * time.Second
)

// An output follows what the server writes.
type output struct {
	from     *os.File
	progress func(string)
	ended    chan struct{}

	mu    sync.Mutex
	last  []string
	heard time.Time
}

// newOutput also returns the file for the server to write to. That is a terminal
// where there can be one, since the server shows its progress on nothing else.
func newOutput(progress func(string)) (_ *output, screen *os.File, err error) {
	o := &output{progress: progress, ended: make(chan struct{}), heard: time.Now()}
	if o.from, screen, err = pty.Open(); err != nil {
		if o.from, screen, err = os.Pipe(); err != nil {
			return nil, nil, err
		}
	}
	go o.read()
	return o, screen, nil
}

func (o *output) read() {
	defer close(o.ended)
	defer o.from.Close()
	escapes, percent := regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`), regexp.MustCompile(`(\d{1,3})(\.\d+)?\s?%`)
	lines := bufio.NewScanner(o.from)
	lines.Split(splitAtReturnsToo)
	var told time.Time
	for step := -1; lines.Scan(); {
		line := plain.Line(escapes.ReplaceAllString(lines.Text(), ""), 300)
		o.keep(line)
		found := percent.FindStringSubmatch(line)
		if found == nil || !strings.Contains(strings.ToLower(line), "download") && !strings.Contains(line, "MB") {
			continue
		}
		if done, _ := strconv.Atoi(found[1]); done/percentStep != step || time.Since(told) > progressEvery {
			step, told = done/percentStep, time.Now()
			o.progress("Downloading the model: " + found[1] + "%")
		}
	}
	_, _ = io.Copy(io.Discard, o.from) // A line that is too long must not stop the server.
}

// splitAtReturnsToo takes each drawing of a progress bar for a line.
func splitAtReturnsToo(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (o *output) keep(line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.heard = time.Now(); line != "" {
		o.last = append(o.last[max(len(o.last)+1-keptLines, 0):], line)
	}
}

func (o *output) silence() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	return time.Since(o.heard)
}

// lastWords returns the end of an error.
func (o *output) lastWords() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.last == nil {
		return ""
	}
	return ". Its last words:\n  " + strings.Join(o.last, "\n  ")
}

// close waits a moment for the rest of what a server that has ended wrote.
func (o *output) close() {
	select {
	case <-o.ended:
	case <-time.After(time.Second):
		o.from.Close()
	}
}
