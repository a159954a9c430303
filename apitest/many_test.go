//go:build unix

package apitest

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

// runMany runs sessions at once, each with its own project, variable and model on
// loopback, and all with one home. Each reads, searches, edits and runs a command,
// round after round. No session ends before all have done that and midway has returned.
func runMany(tb testing.TB, sessions, rounds int, midway func()) {
	home := tb.TempDir()
	var working, all sync.WaitGroup
	working.Add(sessions)
	meet := sync.OnceFunc(func() { working.Wait(); midway() })
	for n := range sessions {
		dir, name := tb.TempDir(), fmt.Sprint("session", n)
		all.Go(func() {
			arrive := sync.OnceFunc(working.Done)
			defer arrive()
			if err := runOne(tb.Context(), dir, home, name, rounds, func(context.Context) { arrive(); meet() }); err != nil {
				tb.Errorf("%s: %v", name, err)
			}
		})
	}
	all.Wait()
}

func runOne(ctx context.Context, dir, home, name string, rounds int, meet func(context.Context)) error {
	source := "version 0\n" + strings.Repeat("func example() { return }\n", 150)
	if err := os.WriteFile(dir+"/main.txt", []byte(source), 0o644); err != nil {
		return err
	}
	var script []scripted.Reply
	for i := range rounds {
		script = append(script, scripted.Reply{scripted.Call("Read", "file_path", "main.txt"), scripted.Call("Grep", "pattern", "version")},
			scripted.Reply{scripted.Call("Edit", "file_path", "main.txt", "old_string", fmt.Sprint("version ", i), "new_string", fmt.Sprint("version ", i+1))},
			bash(`echo "$WHO" >>log`))
	}
	model, err := scripted.Start(append(script, scripted.Reply{scripted.Do(meet), scripted.Say("Done")})...)
	if err != nil {
		return err
	}
	defer model.Close()
	model.Forget()
	session, err := rein.Open(ctx, rein.Options{Dir: dir, AllowedTools: []string{"Edit", "Bash"},
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "WHO=" + name, "ANTHROPIC_API_KEY=k", "ANTHROPIC_BASE_URL=" + model.URL, "CLAUDE_STREAM_IDLE_TIMEOUT_MS=600000"}})
	if err != nil {
		return err
	}
	ended, _ := send(ctx, session, "Go", rein.Answer{})
	if err := session.Close(); err != nil {
		return err
	}
	if log := contentOf(dir, "log"); ended.Err != nil || ended.Receipt == nil || len(ended.Receipt.Files) != 2 || log != strings.Repeat(name+"\n", rounds) {
		return fmt.Errorf("%+v, with the log %q", ended, log)
	}
	return nil
}

func openFiles() int {
	entries, _ := os.ReadDir("/dev/fd") // Without it, only goroutines are counted.
	return len(entries)
}

func TestSessionsInOneProcessKeepApartAndLeaveNothing(t *testing.T) {
	runMany(t, 1, 1, func() {}) // The runtime opens some files on first use.
	goroutines, files := runtime.NumGoroutine(), openFiles()
	runMany(t, 12, 1, func() {})
	for deadline := time.Now().Add(30 * time.Second); runtime.NumGoroutine() > goroutines || openFiles() > files; time.Sleep(10 * time.Millisecond) {
		if stacks := make([]byte, 1<<16); time.Now().After(deadline) {
			t.Fatalf("%d goroutines and %d files, after %d and %d:\n%s", runtime.NumGoroutine(), openFiles(), goroutines, files, stacks[:runtime.Stack(stacks, true)])
		}
	}
}

// BenchmarkManySessions must run alone, since it reports the process's peak. That includes the models' servers.
func BenchmarkManySessions(b *testing.B) {
	const sessions, rounds, limitMB = 200, 3, 300
	for b.Loop() {
		runMany(b, sessions, rounds, func() {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			b.ReportMetric(float64(stats.HeapAlloc+stats.StackInuse)/sessions/1e3, "live-KB/session")
			b.ReportMetric(float64(openFiles())/sessions, "files/session")
		})
	}
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	peakMB := float64(usage.Maxrss) / 1e6
	if runtime.GOOS != "darwin" {
		peakMB *= 1024
	}
	if b.ReportMetric(peakMB, "peak-MB"); peakMB > limitMB {
		b.Errorf("%d sessions took %.0f MB", sessions, peakMB)
	}
}
