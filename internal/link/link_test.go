package link

import (
	"context"
	"errors"
	"io"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
)

func TestALineKeepsOrderAndEnds(t *testing.T) {
	requests, toLead := io.Pipe()
	fromLead, answers := io.Pipe()
	var told []event.Event
	entered, hungUp, served := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		served <- Serve(requests, answers, map[string]Handler{
			"event":  Handle(func(e Event) (any, error) { told = append(told, e.Unpack()); return nil, nil }),
			"count":  Handle(func(add int) (int, error) { return len(told) + add, nil }),
			"refuse": Handle(func(any) (any, error) { return nil, errors.New("no") }),
			"wait":   Handle(func(any) (any, error) { close(entered); <-hungUp; return nil, nil }),
		}, func() { close(hungUp) })
	}()
	ctx, line := Dial(t.Context(), fromLead, toLead)
	waited := make(chan error)
	go func() { _, err := Ask[any](t.Context(), line, "wait", nil); waited <- err }()

	sent := []event.Event{event.Notice{Text: "two\nlines"}, event.CallEnded{Result: message.ErrorResult("id", "why")}}
	for _, e := range sent {
		if err := From(ctx).Tell("event", Pack(e)); err != nil {
			t.Fatal(err)
		}
	}
	var asking sync.WaitGroup
	for i := range 20 {
		asking.Go(func() {
			if got, err := Ask[int](ctx, line, "count", i); got != len(sent)+i {
				t.Errorf("request %d got %d: %v", i, got, err)
			}
		})
	}
	asking.Wait()
	if !reflect.DeepEqual(told, sent) || Pack(event.Compacting{}).Unpack() != nil {
		t.Errorf("told: %+v", told)
	}
	for method, want := range map[string]string{"refuse": "no", "new": "different versions"} {
		if _, err := Ask[any](ctx, line, method, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", method, err)
		}
	}

	<-entered
	answers.Close()
	if err := <-waited; !errors.Is(err, ErrCut) || !errors.Is(context.Cause(ctx), ErrCut) {
		t.Errorf("a cut line gave %v and %v", err, context.Cause(ctx))
	}
	_, _ = io.WriteString(toLead, "panic: oops\n")
	if err := <-served; err == nil || !strings.Contains(err.Error(), "panic: oops") {
		t.Errorf("stray output gave %v", err)
	}
}
