//go:build linux

package e2e

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rein/rein/internal/scripted"
)

const (
	loadSessions = 100
	// loadClients watch each session.
	loadClients = 3
	// loadBlocks are in the answer to each prompt.
	loadBlocks = 20
)

func TestServeLoadLosesNothing(t *testing.T) {
	t.Parallel()
	watchSources()
	events, peakMB := loadServer(t, 1)
	if t.Logf("%d events were delivered, in %.0f MB", events, peakMB); peakMB >= 300 {
		t.Error("the server should need under 300 MB")
	}
}

// BenchmarkServeLoad goes on long after every session has filled what it keeps for replay.
func BenchmarkServeLoad(b *testing.B) {
	for b.Loop() {
		events, peakMB := loadServer(b, 30)
		b.ReportMetric(float64(events), "events")
		b.ReportMetric(peakMB, "peak-MB")
	}
}

func loadBlock(i int) string { return fmt.Sprintf("Part %d. %s", i, strings.Repeat("Some words. ", 8)) }

// loadModel reads a file for each prompt, and then answers. It holds its first replies until every session has asked.
func loadModel(tb testing.TB) *scripted.Model {
	model, err := scripted.Start()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(model.Close)
	model.Forget()
	asked, all := make(chan struct{}, loadSessions), make(chan struct{})
	release := sync.OnceFunc(func() { close(all) })
	barrier := scripted.Do(func(ctx context.Context) {
		if asked <- struct{}{}; len(asked) == loadSessions {
			release()
		}
		select {
		case <-all:
		case <-ctx.Done():
		}
	})
	model.AnswerRest(func(r *scripted.Request) (answer reply) {
		if len(r.Messages) == 1 {
			return reply{barrier, read("notes.txt")}
		} else if r.Messages[len(r.Messages)-1].Content[0].Type != "tool_result" {
			return reply{read("notes.txt")}
		}
		for i := range loadBlocks {
			answer = append(answer, scripted.Say(loadBlock(i)))
		}
		return answer
	})
	return model
}

// loadServer runs some turns in every session at once. It returns how many events the clients got, and the server's peak memory.
func loadServer(tb testing.TB, turns int) (events int64, peakMB float64) {
	ctx, cancel := context.WithTimeout(tb.Context(), 10*time.Minute)
	defer cancel()
	dir, model := tb.TempDir(), loadModel(tb)
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + tb.TempDir(), "TMPDIR=" + tb.TempDir(), "ANTHROPIC_API_KEY=key", "ANTHROPIC_BASE_URL=" + model.URL, "ANTHROPIC_MODEL=claude-sonnet-4-5"}
	minting, server := exec.CommandContext(ctx, binary, "serve", "token", "load"), exec.CommandContext(ctx, binary, "serve", "--port", "0", "--max-running", fmt.Sprint(loadSessions))
	minting.Env, server.Env, server.Dir, server.Stderr = env, env, dir, os.Stderr
	token, tokenErr := minting.Output()
	out, pipeErr := server.StdoutPipe()
	if err := errors.Join(tokenErr, pipeErr, os.WriteFile(filepath.Join(dir, "notes.txt"), []byte(strings.Repeat("A note.\n", 100)), 0o600), server.Start()); err != nil {
		tb.Fatal(err)
	}
	site := remote{announcedURL(out), strings.TrimSpace(string(token))}

	watchers := make([]*watcher, loadSessions*loadClients)
	for i := range watchers {
		if watchers[i] = (&watcher{remote: site}); i%loadClients > 0 {
			watchers[i].session = watchers[i-1].session
		} else if made, err := site.call(ctx, "POST", "/v1/sessions", ""); err != nil {
			tb.Fatal(err)
		} else {
			watchers[i].session = made.Get("id").Str
		}
		err := watchers[i].connect(ctx)
		if err == nil {
			_, err = watchers[i].next(ctx)
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
	digests := make([]string, len(watchers))
	var all sync.WaitGroup
	for i, w := range watchers {
		all.Go(func() {
			var err error
			if digests[i], err = followLoad(ctx, w, turns, i%loadClients); err != nil && ctx.Err() == nil {
				tb.Error(err)
				cancel()
			}
		})
	}
	all.Wait()
	for i, w := range watchers {
		if events += w.seq; digests[i] == "" || digests[i] != digests[i-i%loadClients] {
			tb.Fatalf("the clients of %s did not all get the same events", w.session)
		}
		_ = w.conn.CloseNow()
	}
	// Its rusage would count this process too, of which it was a copy at first.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(peak, &peakMB); err != nil || len(model.Faults()) > 0 {
		tb.Errorf("the server's memory: %v; the model's faults: %q", err, model.Faults())
	}
	_ = server.Process.Signal(syscall.SIGTERM)
	_ = server.Wait()
	return events, peakMB * 1024 / 1e6
}

// followLoad checks the streamed text of each turn, and returns a digest of all events.
// The client in the role 0 sends the prompts, and that in the role 1 reconnects in mid-turn.
func followLoad(ctx context.Context, w *watcher, turns, role int) (digest string, err error) {
	var want, got strings.Builder
	for i := range loadBlocks {
		want.WriteString(loadBlock(i))
	}
	hash := sha256.New()
	for range turns {
		if got.Reset(); role == 0 {
			err = w.prompt(ctx, "Read the notes.")
		}
		for isOver := false; err == nil && !isOver; {
			frame, readErr := w.next(ctx)
			if err = readErr; frame.Get("type").Str == "reset" {
				err = errors.New("a client was reset")
			} else if role == 1 && w.seq == 20 && err == nil {
				_ = w.conn.CloseNow()
				err = w.connect(ctx)
			}
			hash.Write([]byte(frame.Raw))
			got.WriteString(frame.Get("message.event.delta.text").Str)
			isOver = frame.Get("message.type").Str == "result"
		}
		if err != nil {
			return "", err
		} else if got.String() != want.String() {
			return "", fmt.Errorf("a turn streamed %q", got.String())
		}
	}
	return string(hash.Sum(nil)), nil
}
