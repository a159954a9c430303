package remote

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/link"
)

func TestAWorkerRefusesWhatItCannotFollow(t *testing.T) {
	homeIn, toHome := io.Pipe()
	workerIn, toWorker := io.Pipe()
	dir, done := t.TempDir(), make(chan error)
	go func() { done <- Serve(t.Context(), workerIn, toHome, environ.Env{"HOME=" + dir}, nil) }()
	home := link.NewConn(nil, func([]byte) {}, time.Minute)
	home.Start(homeIn, toWorker)
	for _, wrong := range []struct {
		subtype string
		request any
		want    string
	}{
		{askHello, hello{protocol + 1, "a", "p", time.Minute}, "install the same rein"},
		{askHello, hello{protocol, "../a", "p", time.Minute}, "out of order"},
		{askPut, piece{}, "out of order"},
		{askPrepare, preparing{Tool: "Bash"}, "out of order"},
	} {
		if err := home.Call(t.Context(), wrong.subtype, wrong.request, nil); err == nil || !strings.Contains(err.Error(), wrong.want) {
			t.Errorf("%v: %v", wrong, err)
		}
	}
	toWorker.Close()
	if left, _ := os.ReadDir(dir); <-done != nil || len(left) > 0 {
		t.Errorf("it has failed, or left %v", left)
	}
	toHome.Close()
}

// A worker may send anything at all.
func FuzzEventOf(f *testing.F) {
	f.Add(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{}}]}}`)
	f.Add(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"x"}]},"tool_use_result":{"a":1}}`)
	f.Add(`{"type":"result","terminal_reason":"api_error","errors":["\u001b[2J"]}`)
	f.Fuzz(func(t *testing.T, line string) {
		if m := gjson.Parse(line); gjson.Valid(line) && eventOf(m) != nil && m.Get("type").Str == "result" {
			if ended := endOf(m); (ended.Err == nil) != (ended.Stop == "completed") || ended.Err != nil && strings.Contains(ended.Err.Error(), "\x1b") {
				t.Errorf("%+v", ended)
			}
		}
	})
}
