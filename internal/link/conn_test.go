package link

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type (
	echo    struct{ Text string }
	nothing struct{}
)

// pair returns one end of a connection, whose other end has some handlers.
func pair(t *testing.T, handlers map[string]Handler) (near *Conn, toNear *io.PipeWriter) {
	nearIn, toNear := io.Pipe()
	farIn, toFar := io.Pipe()
	near, far := NewConn(nil, func([]byte) {}, time.Minute), NewConn(handlers, func([]byte) {}, time.Minute)
	near.Start(nearIn, toFar)
	far.Start(farIn, toNear)
	t.Cleanup(func() {
		near.Close(nil)
		far.Close(nil)
		toNear.Close()
		toFar.Close()
	})
	return near, toNear
}

func TestASlowAnswerIsNoSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, toNear := pair(t, map[string]Handler{"slow": Handle(func(_ context.Context, in echo) (echo, error) {
			time.Sleep(time.Hour)
			return in, nil
		})})
		_, _ = io.WriteString(toNear, "Last login: yesterday\n")
		var out echo
		if err := near.Call(t.Context(), "slow", echo{"a\nb"}, &out); err != nil || out.Text != "a\nb" {
			t.Errorf("got %q, %v", out.Text, err)
		}
	})
}

func TestARequestIsWithdrawn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		withdrawn := make(chan struct{})
		near, _ := pair(t, map[string]Handler{"wait": Handle(func(ctx context.Context, _ nothing) (nothing, error) {
			<-ctx.Done()
			close(withdrawn)
			return nothing{}, ctx.Err()
		})})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := near.Call(ctx, "wait", nothing{}, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
		if <-withdrawn; near.Life.Err() != nil {
			t.Error("the connection has ended with it")
		}
	})
}

func TestSilenceEndsEveryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, never := io.Pipe()
		unread, out := io.Pipe()
		defer never.Close()
		defer unread.Close()
		conn := NewConn(nil, func([]byte) {}, time.Minute)
		conn.Start(in, out)
		if err := conn.Call(t.Context(), "any", nothing{}, nil); err == nil || !strings.Contains(err.Error(), "nothing for 1m") {
			t.Error(err)
		}
	})
}

func TestACommandThatFloodsIsStopped(t *testing.T) {
	process, err := Spawn(exec.Command("sh", "-c", "echo oops >&2; cat /dev/zero"), NewConn(nil, func([]byte) {}, time.Minute))
	if err != nil {
		t.Skip(err)
	}
	<-process.Life.Done()
	if process.Stop(); !strings.Contains(process.Lost().Error(), "over 128 MiB, after it said: oops") || len(process.tree.Alive()) > 0 {
		t.Error(process.Lost())
	}
}
