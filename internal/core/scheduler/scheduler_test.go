package scheduler

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rein/rein/internal/state/schedule"
)

func TestASleepNeverJustMissesTheCache(t *testing.T) {
	for _, c := range []struct {
		life            time.Duration
		asked, thinking float64
		want            time.Duration
	}{
		{5 * time.Minute, 120, 0, 120}, {5 * time.Minute, 300, 0, 270}, {5 * time.Minute, 600, 0, 270}, {5 * time.Minute, 601, 0, 601},
		{5 * time.Minute, 260, 40, 230}, {5 * time.Minute, 100, 400, 100}, {30 * time.Minute, 2000, 0, 1620},
		{0, 300, 0, 300}, {0, -5, 0, 30}, {0, 1e300, 0, 28800},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := New(Host{Settings: func() Settings { return Settings{Proactive: true, Tick: time.Minute} }, CacheLife: func() time.Duration { return c.life }}, schedule.Own{})
			s.Asking()
			time.Sleep(time.Duration(c.thinking) * time.Second)
			if _, wake, err := s.sleep(c.asked); err != nil || time.Until(wake) != c.want*time.Second {
				t.Errorf("%+v: %s, %v", c, time.Until(wake), err)
			}
			if strings.Contains(s.cacheAdvice(), "270 seconds") != (c.life == 5*time.Minute) {
				t.Errorf("%+v: %s", c, s.cacheAdvice())
			}
		})
	}
}

func TestWhichChecklistsAreEmpty(t *testing.T) {
	for _, text := range []string{"", " \n\t\n", "# Tasks\n\n## Daily\n", "Tasks\n=====\n", "<!-- add\n- items\nhere -->", "- [ ]\n* [x] \n+\n1. [ ]\n2)\n---\n", "#\n- <!-- c -->\n<!-- open"} {
		if !isEmpty(text) {
			t.Errorf("%q is not taken for empty", text)
		}
	}
	for _, text := range []string{"Check CI", "# Tasks\n- [ ] Check CI", "<!-- c --> Check", "#42 must be watched", "1. Check", "Check CI\n---", "- [ ] 检查"} {
		if isEmpty(text) {
			t.Errorf("%q is taken for empty", text)
		}
	}
}

func TestParseLoop(t *testing.T) {
	for arguments, want := range map[string]string{
		"5m check it": "5m0s check it", "every 2 hours: look": "2h0m0s look", "1h30m /review 12": "1h30m0s /review 12", "1.5H a\nb": "1h30m0s a\nb", "2d go": "48h0m0s go",
		"check it every 20 minutes.": "20m0s check it", "check every PR": "0s check every PR", "3 more tests": "0s 3 more tests", "5max it": "0s 5max it",
		"5m": "say what", "0s x": "from 1s", "7d x": "from 1s", strings.Repeat("9", 400) + "s x": "from 1s",
	} {
		prompt, interval, err := ParseLoop(arguments)
		if err == nil && interval.String()+" "+prompt != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %s %q, %v", arguments, interval, prompt, err)
		}
	}
}

func FuzzWhatUsersType(f *testing.F) {
	f.Add("every 5m check\n# a\n<!-- b -->\n1. [ ]")
	f.Fuzz(func(t *testing.T, text string) {
		if isEmpty("Check\n\n" + text) {
			t.Errorf("%q hides an item", text)
		}
		if prompt, interval, err := ParseLoop(text); err == nil && (!strings.Contains(text, prompt) || interval < 0 || interval > schedule.MaxInterval) {
			t.Errorf("%q gives %s %q", text, interval, prompt)
		}
	})
}
