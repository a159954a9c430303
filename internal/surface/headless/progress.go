package headless

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/surface/streamjson"
)

// Colours, as the parameters of an SGR sequence.
const (
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

const (
	// resultLines is how much of a result or a diff is shown.
	resultLines  = 8
	defaultWidth = 120
)

// A reporter tells a person what a session is doing. Warnings are always
// printed; the rest only if it is detailed. On a terminal, a last line says
// what is being waited for.
type reporter struct {
	out       Stream
	detailed  bool
	hidesUndo bool

	mu sync.Mutex
	// said is the model's text that has not been shown. If no call follows, it is the answer.
	said  []string
	calls map[string]rein.CallDecided
	// agents are the names of those at work, by id.
	agents map[string]string
	// remedies are the rules that would have allowed what was refused.
	remedies []string
	// activity is what the status line names, and since when.
	activity string
	since    time.Time
	drawn    bool
	timer    *time.Timer
}

// newReporter returns a reporter, which must be stopped.
func newReporter(out Stream, detailed bool) *reporter {
	return &reporter{out: out, detailed: detailed, calls: map[string]rein.CallDecided{}, agents: map[string]string{}}
}

// show reports one event.
func (p *reporter) show(e rein.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := e.(type) {
	case rein.TurnStarted:
		p.line(dim, fmt.Sprintf("%s in %s, mode %s", e.Model, e.Dir, e.Mode))
		p.waitFor("Waiting for the model")
	case rein.Notice, rein.SetAside:
		p.warn(streamjson.NoticeText(e))
	case rein.Retrying:
		p.warn(retry(e))
	case rein.BlockStarted:
		p.waitFor(map[bool]string{true: "Thinking", false: "Writing"}[e.Block.Kind == message.KindThinking])
	case rein.BlockEnded:
		if e.Block.Kind == message.KindText {
			p.said = append(p.said, strings.TrimSpace(e.Block.Text))
		}
	case rein.ReplyWithdrawn:
		p.said = nil
		p.line(dim, "The reply is withdrawn: "+e.Reason)
	case rein.CallDecided:
		p.decided(e)
	case rein.CallEnded:
		p.ended(e, "")
	case rein.AgentStarted:
		p.agents[e.ID] = e.Name
		p.sayBefore()
		p.line(dim, fmt.Sprintf("Agent %s has begun: %s", e.Name, e.Description))
	case rein.AgentEvent:
		p.agentStep(p.agents[e.ID], e.Event)
	case rein.AgentEnded:
		p.agentEnded(e)
	case rein.Shaped:
		if text := fmt.Sprintf("Context: %s %s, freeing %d tokens.", e.Shaper, e.What, e.Freed); e.Lossy {
			p.warn(text + " The transcript keeps it all.")
		} else {
			p.line(dim, text)
		}
	case rein.Compacting:
		p.waitFor("Compacting")
	case rein.Compacted:
		p.line(dim, fmt.Sprintf("Context: compacted from %d to %d tokens. /summary shows the summary.", e.Before, e.After))
	case rein.WindowLearned:
		p.line(dim, fmt.Sprintf("Context: %s has a window of %d tokens.", e.Model, e.Tokens))
	case rein.CacheMissed:
		p.line(dim, fmt.Sprintf("Cache: %d tokens were paid for again, since %s.", e.Tokens, e.Cause))
	case rein.JobEnded:
		if e.Kind != event.AgentJob { // Its end has been told.
			p.line(dim, e.Summary)
		}
	case rein.TurnEnded:
		p.said = nil
		p.waitFor("")
		p.line("", "")
	}
}

func retry(e rein.Retrying) string {
	return fmt.Sprintf("%s Retrying in %s (%d of %d).", sentence(e.Err.Error()), e.Delay.Round(100*time.Millisecond), e.Attempt, e.MaxAttempts)
}

func (p *reporter) agentStep(name string, e rein.Event) {
	switch e := e.(type) {
	case rein.Retrying:
		p.warn("Agent " + name + ": " + retry(e))
	case rein.CallDecided:
		p.decided(e)
	case rein.CallEnded:
		p.ended(e, plain.Line(name, 40)+": ")
	}
}

func (p *reporter) agentEnded(e rein.AgentEnded) {
	name := p.agents[e.ID]
	delete(p.agents, e.ID)
	facts := fmt.Sprintf("%s, $%.4f, %s", phrase.Count(e.Calls, "call"), e.CostUSD, e.Duration.Round(100*time.Millisecond))
	if e.Err != nil {
		p.warn(fmt.Sprintf("Agent %s did not finish (%s): %s", name, facts, sentence(e.Err.Error())))
	} else {
		p.line(dim, fmt.Sprintf("Agent %s has finished (%s).", name, facts))
	}
}

// sayBefore prints what the model said before its calls.
func (p *reporter) sayBefore() {
	if text := strings.Join(p.said, "\n"); text != "" && p.detailed {
		p.print("\n" + plain.Text(text))
	}
	p.said = nil
}

func (p *reporter) decided(e rein.CallDecided) {
	p.calls[e.CallID] = e
	for _, rule := range e.Remedy {
		if !slices.Contains(p.remedies, rule) {
			p.remedies = append(p.remedies, rule)
		}
	}
	if e.Allowed {
		p.waitFor("Running " + e.Tool + " " + e.Summary)
	}
}

// ended prints a call when its result is there, so that the lines of calls
// that ran together do not mix. The lead names the agent whose call it is, if any.
func (p *reporter) ended(e rein.CallEnded, lead string) {
	call, valid := p.calls[e.Result.CallID]
	delete(p.calls, e.Result.CallID)
	if len(p.calls) == 0 {
		p.waitFor("Waiting for the model")
	}
	if !p.detailed {
		if valid && !call.Allowed {
			p.warn(fmt.Sprintf("%sRefused %s %s: %s", lead, call.Tool, plain.Line(call.Summary, defaultWidth), sentence(call.Reason)))
		}
		return
	}
	if lead == "" {
		p.sayBefore()
	}
	mark := p.paint(green, "✓")
	if e.Result.IsError {
		mark = p.paint(red, "✗")
	}
	name := lead + cmp.Or(call.Tool, "Call")
	p.print(mark + " " + p.paint(bold, name) + " " + plain.Line(call.Summary, max(p.width()-len(name)-4, 10)))
	switch text := message.TextOf(e.Result.Content); {
	case valid && !call.Allowed:
		p.print(p.paint(yellow, "    Refused: "+plain.Text(sentence(call.Reason))))
	case e.Result.IsError || effect.IsShellTool(call.Tool):
		lines := strings.Split(strings.TrimSpace(text), "\n")
		if extra := len(lines) - resultLines; extra > 0 {
			lines = slices.Replace(lines, 1, extra+2, fmt.Sprintf("… %d more lines", extra+1))
		}
		for _, line := range lines {
			p.detail(dim, line)
		}
	default:
		p.diff(e.Details)
	}
}

func (p *reporter) diff(details any) {
	var change struct {
		Hunks []struct{ Lines []string } `json:"structuredPatch"`
	}
	if encoded, err := json.Marshal(details); err != nil || json.Unmarshal(encoded, &change) != nil {
		return
	}
	shown := 0
	for _, hunk := range change.Hunks {
		for _, line := range hunk.Lines {
			if !strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "-") {
				continue
			}
			if shown++; shown <= resultLines {
				p.detail(map[byte]string{'+': green, '-': red}[line[0]], line)
			}
		}
	}
	if shown > resultLines {
		p.detail(dim, fmt.Sprintf("… %d more lines", shown-resultLines))
	}
}

// clear removes the status line, so that something else can be printed.
func (p *reporter) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

// stop removes the status line for good.
func (p *reporter) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waitFor("")
}

// waitFor changes the status line. It appears only once a wait has lasted a moment.
func (p *reporter) waitFor(activity string) {
	if !p.detailed || !p.out.Colour || activity == p.activity {
		return
	}
	p.erase()
	p.activity, p.since = activity, time.Now()
	if p.timer == nil {
		p.timer = time.AfterFunc(time.Hour, p.tick)
	}
	if p.timer.Stop(); activity != "" {
		p.timer.Reset(300 * time.Millisecond)
	}
}

func (p *reporter) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.activity == "" {
		return
	}
	p.erase()
	// A line that wraps could not be erased.
	fmt.Fprint(p.out, p.paint(dim, fmt.Sprintf("%s… %ds", plain.Line(p.activity, max(p.width()-10, 1)), int(time.Since(p.since).Seconds()))))
	p.drawn = true
	p.timer.Reset(time.Second)
}

func (p *reporter) erase() {
	if p.drawn {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.drawn = false
	}
}

func (p *reporter) print(text string) {
	p.erase()
	fmt.Fprintln(p.out, text)
}

func (p *reporter) warn(text string) { p.print(p.paint(yellow, "rein: "+plain.Text(text))) }

func (p *reporter) line(colour, text string) {
	if p.detailed {
		p.print(p.paint(colour, plain.Text(text)))
	}
}

func (p *reporter) detail(colour, text string) {
	text = plain.Text(strings.ReplaceAll(fmt.Sprintf("%.*s", p.width(), text), "\t", "    "))
	p.print("    " + p.paint(colour, plain.Cut(text, max(p.width()-5, 10))))
}

func (p *reporter) paint(colour, text string) string {
	if !p.out.Colour || colour == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func (p *reporter) width() int { return cmp.Or(p.out.Width, defaultWidth) }

func sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }
