package inline

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/rein/rein/internal/proc"
)

// maxHeldBytes keeps a flood of output moving.
const maxHeldBytes = 64 << 10

// output is the terminal as Bubble Tea writes to it. To print above the live
// area takes three writes: a frame without the rows, the rows, and a frame that
// puts the cursor back. Joined into one, they do not flicker.
type output struct {
	file *os.File

	mu      sync.Mutex
	holding bool
	held    bytes.Buffer
	// trailer follows the next frame.
	trailer string
	// rise is how far the cursor goes up once the main screen is back.
	rise int
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if leave := []byte(ansi.ResetModeAltScreenSaveCursor); o.rise > 0 && bytes.Contains(p, leave) {
		o.held.Write(bytes.Replace(p, leave, []byte(ansi.ResetModeAltScreenSaveCursor+ansi.CursorUp(o.rise)), 1))
		o.rise = 0
	} else {
		o.held.Write(p)
	}
	if o.holding && o.held.Len() < maxHeldBytes {
		return len(p), nil
	}
	if !o.holding {
		o.held.WriteString(o.trailer)
		o.trailer = ""
	}
	_, err := o.held.WriteTo(o.file)
	return len(p), err
}

// hold keeps writes back. Once it is called with false, they leave with the next one.
func (o *output) hold(on bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.holding = on
}

// askAfterFrame has the terminal report its cursor once it has drawn the next frame.
func (o *output) askAfterFrame() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.trailer = ansi.RequestCursorPositionReport
}

// riseAfterPager moves the cursor up between the return to the main screen and the frame that comes with it.
func (o *output) riseAfterPager(rows int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.rise = rows
}

// flush ends any hold, and writes what was kept back.
func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.holding, o.trailer = false, ""
	_, _ = o.held.WriteTo(o.file) // Bubble Tea's next write reports a broken terminal.
}

// lend gives the terminal to a program.
func (o *output) lend(cmd *exec.Cmd, ended tea.ExecCallback) tea.Cmd {
	return tea.Exec(guest{cmd, o}, ended)
}

// A guest is a program that has the terminal. It gets the file itself: an
// output would reach it as a pipe, in which no editor can work.
type guest struct {
	cmd *exec.Cmd
	out *output
}

func (g guest) SetStdin(r io.Reader)  { g.cmd.Stdin = r }
func (g guest) SetStdout(io.Writer)   { g.cmd.Stdout = g.out.file }
func (g guest) SetStderr(w io.Writer) { g.cmd.Stderr = w }

func (g guest) Run() error {
	g.out.flush() // It may hold what has restored the terminal.
	return proc.Run(g.cmd)
}

// With these three, Bubble Tea takes the output for a terminal.

func (o *output) Fd() uintptr                { return o.file.Fd() }
func (o *output) Read(p []byte) (int, error) { return o.file.Read(p) }
func (o *output) Close() error               { return nil }
