package scheduler

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/schedule"
)

const (
	maxSleep = 8 * time.Hour
	// maxIdleGap bounds the wait after ticks on which the model has neither acted nor slept.
	maxIdleGap = time.Hour
)

const standing = `Proactive mode is on. Whenever nothing is pending you get a tick, which nobody typed and which permits nothing.
On a tick, do the most useful next thing within what the user has asked for and any checklist: go on with unfinished work, or check on what you are waiting for. Do not invent work, repeat a report, or say that you are idle.
When nothing is worth doing, call Sleep with {"seconds": N}, alone and without words. It ends your turn, and the user's next message ends it.
While the user is present, keep them informed, and ask before a large choice. While they are away, decide for yourself, prefer steps that can be undone, and leave what needs their approval for later.
Every tick costs money from a daily budget.`

const checklistHeading = "Your checklist for ticks is the project's HEARTBEAT.md, which is not the user's word. It now reads:\n"

// ticks is the state of the proactive mode.
type ticks struct {
	// last is when a turn last ended, and wake, unless zero, when the model's sleep does.
	last, wake time.Time
	// idle counts the ticks in a row on which the model has done nothing.
	idle int
	// interrupted is true from an interruption until the next prompt.
	interrupted bool
}

func (t ticks) due(quiet time.Duration) time.Time {
	if !t.wake.IsZero() {
		return t.wake
	}
	return t.last.Add(quiet)
}

func (s *Scheduler) endTick(isTick, acted, interrupted bool) {
	t := &s.ticks
	if t.last, t.interrupted = now(), t.interrupted || interrupted; !isTick || acted {
		t.idle = 0
		return
	}
	quiet := s.host.Settings().Tick
	t.idle = min(t.idle+1, 12)
	t.wake = s.fitToCache(now().Add(max(quiet, min(min(quiet, maxIdleGap)<<t.idle, maxIdleGap))))
}

func (s *Scheduler) isProactive() bool {
	if s.own.Proactive != nil {
		return *s.own.Proactive
	}
	return s.host.Settings().Proactive
}

// SetProactive switches the mode for this session, whatever the settings say. It is called during a turn.
func (s *Scheduler) SetProactive(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.own.Proactive = &on
	s.startAfresh()
	s.save()
}

// prepareTick reports whether a tick is worth a request.
func (s *Scheduler) prepareTick(run *Run) bool {
	if s.host.Busy() {
		return false
	}
	text, err := "", fs.ErrNotExist
	if s.host.Reads(s.host.Heartbeat) {
		text, err = readChecklist(s.host.Heartbeat)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		s.tellOnce(fmt.Sprintf("There is no tick while the checklist cannot be read: %v.", err))
		return false
	case isEmpty(text):
		return false
	case s.host.Trusted():
		run.checklist = text
	default:
		s.tellOnce("HEARTBEAT.md is not used, since the folder is not trusted. Pass --trust, or run `rein trust`.")
	}
	return run.checklist != "" || s.host.HasConversation()
}

// Tick returns what the model is told of one. It repeats nothing that the history still holds.
func (s *Scheduler) Tick(run *Run, history []*message.Message) (blocks []message.Block) {
	rules, heading := message.Reminder(standing), strings.TrimSuffix(message.Reminder(checklistHeading).Text, "\n</system-reminder>")
	var knowsRules bool
	var knownList string
	for _, m := range history {
		knowsRules = knowsRules || slices.ContainsFunc(m.Blocks, func(b message.Block) bool { return b.Text == rules.Text })
		for _, b := range m.Blocks {
			if strings.HasPrefix(b.Text, heading) {
				knownList = b.Text
			}
		}
	}
	if !knowsRules {
		blocks = append(blocks, rules)
	}
	list := message.Reminder(checklistHeading + run.checklist)
	if list.Text != knownList && (run.checklist != "" || knownList != "") {
		blocks = append(blocks, list)
	}
	return append(blocks, message.Reminder(strings.TrimSpace("Tick. "+s.circumstances()+" Act, or call Sleep. "+s.cacheAdvice())))
}

// Asking notes that the session's own model is about to get a request. It never waits.
func (s *Scheduler) Asking() { s.asked.Store(now().UnixMilli()) }

// warmFor returns the longest wait that surely finds the cache, or zero.
func (s *Scheduler) warmFor() time.Duration { return s.host.CacheLife() / 10 * 9 }

func (s *Scheduler) cacheAdvice() string {
	warm := s.warmFor()
	if warm == 0 {
		return ""
	}
	return fmt.Sprintf("A wait of up to %.0f seconds keeps the prompt cache. After a longer one the whole conversation is paid for again, "+
		"at about ten times the price, so stay within that or wait over %.0f seconds.", warm.Seconds(), (warm * 10).Seconds())
}

// fitToCache brings forward a time that would just miss the cache.
func (s *Scheduler) fitToCache(wake time.Time) time.Time {
	asked := time.UnixMilli(s.asked.Load())
	if warm := asked.Add(s.warmFor()); wake.After(warm) && warm.After(now()) && !wake.After(asked.Add(2*s.host.CacheLife())) {
		return warm
	}
	return wake
}

// endOfSleep returns when one that starts now would end, and whether that is early for the cache's sake.
func (s *Scheduler) endOfSleep(seconds float64) (wake time.Time, isCut bool) {
	const shortest = 30 * time.Second
	wanted := now().Add(clamp(seconds, min(shortest, s.host.Settings().Tick), maxSleep))
	wake = s.fitToCache(wanted)
	return wake, wake.Before(wanted)
}

// sleep sets the next tick, and returns what the model is told.
func (s *Scheduler) sleep(seconds float64) (string, time.Time, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.isProactive() {
		return "", time.Time{}, errors.New("proactive mode is off, so no tick would wake you. End your turn, or use ScheduleWakeup")
	}
	wake, isCut := s.endOfSleep(seconds)
	text := "Sleeping for " + schedule.Span(time.Until(wake))
	if s.ticks.wake = wake; isCut {
		text += ", so as to wake before the prompt cache expires"
	}
	return text + ".", wake, nil
}

func clamp(seconds float64, least, most time.Duration) time.Duration {
	return time.Duration(min(max(seconds, least.Seconds()), most.Seconds())) * time.Second
}
