package apitest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rein/rein"
)

// A clocked session runs on the clock of a bubble, with a model that records what is new in each request.
type clocked struct {
	*rein.Session
	t       *testing.T
	options rein.Options

	mu sync.Mutex
	// answer gets the news. Nil means words.
	answer func(news string) []rein.Block
	fault  error
	news   []string
	events turn
}

func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func openClocked(t *testing.T, options rein.Options) *clocked {
	t.Helper()
	c := &clocked{t: t}
	if options.Dir == "" {
		options.Dir, options.Env = t.TempDir(), append(options.Env, "HOME="+t.TempDir(), "PATH="+os.Getenv("PATH"))
	}
	model := rein.CustomModel{Name: "mine", Reply: c.reply}
	if options.CustomModel != nil {
		model.Price = options.CustomModel.Price
	}
	options.CustomModel = &model
	var err error
	if c.Session, err = rein.Open(t.Context(), options); err != nil {
		t.Fatal(err)
	}
	c.options = options
	t.Cleanup(func() { c.Close() })
	return c
}

func (c *clocked) reply(_ context.Context, request rein.ModelRequest) (rein.ModelReply, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var texts []string
	for _, b := range request.Messages[len(request.Messages)-1].Blocks {
		texts = append(texts, b.Text+rein.TextOf(b.Content))
	}
	news := strings.Join(texts, "\n")
	reply := rein.ModelReply{Usage: rein.Usage{Input: 1000, Output: 1}}
	if c.news = append(c.news, news); c.answer != nil {
		reply.Blocks = c.answer(news)
	}
	if reply.Blocks == nil {
		reply.Blocks = []rein.Block{rein.TextBlock("Done")}
	}
	return reply, c.fault
}

// calls has the model answer one text with one call.
func (c *clocked) calls(text, tool, input string) {
	c.answer = func(news string) []rein.Block {
		if strings.Contains(news, text) {
			return []rein.Block{callBlock(tool, input)}
		}
		return nil
	}
}

func (c *clocked) say(prompt string, watchers ...func(rein.Event)) rein.TurnEnded {
	played := play(c.Send(c.t.Context(), prompt), watchers...)
	c.events = append(c.events, played...)
	return played.end()
}

// idle drives the session as a surface does, and returns the ends of its turns.
func (c *clocked) idle(d time.Duration, watchers ...func(rein.Event)) (ends []rein.TurnEnded) {
	for over := time.After(d); ; {
		select {
		case <-c.Woken():
			played := play(c.Proceed(c.t.Context()), watchers...)
			c.events, ends = append(c.events, played...), append(ends, played.end())
		case <-over:
			listening, stop := context.WithTimeout(c.t.Context(), time.Millisecond)
			defer stop()
			c.events = append(c.events, play(c.Listen(listening))...)
			return ends
		}
	}
}

func (c *clocked) runs(d time.Duration, want int) []rein.TurnEnded {
	c.t.Helper()
	ends := c.idle(d)
	if len(ends) != want {
		c.t.Fatalf("%d turns in %s, want %d: %+v\n%s", len(ends), d, want, ends, c.notices())
	}
	return ends
}

func (c *clocked) notices() (text string) {
	for _, notice := range eventsOf[rein.Notice](c.events) {
		text += notice.Text + "\n"
	}
	return text
}

func (c *clocked) lastNews() string { return c.news[len(c.news)-1] }

func mentions(t *testing.T, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("%q is missing from:\n%s", fragment, text)
		}
	}
}

func TestLoop(t *testing.T) {
	inBubble(t, "repeats, is the user's word only once, and stops", func(t *testing.T) {
		c := openClocked(t, rein.Options{})
		c.say("/loop 5m check the build")
		ends := c.runs(16*time.Minute, 3)
		mentions(t, c.lastNews(), "check the build", "every 5m", "The user is away")
		mentions(t, c.news[1], "The user is present")
		said := slices.DeleteFunc(eventsOf[rein.UserMessage](c.events), func(m rein.UserMessage) bool { return m.Injected })
		if len(said) != 1 || !ends[0].Unattended || !c.Status().Schedules[0].Own {
			t.Errorf("said %+v; ended %+v", said, ends[0])
		}
		mentions(t, c.say("/loop").Text, "every 5m", "you", "check the build", "3 of 500 turns")
		mentions(t, c.say("/loop stop").Text, "Stopped")
		c.runs(time.Hour, 0)
	})
	inBubble(t, "comes back with a resume but not a fork, and missed runs come to one", func(t *testing.T) {
		c := openClocked(t, rein.Options{})
		c.say("/loop 5m check the build")
		options := resumed(t, c.Session, c.options)
		mentions(t, strings.Join(c.Notices(), ""), "--resume "+c.ID())
		time.Sleep(3 * time.Hour)
		c = openClocked(t, options)
		c.runs(4*time.Minute, 1)
		mentions(t, c.lastNews(), "It was due on")
		options.Fork = true
		openClocked(t, options).runs(time.Hour, 0)
	})
	inBubble(t, "expires", func(t *testing.T) {
		c := openClocked(t, rein.Options{})
		c.say("/loop 2d look")
		c.runs(9*24*time.Hour, 3)
		mentions(t, c.notices(), "has expired")
	})
	inBubble(t, "is paced by the model", func(t *testing.T) {
		c := openClocked(t, rein.Options{})
		c.calls("watch the deploy", "ScheduleWakeup", `{"delaySeconds": 5, "prompt": "something else"}`)
		c.say("/loop watch the deploy")
		c.runs(150*time.Second, 2)
		c.answer = nil
		c.runs(time.Hour, 1)
		mentions(t, c.lastNews(), "watch the deploy")
		mentions(t, c.notices(), "has ended")
	})
	inBubble(t, "runs a skill, but none of rein's commands", func(t *testing.T) {
		c := openClocked(t, rein.Options{})
		dir := filepath.Join(c.options.Dir, ".claude", "commands")
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		put(t, dir, "probe.md", "Probe $ARGUMENTS thoroughly")
		for _, bad := range []string{"1m /permissions allow Bash", "5m", "9d x", "stop nosuch"} {
			if ended := c.say("/loop " + bad); ended.Stop != rein.StopCommandFailed {
				t.Errorf("%s: %+v", bad, ended)
			}
		}
		c.say("/loop 1m /probe web")
		c.events = nil
		c.runs(90*time.Second, 1)
		if mentions(t, c.lastNews(), "Probe web thoroughly"); slices.ContainsFunc(eventsOf[rein.UserMessage](c.events), func(m rein.UserMessage) bool { return !m.Injected }) {
			t.Error("a later run passed for the user's word")
		}
	})
	inBubble(t, "waits for a running turn, and for a caller who listens", func(t *testing.T) {
		slow := rein.NewTool("slow", "", func(context.Context, struct{}) (string, error) { time.Sleep(time.Hour); return "rested", nil })
		c := openClocked(t, rein.Options{CustomTools: []rein.Tool{slow}, AllowedTools: []string{"slow"}})
		c.say("/loop 5m check the build")
		c.Woken()
		c.calls("Take long", "slow", "{}")
		c.say("Take long")
		if play(c.Settle(t.Context())); len(c.news) != 3 || strings.Contains(c.lastNews(), "check the build") {
			t.Fatalf("%q", c.news)
		}
		c.runs(time.Minute, 1)
	})
	inBubble(t, "is seen by hooks", func(t *testing.T) {
		var seen string
		hook := func(_ context.Context, input json.RawMessage) (json.RawMessage, error) {
			if seen += string(input); strings.Contains(string(input), `"source":"schedule_wakeup"`) {
				return json.RawMessage(`{"decision": "block", "reason": "not now"}`), nil
			}
			return nil, nil
		}
		c := openClocked(t, rein.Options{Hooks: []rein.Hook{{Event: "Stop", Run: hook}, {Event: "UserPromptSubmit", Run: hook}}})
		c.say("/loop 5m check the build")
		if ends := c.runs(6*time.Minute, 1); ends[0].Stop != rein.StopHook || len(c.news) != 1 {
			t.Errorf("%+v", ends)
		}
		mentions(t, seen, `"prompt":"check the build","recurring":true,"schedule":"*/5 * * * *"}]`)
	})
}

const durable = `{"cron": "0 * * * *", "prompt": "hourly report", "durable": true}`

func tasksFile(c *clocked) string { return contentOf(c.options.Dir, ".claude", "scheduled_tasks.json") }

func TestCron(t *testing.T) {
	inBubble(t, "runs once, lists, deletes, and has a limit", func(t *testing.T) {
		c := openClocked(t, rein.Options{Trust: true})
		c.calls("Set", "CronCreate", `{"cron": "*/15 * * * *", "prompt": "tea", "recurring": false}`)
		c.say("Set")
		c.runs(time.Hour, 1)
		mentions(t, c.lastNews(), "tea", "not the user's word")
		for range 51 {
			c.say("Set")
		}
		mentions(t, c.lastNews(), "the limit")
		id := c.Status().Schedules[0].ID
		c.calls("Show", "CronList", "{}")
		c.say("Show")
		mentions(t, c.lastNews(), id)
		c.calls("Drop", "CronDelete", `{"id": "`+id+`"}`)
		if c.say("Drop"); len(c.Status().Schedules) != 49 {
			t.Error(c.lastNews())
		}
	})
	inBubble(t, "a durable one needs approval, and obeys a rule for its file", func(t *testing.T) {
		for want, options := range map[string]rein.Options{
			"no rule allows CronCreate": {PermissionMode: "acceptEdits"},
			"cannot be changed":         {AllowedTools: []string{"CronCreate"}, DisallowedTools: []string{"Edit(.claude/**)"}},
			"plan mode":                 {PermissionMode: "plan", AllowedTools: []string{"CronCreate"}},
		} {
			c := openClocked(t, options)
			c.calls("Set", "CronCreate", durable)
			if c.say("Set"); tasksFile(c) != "(none)" {
				t.Error(want, tasksFile(c))
			}
			mentions(t, c.lastNews(), want)
		}
	})
	inBubble(t, "one of several sessions runs a durable one, and none that lacks trust", func(t *testing.T) {
		maker := openClocked(t, rein.Options{AllowedTools: []string{"CronCreate"}})
		maker.calls("Set", "CronCreate", durable)
		maker.say("Set")
		mentions(t, maker.lastNews(), "until the user trusts")
		maker.calls("Set", "CronCreate", `{"cron": "* * * * *", "prompt": "own", "recurring": false}`)
		maker.say("Set")
		maker.runs(2*time.Hour, 1) // What the session has scheduled for itself is nothing of the folder's.
		mentions(t, maker.notices(), "not trusted")
		options := maker.options
		options.Trust = true
		sessions := []*clocked{openClocked(t, options), openClocked(t, options), openClocked(t, options)}
		var all sync.WaitGroup
		for _, c := range sessions {
			all.Go(func() { c.idle(3*time.Hour - time.Minute) })
		}
		all.Wait()
		var requests, turns int
		for _, c := range sessions {
			requests, turns = requests+len(c.news), turns+len(eventsOf[rein.TurnEnded](c.events))
		}
		// One for all that were missed, and then one an hour.
		if _, offset := time.Now().Zone(); offset%3600 == 0 && requests != 3 || turns != requests {
			t.Errorf("%d requests in %d turns", requests, turns)
		}
		c := sessions[0]
		c.calls("Drop", "CronDelete", `{"id": "`+c.Status().Schedules[0].ID+`"}`)
		c.say("Drop")
		mentions(t, c.lastNews(), "no rule allows CronDelete")
		mentions(t, tasksFile(c), "hourly report", "lastFiredAt", maker.ID())
	})
	inBubble(t, "can be turned off", func(t *testing.T) {
		c := openClocked(t, rein.Options{Env: []string{"CLAUDE_CODE_DISABLE_CRON=1"}})
		if ended := c.say("/loop 1m x"); ended.Err == nil || slices.Contains(eventsOf[rein.TurnStarted](c.events)[0].Tools, "CronCreate") {
			t.Errorf("%+v", ended)
		}
	})
}

func TestProactive(t *testing.T) {
	inBubble(t, "is off by default, sleeps, and wakes for the user", func(t *testing.T) {
		c := openClocked(t, rein.Options{})
		c.say("Hello")
		c.runs(time.Hour, 0)
		c.calls("Tick.", "Sleep", `{"seconds": 7200}`)
		c.say("/proactive on")
		c.runs(time.Hour, 1)
		if mentions(t, c.lastNews(), "Proactive mode is on", "The user is away"); len(c.news) != 2 {
			t.Errorf("a sleep took more than one request: %q", c.news)
		}
		c.say("I am back")
		c.runs(2*time.Minute, 1)
		if mentions(t, c.lastNews(), "The user is present"); strings.Contains(c.lastNews(), "Proactive mode is on") {
			t.Error("the rules were repeated")
		}
		c = openClocked(t, resumed(t, c.Session, c.options))
		c.runs(90*time.Second, 1)
		c.say("/proactive off")
		c.runs(9*time.Hour, 0)
	})
	inBubble(t, "slows down for a model that does nothing, and stops for an interruption", func(t *testing.T) {
		c := openClocked(t, rein.Options{Proactive: true})
		c.runs(time.Hour, 0)
		c.say("Hello")
		c.runs(time.Hour, 5)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		<-c.Due()
		play(c.Proceed(cancelled))
		c.runs(5*time.Hour, 0)
	})
	inBubble(t, "follows HEARTBEAT.md", func(t *testing.T) {
		c := openClocked(t, rein.Options{Proactive: true, Trust: true})
		c.calls("Tick.", "Sleep", `{"seconds": 600}`)
		put(t, c.options.Dir, "HEARTBEAT.md", "\uFEFF# Tasks\r\n\r\n- [ ]\r\n<!-- none yet -->\r\n")
		c.say("Hello")
		c.runs(5*time.Hour, 0)
		put(t, c.options.Dir, "HEARTBEAT.md", "- [ ] Look at CI")
		c.runs(15*time.Minute, 2)
		if mentions(t, c.news[1], "Look at CI"); strings.Contains(c.news[2], "Look at CI") {
			t.Error("the checklist was repeated")
		}
		for _, options := range []rein.Options{{}, {Trust: true, DisallowedTools: []string{"Read(HEARTBEAT.md)"}}} {
			options.Proactive, options.Dir, options.Env = true, c.options.Dir, c.options.Env
			openClocked(t, options).runs(time.Hour, 0)
		}
	})
}

func TestUnattendedWork(t *testing.T) {
	inBubble(t, "has its questions refused only while the user is away", func(t *testing.T) {
		c := openClocked(t, rein.Options{AskUser: true})
		c.say("/loop 1h tidy")
		c.calls("is due", "Write", fmt.Sprintf(`{"file_path": %q, "content": "x"}`, filepath.Join(c.options.Dir, "made")))
		for present, want := range map[bool]time.Duration{false: 3 * time.Minute, true: 12 * time.Minute} {
			<-c.Woken()
			c.SetPresent(present)
			if ended := play(c.Proceed(t.Context())).end(); ended.Err != nil || ended.Duration.Truncate(time.Minute) != want {
				t.Errorf("present %v: %+v", present, ended)
			}
			mentions(t, c.lastNews(), "the user is away and has not answered")
		}
		if contentOf(c.options.Dir, "made") != "(none)" {
			t.Error("it was approved")
		}
		c.calls("Mine", "Write", fmt.Sprintf(`{"file_path": %q, "content": "x"}`, filepath.Join(c.options.Dir, "made")))
		c.say("Mine", on(func(q rein.Question) { time.Sleep(5 * time.Hour); q.Answer(rein.Answer{Allow: true}) }))
		if contentOf(c.options.Dir, "made") != "x" {
			t.Error("the user's own turn did not wait")
		}
	})
	for name, options := range map[string]rein.Options{
		"dailyBudgetUSD": {Settings: `{"unattended": {"dailyBudgetUSD": 2.5}}`, CustomModel: &rein.CustomModel{Price: &rein.Price{Input: 1000}}},
		"dailyTurns":     {Settings: `{"unattended": {"dailyTurns": 3}}`},
	} {
		inBubble(t, "keeps to "+name+" within a turn, in a subagent and across sessions", func(t *testing.T) {
			year, month, day := time.Now().Date()
			time.Sleep(time.Until(time.Date(year, month, day+1, 12, 0, 0, 0, time.Local)))
			c := openClocked(t, options)
			c.say("/loop 1h work")
			c.answer = func(news string) []rein.Block {
				if strings.Contains(news, "is due") {
					return []rein.Block{callBlock("Agent", `{"description": "Dig", "prompt": "Dig"}`)}
				}
				return []rein.Block{callBlock("Glob", fmt.Sprintf(`{"pattern": "a%d"}`, len(c.news)))}
			}
			if ends := c.runs(5*time.Hour, 1); ends[0].Stop != rein.StopDailyLimit || len(c.news) != 1+3 {
				t.Fatalf("%+v after %d requests", ends[0], len(c.news))
			}
			mentions(t, c.Status().Paused, name)
			c = openClocked(t, resumed(t, c.Session, c.options))
			c.runs(time.Hour, 0)
			if mentions(t, c.notices(), "is paused", name); c.say("My own").Err != nil {
				t.Error("the user's own turn was held to the budget")
			}
			c.runs(6*time.Hour+10*time.Minute, 1)
			mentions(t, c.notices(), "goes on.")
		})
	}
	inBubble(t, "backs off, gives up, and goes on after a prompt", func(t *testing.T) {
		c := openClocked(t, rein.Options{})
		c.say("/loop 10s work")
		c.fault = errors.New("out of order")
		c.runs(4*time.Minute, 3)
		c.runs(24*time.Hour, 5)
		mentions(t, c.notices(), "pauses for 1m", "pauses for 1h", "failed 8 times in a row", "out of order")
		c.fault = nil
		c.say("It is mended")
		c.runs(25*time.Second, 3)
	})
	inBubble(t, "still owes a single run that failed", func(t *testing.T) {
		c := openClocked(t, rein.Options{Trust: true})
		c.calls("Set", "CronCreate", `{"cron": "* * * * *", "prompt": "tea", "recurring": false}`)
		c.say("Set")
		c.fault = errors.New("out of order")
		c.runs(90*time.Second, 1)
		c.fault = nil
		c.runs(time.Hour, 1)
	})
}
