package apitest

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rein/rein"
)

var shapersOff = map[string]string{
	"none":         `{}`,
	"budget":       `{"shapers": {"budget": false}}`,
	"snip":         `{"shapers": {"snip": false}}`,
	"microcompact": `{"shapers": {"microcompact": false}}`,
	"collapse":     `{"shapers": {"collapse": false}}`,
	"auto-compact": `{"autoCompactEnabled": false}`,
	"all-cheap":    `{"shapers": {"budget": false, "snip": false, "microcompact": false, "collapse": false}}`,
}

func (s *simulator) turn(session *rein.Session, prompt string) string {
	s.Helper()
	ended, _ := send(s.Context(), session, prompt, rein.Answer{})
	if ended.Err != nil {
		s.Fatalf("%.40q: %v", prompt, ended.Err)
	}
	return ended.Text
}

// nextRequest leaves out the cache marks and the closing brackets, since a
// resumed session appends a note.
func (s *simulator) nextRequest(session *rein.Session) string {
	return strings.TrimSuffix(strings.ReplaceAll(s.turn(session, "/context dump"), `,"cache_control":{"type":"ephemeral"}`, ""), "]}]}")
}

// For random work, prompts, commands and windows: every request is valid, fits
// and holds the user's words; the transcript only grows; and a resumed session
// would send the bytes that the live one would.
func TestShapingKeepsItsPromises(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newSimulator(t, seed, []int{5000, 8000, 16000, 40000}[seed%4])
			s.options.Settings = shapersOff[[]string{"none", "snip", "microcompact"}[seed/4%3]]
			s.options.SessionID = "11111111-1111-4111-8111-111111111111"
			var rules []string
			var stored []byte
			session := s.open()
			s.options.Resume, s.options.SessionID = s.options.SessionID, ""
			s.onStep = func(body []byte) {
				if i := slices.IndexFunc(rules, func(rule string) bool { return !bytes.Contains(body, []byte(rule)) }); i >= 0 {
					t.Errorf("%q is forgotten", rules[i])
				}
			}
			for turn := range 5 {
				rules, s.left = append(rules, fmt.Sprintf("Obey rule %d.", turn)), 1+s.random.IntN(20)
				s.turn(session, rules[turn]+"\n"+s.lines([]int{0, 0, 0, 30, 5000}[s.random.IntN(5)]))
				for _, command := range [][]string{nil, nil, {"/compact"}, {"/compact", "/summary edit Mine."}, {"/compact", "/summary undo"}}[s.random.IntN(5)] {
					s.turn(session, command)
				}
				paths, _ := filepath.Glob(strings.TrimPrefix(s.options.Env[0], "HOME=") + "/.claude/projects/*/*.jsonl")
				now, err := os.ReadFile(paths[0])
				if err != nil || !bytes.HasPrefix(now, stored) {
					t.Fatalf("a stored line has changed (%v)", err)
				}
				if stored = now; s.random.IntN(2) == 0 {
					live := s.nextRequest(session)
					session.Close()
					session = s.open()
					if resumed := s.nextRequest(session); !strings.HasPrefix(resumed, live) {
						t.Fatalf("turn %d resumes differently:\n%s", turn, firstDifference(live, resumed))
					}
				}
			}
			if s.overflows > 0 {
				t.Errorf("%d requests did not fit", s.overflows)
			}
		})
	}
}

func firstDifference(a, b string) string {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	at = max(at-100, 0)
	return fmt.Sprintf("%.500s\n%.500s", a[at:], b[at:])
}

func TestAWindowThatTheServerRevealsIsLearnedOnce(t *testing.T) {
	s := newSimulator(t, 1, 12000)
	s.options.MaxWindow, s.left = 0, 40
	session := s.open()
	s.turn(session, "Work.")
	session.Close()
	s.options.Resume, s.left = session.ID(), 40
	session = s.open()
	s.turn(session, "More.")
	if report := s.turn(session, "/context"); s.overflows != 1 || !strings.Contains(report, "of 12000 tokens") {
		t.Errorf("%d refusals, and then:\n%s", s.overflows, report)
	}
}

func TestACacheMissIsReportedWithItsCause(t *testing.T) {
	s := newSimulator(t, 1, 200_000)
	session := s.open()
	causes := func() (causes []string) {
		s.left = 3
		for e := range session.Send(t.Context(), "Work.") {
			if missed, ok := e.(rein.CacheMissed); ok {
				causes = append(causes, missed.Cause)
			}
		}
		return causes
	}
	if got := causes(); got != nil {
		t.Errorf("misses on a warm cache: %q", got)
	}
	clear(s.cached)
	if got := causes(); len(got) != 1 || !strings.Contains(got[0], "the prefix is unchanged") {
		t.Errorf("after an eviction: %q", got)
	}
	s.turn(session, "/effort low")
	clear(s.cached)
	if got := causes(); !slices.Equal(got, []string{"the effort changed"}) {
		t.Errorf("after /effort: %q", got)
	}
}

// BenchmarkLongTask runs 2,000 steps with each shaper off in turn. Use -benchtime 1x.
// Billed tokens weigh a cache read at 0.1, a write at 1.25 and output at 5.
func BenchmarkLongTask(b *testing.B) {
	const steps, sample = 2000, 100
	for _, window := range []int{200_000, 16_000} {
		for _, off := range []string{"none", "budget", "snip", "microcompact", "collapse", "auto-compact", "all-cheap"} {
			b.Run(fmt.Sprintf("window=%d/off=%s", window, off), func(b *testing.B) {
				for b.Loop() {
					s := newSimulator(b, 1, window)
					s.options.Settings, s.left = shapersOff[off], steps
					var heap [2]uint64 // The peak in each half of the task.
					s.onStep = func([]byte) {
						if s.left%20 == 0 {
							var stats runtime.MemStats
							runtime.GC()
							runtime.ReadMemStats(&stats)
							half := &heap[(steps-1-s.left)*2/steps]
							*half = max(*half, stats.HeapAlloc)
						}
					}
					session := s.open()
					send(b.Context(), session, "Do the long task.", rein.Answer{})
					session.Close()
					sum := func(gaps []time.Duration) (total float64) {
						for _, gap := range gaps {
							total += gap.Seconds()
						}
						return total
					}
					n := min(sample, len(s.gaps))
					for unit, value := range map[string]float64{
						"steps": float64(steps - s.left), "overflows": float64(s.overflows), "summaries": float64(s.summaries),
						"%cached":    100 * float64(s.cacheRead) / float64(s.fresh+s.cacheRead+s.cacheWrite),
						"Mbilled":    (float64(s.fresh) + 0.1*float64(s.cacheRead) + 1.25*float64(s.cacheWrite) + 5*float64(s.spoke)) / 1e6,
						"last/first": sum(s.gaps[len(s.gaps)-n:]) / cmp.Or(sum(s.gaps[:n]), 1),
						"heap1-MB":   float64(heap[0]) / 1e6, "heap2-MB": float64(heap[1]) / 1e6,
					} {
						b.ReportMetric(value, unit)
					}
				}
			})
		}
	}
}
