//go:build linux

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rein/rein/internal/scripted"
)

// BenchmarkAgents has the binary run 100 subagents, none of which is answered before all
// have asked. The time of a start runs from the reply that makes the calls to the last
// agent's first request, divided by their number, and includes the scripted model's own work.
func BenchmarkAgents(b *testing.B) {
	const agents = 100
	var starting time.Duration
	var peakKB int64
	for b.Loop() {
		var began time.Time
		calls := reply{scripted.Do(func(context.Context) { began = time.Now() })}
		for i := range agents {
			calls = append(calls, scripted.Call("Agent", "description", "Look", "prompt", fmt.Sprintf("JOB-%d.", i)))
		}
		model, err := scripted.Start(calls, reply{scripted.Say("Done.")})
		if err != nil {
			b.Fatal(err)
		}
		var asked sync.WaitGroup
		asked.Add(agents)
		allAsked := sync.OnceFunc(func() { asked.Wait(); starting += time.Since(began) })
		for i := range agents {
			meet := scripted.Do(func(context.Context) { asked.Done(); allAsked() })
			model.Branch(fmt.Sprintf("JOB-%d.", i), reply{meet, scripted.Call("Glob", "pattern", "*")}, reply{bash("echo hello")}, reply{scripted.Say("Nothing.")})
		}
		cmd := exec.CommandContext(b.Context(), binary, "-p", "Go", "--output-format", "stream-json")
		cmd.Dir, cmd.Env = b.TempDir(), []string{"PATH=/usr/bin:/bin", "HOME=" + b.TempDir(), "ANTHROPIC_API_KEY=k", "ANTHROPIC_BASE_URL=" + model.URL}
		if out, err := cmd.CombinedOutput(); err != nil || model.Faults() != nil {
			b.Fatalf("%v, %q: %.2000s", err, model.Faults(), out)
		}
		model.Close()
		peakKB = max(peakKB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	b.ReportMetric(starting.Seconds()*1000/agents/float64(b.N), "ms/start")
	b.ReportMetric(float64(peakKB)/1024, "peak-MB")
}
