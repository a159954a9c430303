//go:build unix

package checkpoint

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func timed(f func()) float64 {
	start := time.Now()
	f()
	return float64(time.Since(start).Microseconds()) / 1000
}

func median(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }

// change makes a command that writes one file, and checks that it is seen.
func (w *world) change(i int) func() {
	return func() {
		write := func() { must(w.t, os.WriteFile(w.at("src/net/http/server.go"), fmt.Append(nil, i), 0o644)) }
		if outcome := w.In(nil).AroundCommand(w.t.Context(), "call", nil, write); len(outcome.Changes) != 1 {
			w.t.Fatalf("the outcome is %+v", outcome)
		}
	}
}

// BenchmarkGoDistribution takes turns with git status in a committed copy of
// GOROOT, so that both meet the same load, and reports medians.
func BenchmarkGoDistribution(b *testing.B) {
	w := newWorld(b)
	w.needGit()
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	must(b, os.CopyFS(w.work, os.DirFS(strings.TrimSpace(string(goroot)))))
	w.sh("git init -q; git -c core.compression=0 add -Af; git -c gc.auto=0 -c maintenance.auto=false commit -qm all; sleep 2; git status")
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	first := timed(w.change(-1))
	runtime.GC()
	runtime.ReadMemStats(&after)
	w.restart()
	resumed := timed(w.change(-2))
	var ours, gits []float64
	for i := 0; b.Loop(); i++ {
		ours = append(ours, timed(w.change(i)))
		status := exec.Command("git", "status", "--porcelain")
		status.Dir, status.Env = w.work, w.config.Env
		gits = append(gits, timed(func() { must(b, status.Run()) }))
	}
	w.Mark("p")
	removed := len(w.agent("rm -r src").Changes)
	b.ReportMetric(timed(func() { w.rewind("p") }), "rewind-ms")
	b.ReportMetric(float64(removed), "rewound-entries")
	w.change(-3)()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(w.roots[w.work].entry.node.count), "entries")
	b.ReportMetric(first, "first-ms")
	b.ReportMetric(resumed, "next-session-ms")
	b.ReportMetric(median(ours), "checkpoint-ms")
	b.ReportMetric(median(gits), "git-status-ms")
	b.ReportMetric(median(ours)/median(gits), "x-git-status")
	b.ReportMetric(float64(after.HeapAlloc-before.HeapAlloc)/1e6, "heap-MB")
}

func BenchmarkTinyProject(b *testing.B) {
	w := newWorld(b)
	w.needGit()
	w.sh("git init -q; mkdir src; for f in a b c d e; do echo $f | tee $f src/$f; done; git add -A; git commit -qm all; sleep 1")
	i := 0
	write := func() {
		i++
		f, err := os.OpenFile(w.at("src/a"), os.O_WRONLY, 0)
		must(b, err)
		fmt.Fprint(f, i)
		must(b, f.Close())
	}
	for _, bench := range []struct {
		name string
		call func()
	}{
		{"command without changes", func() { w.In(nil).AroundCommand(b.Context(), "call", nil, func() {}) }},
		{"command", func() { w.In(nil).AroundCommand(b.Context(), "call", nil, write) }},
		{"edit", func() { w.AroundFile(b.Context(), "call", w.at("src/a"), write) }},
	} {
		b.Run(bench.name, func(b *testing.B) {
			for b.Loop() {
				bench.call()
			}
		})
	}
}
