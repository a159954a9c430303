package link

import (
	"context"
	"errors"
	"io"
	"reflect"
	"sync"
	"testing"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
)

func TestALineKeepsOrderAndEnds(t *testing.T) {
	requests, toLead := io.Pipe()
	fromLead, answers := io.Pipe()
	var told []event.Event
	entered := make(chan struct{})
	lead := Lead(map[string]Handler{
		"count":  Answer(func(add int) (int, error) { return len(told) + add, nil }),
		"refuse": Answer(func(any) (any, error) { return nil, errors.New("no") }),
		"wait":   Handle(func(ctx context.Context, _ nothing) (any, error) { close(entered); <-ctx.Done(); return nil, nil }),
	}, func(e event.Event) { told = append(told, e) })
	lead.Start(requests, answers)
	defer toLead.Close()
	defer lead.Close(nil)
	ctx, line := Dial(t.Context(), fromLead, toLead)
	waited := make(chan error)
	go func() { _, err := Ask[any](t.Context(), line, "wait", nil); waited <- err }()

	sent := []event.Event{event.Notice{Text: "two\nlines"}, event.CallEnded{Result: message.ErrorResult("id", "why")}}
	for _, e := range sent {
		if err := line.Tell(e); err != nil {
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
	if !reflect.DeepEqual(told, sent) || pack(event.Compacting{}).unpack() != nil {
		t.Errorf("told: %+v", told)
	}
	if _, err := Ask[any](ctx, line, "refuse", nil); err == nil || err.Error() != "no" {
		t.Errorf("a refusal gave %v", err)
	}

	<-entered
	answers.Close()
	<-ctx.Done()
	if err := <-waited; !errors.Is(err, ErrHungUp) || !errors.Is(context.Cause(ctx), ErrHungUp) {
		t.Errorf("a cut line gave %v and %v", err, context.Cause(ctx))
	}
}
