// Package schedule keeps scheduled prompts on disk: a session's own, and a project's
// in Claude Code's format. It also keeps what unattended work has cost today.
package schedule

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/rein/rein/internal/cron"
)

const (
	// MaxEntries is how many a session, or a project, may have.
	MaxEntries = 50
	// Life is how long an entry goes on recurring.
	Life = 7 * 24 * time.Hour
	// MaxInterval leaves a loop time to run again.
	MaxInterval = 6 * 24 * time.Hour

	maxPromptBytes = 32 << 10
	maxJitter      = 15 * time.Minute
)

// An Entry is a prompt and its times. They follow Cron, or else Seconds. With neither, the
// model sets each Wake.
type Entry struct {
	ID      string `json:"id"`
	Prompt  string `json:"prompt"`
	Cron    string `json:"cron,omitempty"`
	Seconds int    `json:"every_seconds,omitempty"`
	// Once is true of one that goes when it has run.
	Once bool      `json:"once,omitempty"`
	Wake time.Time `json:"wake,omitzero"`
	// ByUser is true if the user typed the prompt.
	ByUser  bool      `json:"by_user,omitempty"`
	Created time.Time `json:"created"`
	LastRun time.Time `json:"last_run,omitzero"`

	// Durable is true of a project's, and Creator is then the session that made it, if that is known.
	Durable bool   `json:"-"`
	Creator string `json:"-"`
}

// ErrInterval refuses one that is out of range.
var ErrInterval = errors.New("an interval must be from 1s to 6d, since a loop ends after 7 days")

// NewID returns eight hex digits.
func NewID() string {
	var id [4]byte
	rand.Read(id[:])
	return fmt.Sprintf("%x", id)
}

// Validate returns why the entry cannot run. The other methods need a valid one.
func (e Entry) Validate() error {
	const maxIDBytes = 64
	switch {
	case e.ID == "" || len(e.ID) > maxIDBytes || strings.ContainsFunc(e.ID, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("it needs an id of one word")
	case strings.TrimSpace(e.Prompt) == "":
		return errors.New("the prompt is empty: say what is to be done")
	case len(e.Prompt) > maxPromptBytes:
		return fmt.Errorf("the prompt has over %d KiB: put the rest in a file, and name that", maxPromptBytes>>10)
	case e.Seconds < 0 || e.Seconds > int(MaxInterval.Seconds()):
		return ErrInterval
	case e.Cron != "" || e.Durable:
		_, err := cron.Parse(e.Cron)
		return err
	}
	return nil
}

// IsPaced reports whether the model chooses the time of each run.
func (e Entry) IsPaced() bool { return e.Cron == "" && e.Seconds == 0 && !e.Once }

// Recurs reports whether it has a schedule that repeats.
func (e Entry) Recurs() bool { return !e.Once && !e.IsPaced() }

// Due returns the time of the next run. It counts from the last, so any number of
// missed runs come to one.
func (e Entry) Due() time.Time {
	since := cmp.Or(e.LastRun, e.Created).Local()
	switch {
	case e.Seconds > 0:
		return since.Add(time.Duration(e.Seconds) * time.Second)
	case e.Cron == "":
		return cmp.Or(e.Wake, since).Local()
	}
	expr, _ := cron.Parse(e.Cron)
	match := expr.Next(since)
	if e.Once {
		return match
	}
	// So that not all who choose a round hour ask the provider at once.
	spread := min(expr.Next(match).Sub(match)/10, maxJitter)
	return match.Add(spread / 1000 * time.Duration(crc32.ChecksumIEEE([]byte(e.ID))%1000)).Truncate(time.Second)
}

// IsOver reports whether the entry is to run no more.
func (e Entry) IsOver(now time.Time) bool {
	const lateness = 24 * time.Hour
	due, end := e.Due(), e.Created.Add(Life)
	if e.Once {
		return now.After(due.Add(Life))
	}
	return due.After(end) && !e.LastRun.IsZero() || now.After(end) && now.After(due.Add(lateness))
}

// When says in words when it runs.
func (e Entry) When() string {
	switch {
	case e.Once:
		return "once, " + Clock(e.Due())
	case e.Seconds > 0:
		return "every " + Span(time.Duration(e.Seconds)*time.Second)
	case e.IsPaced():
		return "at the model's pace"
	}
	expr, _ := cron.Parse(e.Cron)
	return cmp.Or(expr.Describe(), "cron "+strings.Join(strings.Fields(e.Cron), " "))
}

// Expression returns the entry's own or, for those who expect one, the nearest to its times.
func (e Entry) Expression() string {
	switch minutes, hours := max(e.Seconds/60, 1), e.Seconds/3600; {
	case e.Cron != "":
		return e.Cron
	case e.Seconds == 0:
		return e.Due().Format("4 15 2 1") + " *"
	case hours == 0:
		return fmt.Sprintf("*/%d * * * *", minutes)
	case hours < 24:
		return fmt.Sprintf("%d */%d * * *", e.Due().Minute(), hours)
	default:
		return fmt.Sprintf("%d %d */%d * *", e.Due().Minute(), e.Due().Hour(), hours/24)
	}
}

// Clock writes a time for the user or the model.
func Clock(t time.Time) string { return t.Local().Format("Mon 2 Jan 15:04") }

// Span writes a duration to the second, as in "1h30m".
func Span(d time.Duration) string {
	text := d.Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
