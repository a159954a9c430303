//go:build unix

package search

import (
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/tooltest"
)

// goDistribution returns a workspace in a large tree of real code.
func goDistribution(b *testing.B) *tool.Workspace {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil || !hasRipgrep() {
		b.Skip("it needs go and rg")
	}
	w := tooltest.Workspace(b)
	w.SetDir(strings.TrimSpace(string(out)))
	return w
}

// cpuTime is that of this process and its children so far.
func cpuTime(b *testing.B) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(who, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// sideBySide runs a tool and rg in turns. It reports the median time of each, and
// the tool's over rg's by the clock and in CPU time, which holds under load.
func sideBySide(b *testing.B, w *tool.Workspace, callee tool.Tool, in input, args ...string) {
	const ours, theirs = 0, 1
	var wall, cpu [2][]time.Duration
	timed := func(side int, run func()) {
		began, spent := time.Now(), cpuTime(b)
		run()
		wall[side], cpu[side] = append(wall[side], time.Since(began)), append(cpu[side], cpuTime(b)-spent)
	}
	for b.Loop() {
		timed(ours, func() {
			if got := tooltest.Run(b.Context(), b, callee, in); got.IsError || strings.Contains(got.Text, "results are partial") {
				b.Fatal(got.Text)
			}
		})
		timed(theirs, func() {
			cmd := exec.CommandContext(b.Context(), "rg", slices.Concat([]string{"--no-config", "--hidden"}, args, []string{w.Dir()})...)
			cmd.Env, cmd.Stdout = w.Env(), io.Discard
			must(b, cmd.Run())
		})
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(wall[ours]), "ms")
	b.ReportMetric(median(wall[theirs]), "ms-rg")
	b.ReportMetric(median(wall[ours])/median(wall[theirs]), "ratio")
	b.ReportMetric(median(cpu[ours])/median(cpu[theirs]), "ratio-cpu")
}

func BenchmarkGrep(b *testing.B) {
	w := goDistribution(b)
	for _, engine := range []struct {
		name string
		tool tool.Tool
	}{{"builtin", Grep(withPath(w, ""))}, {"with_rg", Grep(w)}} {
		for _, tc := range []struct {
			name, pattern string
			multiline     bool
		}{
			{name: "rare", pattern: "ErrUnexpectedEOF"},
			{name: "rare_lower", pattern: "reentrant"},
			{name: "common", pattern: "return"},
			{name: "folded", pattern: "(?i)deadline exceeded"},
			{name: "folded_common", pattern: "(?i)error"},
			{name: "word", pattern: `\bconn\b`},
			{name: "alternation", pattern: "TODO|FIXME|XXX"},
			{name: "alternation_lower", pattern: "(?i)mutex|semaphore|channel|atomic|barrier"},
			{name: "regex", pattern: `func \(\w+ \*\w+\) Close\(`},
			{name: "no_literal", pattern: `[A-Z]{5,}\d{3}`},
			{name: "multiline", pattern: `if err != nil \{\n\s+panic\(`, multiline: true},
			{name: "multiline_lazy", pattern: `type \w+ struct \{[^}]*?sync\.Mutex`, multiline: true},
		} {
			for _, mode := range [][2]string{{modeFiles, "--files-with-matches"}, {modeCount, "--count"}, {modeContent, "--line-number"}} {
				in, args := input{"pattern": tc.pattern, "output_mode": mode[0], "multiline": tc.multiline}, []string{mode[1], "--regexp", tc.pattern}
				if tc.multiline {
					args = append(args, "--multiline", "--multiline-dotall")
				}
				b.Run(engine.name+"/"+tc.name+"/"+mode[0], func(b *testing.B) { sideBySide(b, w, engine.tool, in, args...) })
			}
		}
	}
}

func BenchmarkGlob(b *testing.B) {
	w := goDistribution(b)
	for _, tc := range [][2]string{{"few", "*.md"}, {"many", "*.go"}, {"braces", "**/testdata/**/*.{txt,json}"}} {
		// Glob looks up the time of each match. rg does so only if it sorts by that too.
		for _, order := range []string{"modified", "none"} {
			b.Run(tc[0]+"/rg_sort_"+order, func(b *testing.B) {
				sideBySide(b, w, Glob(w), input{"pattern": tc[1]}, "--files", "--no-ignore", "--sort", order, "--glob", tc[1])
			})
		}
	}
}
