//go:build linux

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/scripted"
)

type reply = scripted.Reply

// A move answers one request, whether a session, a subagent or a compaction made it.
type move struct {
	name string
	// share is the number of times in a thousand steps.
	share int
	// sign is part of what [describe] says once the move has had its effect.
	sign string
	// reply is called with the user's lock held.
	reply func(u *user) reply
}

func allMoves() []move {
	return slices.Concat(work(), modelFaults(), toolFaults(), userMoves(), closings())
}

// plan returns at least so many moves, with each kind among them, and no closing in the middle part.
func plan(random *rand.Rand, steps int) (start, middle, end []move) {
	deal := func(kinds []move) (moves []move) {
		for _, m := range kinds {
			moves = append(moves, slices.Repeat([]move{m}, max(1, m.share*steps/1000))...)
		}
		return moves
	}
	shuffled := func(parts ...[]move) []move {
		moves := slices.Concat(parts...)
		random.Shuffle(len(moves), func(i, j int) { moves[i], moves[j] = moves[j], moves[i] })
		return moves
	}
	moves, closes := deal(slices.Concat(work(), modelFaults(), toolFaults(), userMoves())), shuffled(deal(closings()))
	for len(moves)+len(closes) < steps {
		moves = append(moves, work()[0])
	}
	moves = shuffled(moves)
	from, to := len(moves)/5, len(moves)*4/5
	return shuffled(moves[:from], closes[:len(closes)/2]), moves[from:to], shuffled(moves[to:], closes[len(closes)/2:])
}

// calling makes the same call, under a new id each time.
func calling(tool string, input ...any) func(*user) reply {
	return func(*user) reply { return reply{scripted.Call(tool, input...)} }
}

func replying(parts ...scripted.Part) func(*user) reply {
	return func(*user) reply { return parts }
}

// logged is a command that leaves a line of its own in the log, where a second run would show.
func logged(u *user) scripted.Part {
	return scripted.Call("Bash", "command", fmt.Sprintf("echo %d >> ../%s.log; echo logged", u.random.Uint64(), u.name))
}

func thinking(*user) reply {
	return reply{scripted.Think("Hm."), scripted.Call("Read", "file_path", "notes.txt")}
}

func batch(u *user) reply {
	return reply{scripted.Say("All at once."), scripted.Call("Read", "file_path", "notes.txt"), scripted.Call("Grep", "pattern", "line 7"), logged(u),
		scripted.Call("mcp__soak__echo")}
}

func delegating(inBackground bool) func(*user) reply {
	return calling("Agent", "description", "Help", "prompt", "Do a part.", "run_in_background", inBackground)
}

// work is what goes well. The first fills the steps that are left over.
func work() []move {
	return []move{
		{"a read", 0, "line 7", calling("Read", "file_path", "notes.txt")},
		{"an answer", 130, "turn completed", replying(scripted.Say("Done."))},
		{"a long-winded step", 60, "compacted auto", func(*user) reply {
			return reply{scripted.Say(strings.Repeat("More words. ", 600)), scripted.Call("Read", "file_path", "notes.txt", "limit", 1)}
		}},
		{"thinking", 30, "block thinking", thinking},
		{"a command", 50, "result logged", func(u *user) reply { return reply{logged(u)} }},
		{"several calls", 20, "result echoed", batch},
		{"a write", 30, "New diagnostics", func(u *user) reply {
			return reply{scripted.Call("Read", "file_path", "a.toy"), scripted.Call("Write", "file_path", "a.toy", "content", fmt.Sprint(u.random.Uint64()))}
		}},
		{"a task list", 10, "Task list updated", calling("TodoWrite", "todos", []object{{"content": "Go on", "status": "pending", "activeForm": "Going on"}})},
		{"a deferred tool", 5, "block tool_use ToolSearch", calling("ToolSearch", "query", "notebook")},
		{"a subagent", 15, "agent completed", delegating(false)},
		{"a subagent in the background", 8, "job local_agent", delegating(true)},
		{"a job", 8, "job local_bash completed", calling("Bash", "command", "echo brief", "run_in_background", true)},
	}
}

func failing(status int, text string) func(*user) reply {
	return replying(scripted.Fail(status, text, "retry-after-ms", "1"))
}

// modelFaults gives small shares to those that rein answers with a wait.
func modelFaults() []move {
	half := scripted.Say("Half a thou")
	return []move{
		{"a rate limit", 15, "retry rate_limit", failing(429, "Slow down")},
		{"a server's error", 15, "retry server_error", failing(500, "Oops")},
		{"an overload", 15, "retry overloaded", failing(529, "Overloaded")},
		{"a refused key", 5, "Bad key", failing(401, "Bad key")},
		{"a refusal that names the window", 3, "window learned", func(u *user) reply {
			return failing(400, fmt.Sprintf("prompt is too long: 14001 tokens > %d maximum", 12_000+u.random.IntN(2000)))(u)
		}},
		{"a refusal that names no size", 3, "refused without a size", func(u *user) reply {
			u.seen.note("refused without a size") // rein's answer to it is that of any full window.
			return failing(400, "prompt is too long")(u)
		}},
		{"a refused signature", 3, "set aside thinking", func(u *user) reply {
			u.moves = slices.Insert(u.moves, 0, move{reply: failing(400, "Invalid `signature` in `thinking` block")})
			return thinking(u)
		}},
		{"an error inside a stream", 1, "withdrawn Midway", replying(half, scripted.Fail(529, "Midway"))},
		{"a dropped stream", 1, "unexpected EOF", replying(half, scripted.Drop())},
		{"a stream that drops after a call", 1, "made this call broke off", func(u *user) reply {
			return reply{logged(u), scripted.Call("Bash", "command", "touch a; sleep 0.1"), logged(u), logged(u), half, scripted.Pause(u.moment()), scripted.Drop()}
		}},
		{"a stream that ends early", 1, "ended before it was complete", replying(half, scripted.Garble(""))},
		{"a malformed stream", 1, "broken_stream malformed", replying(half, scripted.Garble("event: content_block_delta\ndata: {\"type\": \xff\n\ndata: [DONE]\n\n"))},
		{"a stalled stream", 1, "sent nothing for", replying(half, scripted.Do(func(ctx context.Context) { <-ctx.Done() }))},
		{"a reply that is cut off", 8, "output limit", replying(half, scripted.Stop("max_tokens"))},
		{"an empty reply", 5, "turn completed without words", replying()},
		{"a call that is not JSON", 8, "nothing ran", func(*user) reply { return reply{scripted.RawCall("Read", `{"file_path": "no`)} }},
		{"a call to no tool", 8, "no tool named", calling("Teleport")},
	}
}

func toolFaults() []move {
	bash := func(command string, more ...any) func(*user) reply {
		return calling("Bash", append([]any{"command", command}, more...)...)
	}
	asking := func(query string) func(*user) reply {
		return calling("LSP", "operation", "workspaceSymbol", "filePath", "a.toy", "query", query)
	}
	return []move{
		{"a command that times out", 4, "Command timed out", bash("sleep 600 | cat", "timeout", 30)},
		{"a command that will not stop", 1, "deaf to TERM", bash("trap '' TERM; echo deaf to TERM; sleep 600", "timeout", 200)},
		{"a command that leaves a child", 3, "Still running", bash("sleep 0.5 & echo left")},
		{"a command that leaves a daemon", 1, "daemon left", bash("(setsid sleep 600 >/dev/null 2>&1 &); echo daemon left")},
		{"a command that floods", 3, "too long to show", bash("yes | head -c 3000000")},
		{"a job that fails", 4, "job local_bash failed", bash("kill -9 $$", "run_in_background", true)},
		{"a job that is stopped", 4, "job local_bash stopped", bash("sleep 600 & sleep 600", "run_in_background", true, "description", endlessJob)},
		{"a hook that dies", 8, "hook broken dying", calling("Glob", "pattern", "hook-dies")},
		{"a hook that hangs", 1, "within 300ms", calling("Glob", "pattern", "hook-hangs")},
		{"a hook that leaves a child", 1, "hook success leaving", calling("Glob", "pattern", "hook-leaves")},
		{"an MCP server that dies", 3, mcpDeath, calling("mcp__soak__die")},
		{"an MCP call that hangs", 1, "timed out after 500ms", calling("mcp__soak__hang")},
		{"a language server that dies", 3, "status 7", asking("die")},
		{"a language server that hangs as it starts", 1, "did not start in 500ms", func(u *user) reply { return append(asking("wedge")(u), asking("")(u)...) }},
		{"a language server that does not answer", 2, "toy gave no result: context canceled", func(u *user) reply {
			u.after(100*time.Millisecond, (*user).interrupt)
			return asking("hang")(u)
		}},
	}
}

// amid has the user act at some moment of a reply, of its calls, or of the steps that follow.
func amid(act func(*user)) func(*user) reply {
	return func(u *user) reply {
		u.after(u.moment(), act)
		parts := append(batch(u), delegating(false)(u)...)
		return slices.Insert(parts[:len(parts)-u.random.IntN(2)], u.random.IntN(len(parts)), scripted.Pause(u.moment()))
	}
}

// typing ends the turn, and has the user type some commands.
func typing(commands ...string) func(*user) reply {
	return func(u *user) reply {
		u.typed = append(u.typed, commands...)
		return reply{scripted.Say("Over to you.")}
	}
}

func userMoves() []move {
	return []move{
		{"an interrupt", 15, "turn aborted", amid((*user).interrupt)},
		{"a caller that stops reading", 5, "left the loop", amid((*user).leave)},
		{"a compaction by hand", 5, "compacted manual", typing("/compact")},
		{"a compaction that is undone", 2, "compaction is undone", typing("/compact", "/summary undo")},
		{"a rewind", 2, "rewound", typing(rewindCommand)},
	}
}

func closings() []move {
	return []move{
		{"a close between turns", 3, "resumed", typing(reopenCommand)},
		{"a close during a turn", 3, "session was closed", amid((*user).close)},
	}
}
