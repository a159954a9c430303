package provider

import (
	"testing"
	"time"

	"github.com/rein/rein/internal/environ"
)

func TestEveryWaitHasALimitByDefault(t *testing.T) {
	for _, c := range []struct {
		env            environ.Env
		idle, thinking time.Duration
	}{
		{nil, 90 * time.Second, 5 * time.Minute},
		{environ.Env{"API_TIMEOUT_MS=1000"}, time.Second, time.Second},
		{environ.Env{"CLAUDE_STREAM_IDLE_TIMEOUT_MS=3600000"}, time.Hour, time.Hour},
	} {
		got, err := TimeoutsFrom(c.env)
		if err != nil || got.Response <= 0 || got.Idle != c.idle || got.ForSilentThinking(c.env).Idle != c.thinking {
			t.Errorf("%q: %+v, %v", c.env, got, err)
		}
	}
}
