package tui

import (
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/surface/tui/diff"
	"github.com/rein/rein/internal/surface/tui/statusline"
)

// A footer keeps the user's own status line up to date. It is nil if there is
// none, and safe for concurrent use.
type footer struct {
	runner  *statusline.Runner
	session *rein.Session
	out     int
	began   time.Time

	mu    sync.Mutex
	facts statusline.Facts
}

func (a *app) startFooter(session *rein.Session) *footer {
	command, padding, refresh := a.loaded.StatusLine()
	if command == "" {
		return nil
	}
	f := &footer{session: session, out: int(a.config.Out.Fd()), began: time.Now()}
	f.runner = statusline.Start(statusline.Config{Command: command, Padding: padding, Refresh: refresh, Dir: a.loaded.Root, Env: a.loaded.ChildEnv(),
		Show: func(rows []string, err error) {
			if err != nil {
				rows = []string{plain.Line(err.Error(), 300)}
			}
			a.screen.StatusLine(rows)
		}})
	f.update()
	return f
}

func (f *footer) close() {
	if f != nil {
		f.runner.Close()
	}
}

func (f *footer) observe(e rein.Event) {
	if f == nil {
		return
	}
	f.mu.Lock()
	changed := true
	if step, ok := e.(rein.AgentEvent); ok {
		if _, isEdit := step.Event.(rein.CallEnded); isEdit {
			e = step.Event
		}
	}
	switch e := e.(type) {
	case rein.ReplyEnded:
		f.facts.Last = e.Usage
	case rein.CallEnded:
		added, removed := diff.Count(e.Diff)
		f.facts.LinesAdded, f.facts.LinesRemoved = f.facts.LinesAdded+added, f.facts.LinesRemoved+removed
	case rein.TurnEnded:
		f.facts.APIDuration += e.APIDuration
	case rein.TurnStarted:
		changed, f.facts.OutputStyle = f.facts.OutputStyle != e.OutputStyle, e.OutputStyle
	case rein.Compacted, rein.AgentEnded:
	default:
		changed = false
	}
	if f.mu.Unlock(); changed {
		f.update()
	}
}

// update has the command run again with the facts as they are now.
func (f *footer) update() {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	facts, s := f.facts, f.session.Status()
	facts.SessionID, facts.Transcript, facts.Duration = f.session.ID(), s.Transcript, time.Since(f.began)
	facts.Dir, facts.Root, facts.AddedDirs = s.Dir, s.Root, s.AddedDirs
	facts.Model, facts.Mode, facts.CostUSD = s.Model, s.Mode, s.CostUSD
	facts.Total, facts.ContextTokens, facts.Window = s.Usage, s.ContextTokens, s.Window
	facts.Columns, facts.Lines, _ = term.GetSize(f.out) // Zero stands for unknown.
	f.runner.Update(facts)
}
