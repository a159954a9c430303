//go:build linux

package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

type object = map[string]any

const (
	// These two stand among the typed commands for calls of the API.
	rewindCommand, reopenCommand = "rewind", "reopen"
	// endlessJob describes the jobs that the user stops.
	endlessJob = "endless"
	// turnLimit is far more than any turn needs, on however busy a machine.
	turnLimit = 3 * time.Minute
)

// A user keeps one conversation going, and plays its model too.
type user struct {
	t       *testing.T
	name    string
	options rein.Options
	model   *scripted.Model
	seen    *tally
	// mcpDeaths belongs to the goroutine that plays.
	mcpDeaths int
	// acting counts what the user is about to do in the middle of a turn.
	acting sync.WaitGroup

	mu     sync.Mutex
	random *rand.Rand
	moves  []move
	typed  []string
	// session is the open one, unless isClosed, and cancel interrupts its turn.
	session  *rein.Session
	isClosed bool
	cancel   context.CancelFunc
	// isLeaving makes the user stop reading the turn's events.
	isLeaving bool
}

func newUser(t *testing.T, root, modelName string, random *rand.Rand, seen *tally) *user {
	model, err := scripted.Start()
	must(t, err)
	t.Cleanup(model.Close)
	u := &user{t: t, name: strings.ReplaceAll(modelName, "/", "-"), model: model, random: random, seen: seen, cancel: func() {}}
	model.Forget()
	model.AnswerRest(u.answer)
	u.options = rein.Options{Dir: newProject(t, filepath.Join(root, u.name)), Model: modelName, MaxWindow: 14_000, Trust: true,
		AllowedTools: []string{"Bash", "Write", "mcp__soak"},
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(root, "home"), "TMPDIR=" + filepath.Join(root, "tmp"), "GORACE=atexit_sleep_ms=0",
			"ANTHROPIC_BASE_URL=" + model.URL, "ANTHROPIC_API_KEY=test-key", "OPENAI_BASE_URL=" + model.URL + "/v1", "OPENAI_API_KEY=test-key",
			"CLAUDE_STREAM_IDLE_TIMEOUT_MS=500", "REIN_BACKGROUND_WAIT_MS=100"}}
	return u
}

// guard is a hook that does what the call's input tells it to.
const guard = `read -r input; case $input in
*hook-dies*) echo dying >&2; kill -9 $$;;
*hook-hangs*) sleep 600;;
*hook-leaves*) echo leaving >&2; sleep 600 >/dev/null 2>&1 & ;;
esac`

func newProject(t *testing.T, dir string) string {
	self, err := os.Executable()
	must(t, err)
	on := func(matcher string, hook object) []object {
		hook["type"] = "command"
		return []object{{"matcher": matcher, "hooks": []object{hook}}}
	}
	encode := func(o object) string {
		text, err := json.Marshal(o)
		must(t, err)
		return string(text)
	}
	var notes strings.Builder
	for i := range 30 {
		fmt.Fprintln(&notes, "This is line", i)
	}
	must(t, os.MkdirAll(filepath.Join(dir, ".claude"), 0o755))
	for name, text := range map[string]string{
		"notes.txt": notes.String(), "a.toy": "0", "CLAUDE.md": "Keep going.",
		".mcp.json": encode(object{"mcpServers": object{"soak": object{"command": self, "args": []string{mcpServerArg}, "timeout": 500}}}),
		".lsp.json": encode(object{"toy": object{"command": self, "args": []string{languageServerArg}, "extensionToLanguage": object{".toy": "toy"},
			"maxRestarts": 1_000_000, "startupTimeout": 500}}),
		".claude/settings.json": encode(object{"enableAllProjectMcpServers": true, "hooks": object{
			"PreToolUse":   on("Glob", object{"command": guard, "timeout": 0.3}),
			"PostToolUse":  on("TodoWrite", object{"command": "sleep 0.05", "async": true}),
			"SessionStart": on("", object{"command": "echo started"}),
			"SessionEnd":   on("", object{"command": "kill -9 $$"}),
		}}),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

// answer plays the next move. A request for a summary takes one only if that is a fault of the model.
func (u *user) answer(request *scripted.Request) reply {
	u.mu.Lock()
	defer u.mu.Unlock()
	wantsSummary := strings.Contains(request.Messages[len(request.Messages)-1].Content.Text(), "<summary></summary>")
	isNext := func(m move) bool { return m.name == u.moves[0].name }
	switch {
	case wantsSummary && (len(u.moves) == 0 || !slices.ContainsFunc(modelFaults(), isNext)):
		return reply{scripted.Say("<summary>Much was done.</summary>")}
	case len(u.moves) == 0:
		return reply{scripted.Say("That is all.")}
	}
	next := u.moves[0]
	u.moves = u.moves[1:]
	u.seen.step()
	return next.reply(u)
}

// moment returns a short time, and is called with the lock held.
func (u *user) moment() time.Duration {
	return time.Duration(u.random.Int64N(int64(20 * time.Millisecond)))
}

// after has the user act once some time has passed.
func (u *user) after(wait time.Duration, act func(*user)) {
	u.acting.Go(func() {
		time.Sleep(wait)
		act(u)
	})
}

// open starts the session, or resumes it.
func (u *user) open() {
	session, err := rein.Open(u.t.Context(), u.options)
	if err != nil {
		panic(fmt.Sprintf("%s cannot be opened: %v", u.name, err))
	}
	if u.options.Resume != "" {
		u.seen.note("resumed")
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.session, u.isClosed, u.options.Resume = session, false, session.ID()
}

func (u *user) close() {
	u.mu.Lock()
	session := u.session
	u.isClosed = true
	u.mu.Unlock()
	if err := session.Close(); err != nil {
		u.t.Errorf("%s: %v", u.name, err)
	}
}

func (u *user) interrupt() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.cancel()
}

func (u *user) leave() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.isLeaving = true
}

// next returns what the user does next, or "" once the moves are played.
func (u *user) next() string {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case u.isClosed:
		return reopenCommand
	case len(u.typed) > 0:
		command := u.typed[0]
		u.typed = u.typed[1:]
		return command
	case len(u.moves) > 0:
		return "Go on."
	}
	return ""
}

func (u *user) movesLeft() int {
	u.mu.Lock()
	defer u.mu.Unlock()
	return len(u.moves)
}

func (u *user) play(moves []move) {
	u.mu.Lock()
	u.moves = moves
	u.mu.Unlock()
	idle := 0 // Turns in a row that have asked the model nothing.
	for command := u.next(); command != "" && !u.t.Failed(); command = u.next() {
		watchdog := time.AfterFunc(turnLimit, func() {
			debug.SetTraceback("all")
			panic(fmt.Sprintf("%s is stuck at %q", u.name, command))
		})
		left := u.movesLeft()
		u.do(command)
		watchdog.Stop()
		if idle++; u.movesLeft() < left {
			idle = 0
		} else if idle == 50 {
			u.t.Errorf("%s takes no more prompts: %v", u.name, u.send("Why?").Err)
		}
		u.checkRequests()
	}
}

func (u *user) checkRequests() {
	for _, fault := range u.model.Faults() {
		u.t.Errorf("%s: the API would refuse a request: %s", u.name, fault)
	}
}

func (u *user) do(command string) {
	switch command {
	case reopenCommand:
		u.close()
		u.open()
	case rewindCommand:
		if _, err := u.session.Rewind(u.t.Context(), rein.RewindRequest{}); err == nil {
			u.seen.note("rewound")
		}
	default:
		u.send(command)
		for _, job := range u.session.Status().Jobs {
			if job.Description == endlessJob {
				_ = u.session.StopJob(job.ID) // It may have gone with its agent.
			}
		}
	}
}

// send runs a turn, and returns its last event unless the user has left it.
func (u *user) send(prompt string) (ended rein.TurnEnded) {
	ctx, cancel := context.WithCancel(u.t.Context())
	defer cancel()
	u.mu.Lock()
	u.cancel, u.isLeaving = cancel, false
	u.mu.Unlock()
	var previous rein.Event
	for e := range u.session.Send(ctx, prompt) {
		u.observe(ctx, describe(e))
		previous = e
		u.mu.Lock()
		isLeaving := u.isLeaving
		u.mu.Unlock()
		if isLeaving {
			u.seen.note("left the loop")
			return ended
		}
	}
	ended, ok := previous.(rein.TurnEnded)
	if !ok {
		u.t.Errorf("%s: a turn's last event is %#v", u.name, previous)
	}
	return ended
}

func (u *user) observe(ctx context.Context, happened string) {
	if happened == "" {
		return
	}
	u.seen.note(happened)
	if strings.HasPrefix(happened, "notice") && (strings.Contains(happened, "transcript") || strings.Contains(happened, "panic")) {
		u.t.Errorf("%s: %s", u.name, happened)
	}
	// rein waits longer before each reconnection, until the user asks for one.
	if strings.Contains(happened, mcpDeath) {
		if u.mcpDeaths++; u.mcpDeaths%2 == 0 {
			_ = u.session.ConnectMCP(ctx, "soak") // An interrupt may end the wait.
		}
	}
}

// describe puts an event into the words that the moves' signs are looked for in.
func describe(e rein.Event) string {
	switch e := e.(type) {
	case rein.AgentEvent:
		return describe(e.Event)
	case rein.BlockEnded:
		return fmt.Sprint("block ", e.Block.Kind, " ", e.Block.Tool)
	case rein.CallEnded:
		return "result " + rein.TextOf(e.Result.Content)
	case rein.ReplyWithdrawn:
		return "withdrawn " + e.Reason
	case rein.Retrying:
		if text := e.Err.Error(); strings.Contains(text, "is malformed") || strings.Contains(text, "is not JSON") {
			return "retry " + e.Class + " malformed"
		}
		return fmt.Sprint("retry ", e.Class, " ", e.Err)
	case rein.ReplyEnded:
		if e.StopReason == "max_tokens" {
			return "kept a reply at the output limit"
		}
	case rein.WindowLearned:
		return "window learned"
	case rein.SetAside:
		return fmt.Sprint("set aside ", e.Kind)
	case rein.Compacted:
		return "compacted " + e.Trigger()
	case rein.HookEnded:
		return fmt.Sprint("hook ", e.Outcome, " ", e.Stderr)
	case rein.JobEnded:
		return fmt.Sprint("job ", e.Kind, " ", e.Status)
	case rein.AgentEnded:
		return "agent " + e.Status
	case rein.Notice:
		return "notice " + e.Text
	case rein.TurnEnded:
		if e.Stop == rein.StopCompleted && e.Text == "" {
			return "turn completed without words"
		}
		return fmt.Sprint("turn ", e.Stop, " ", e.Text, " ", e.Err)
	}
	return ""
}

// finish shows that the conversation can still be resumed, and closes it for good.
func (u *user) finish() {
	u.acting.Wait() // The last move may have left an interrupt on its way.
	u.do(reopenCommand)
	if ended := u.send("Are you there?"); ended.Text != "That is all." {
		u.t.Errorf("%s: the resumed session ended with %+v", u.name, ended)
	}
	u.close()
	log, err := os.ReadFile(u.options.Dir + ".log")
	must(u.t, err)
	if lines := slices.Sorted(strings.Lines(string(log))); len(slices.Compact(slices.Clone(lines))) != len(lines) {
		u.t.Errorf("%s: a command ran twice", u.name)
	}
	u.checkRequests()
}
