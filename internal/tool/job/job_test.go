package job_test

import (
	"context"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/tool/job"
	"github.com/rein/rein/internal/tool/tooltest"
)

func untilStopped(ctx context.Context) (status, summary string) {
	<-ctx.Done()
	return job.Stopped, "It was stopped."
}

func TestNewID(t *testing.T) {
	if a, b := job.NewID("b"), job.NewID("b"); a == b || len(a) != 9 || a[0] != 'b' || a != strings.ToLower(a) {
		t.Errorf("got %q and %q", a, b)
	}
}

func TestAJobThatEndsIsAnnounced(t *testing.T) {
	var r job.Registry
	started := job.Job{ID: "b1", Kind: "local_bash", CallID: "call", Description: "Build", OutputFile: "/out"}
	release := make(chan struct{})
	r.Start(started, func(context.Context) (string, string) {
		<-release
		return job.Failed, "a </summary> & b"
	})
	jobs, hasMessage, changed := r.Status()
	if len(jobs) != 1 || jobs[0] != started || hasMessage {
		t.Fatalf("while it runs: %+v, %v", jobs, hasMessage)
	}

	close(release)
	<-changed
	if jobs, hasMessage, next := r.Status(); len(jobs) != 0 || !hasMessage || next == changed {
		t.Fatalf("after its end: %+v, %v", jobs, hasMessage)
	}
	want := []event.Event{
		event.JobStarted{ID: "b1", Kind: "local_bash", CallID: "call", Description: "Build"},
		event.JobEnded{ID: "b1", Kind: "local_bash", CallID: "call", Status: job.Failed, Summary: "a </summary> & b", OutputFile: "/out"},
		event.UserMessage{Injected: true, Blocks: []message.Block{message.Text("<task-notification>\n<task-id>b1</task-id>\n" +
			"<tool-use-id>call</tool-use-id>\n<output-file>/out</output-file>\n<status>failed</status>\n" +
			"<summary>a &lt;/summary&gt; &amp; b</summary>\n</task-notification>")}},
	}
	if got := r.Drain(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if _, hasMessage, _ := r.Status(); hasMessage || len(r.Drain()) > 0 {
		t.Error("the news came twice")
	}
}

func TestStopAllStopsJobsTogetherAndWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r job.Registry
		var cleaned atomic.Int32
		for range 3 {
			r.Start(job.Job{ID: job.NewID("b")}, func(ctx context.Context) (string, string) {
				defer cleaned.Add(1)
				defer time.Sleep(time.Second)
				return untilStopped(ctx)
			})
		}
		began := time.Now()
		if stopped := r.StopAll(); len(stopped) != 3 || cleaned.Load() != 3 || time.Since(began) != time.Second {
			t.Errorf("%d were stopped and %d had ended after %v", len(stopped), cleaned.Load(), time.Since(began))
		}
		if jobs, hasMessage, _ := r.Status(); len(jobs) > 0 || hasMessage || len(r.Drain()) != 6 {
			t.Errorf("running: %+v; a message for the model: %v", jobs, hasMessage)
		}
	})
}

func TestTaskStop(t *testing.T) {
	var r job.Registry
	defer r.StopAll()
	for _, id := range []string{"b1", "b2"} {
		r.Start(job.Job{ID: id, Kind: "local_bash", Command: "a && b"}, untilStopped)
	}
	for _, step := range []struct {
		in      tooltest.Input
		want    string
		isError bool
	}{
		{tooltest.Input{}, "give the task_id", true},
		{tooltest.Input{"task_id": "b3"}, "Running: b1, b2.", true},
		{tooltest.Input{"task_id": "b1"}, `"task_id":"b1","task_type":"local_bash","command":"a && b"`, false},
		{tooltest.Input{"task_id": "b1"}, "Running: b2.", true},
		{tooltest.Input{"shell_id": "b2"}, "Stopped job b2", false},
		{tooltest.Input{"shell_id": "b2"}, "Running: none.", true},
	} {
		if got := tooltest.Run(t.Context(), t, r.StopTool(), step.in); got.IsError != step.isError || !strings.Contains(got.Text, step.want) {
			t.Errorf("%v: got %q (error: %v), want %q", step.in, got.Text, got.IsError, step.want)
		}
	}
}

func TestNoNewsIsLostAmongManyUsers(t *testing.T) {
	const count = 100
	var r job.Registry
	var ended atomic.Int32
	drain := func() {
		for _, e := range r.Drain() {
			if _, ok := e.(event.JobEnded); ok {
				ended.Add(1)
			}
		}
	}
	var group sync.WaitGroup
	for range count {
		group.Go(func() {
			r.Start(job.Job{ID: job.NewID("b")}, untilStopped)
			r.Status()
			r.StopAll()
			drain()
		})
	}
	group.Wait()
	if ended.Load() != count {
		t.Errorf("%d ends were reported, want %d", ended.Load(), count)
	}
}
