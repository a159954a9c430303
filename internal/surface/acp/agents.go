package acp

import (
	"cmp"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
)

// showAgent lists a subagent's steps on the card of the call that has started it.
func (f *feed) showAgent(e rein.Event) {
	switch e := e.(type) {
	case rein.AgentStarted:
		c := f.calls[callID(e.ParentID, e.CallID)]
		if c == nil {
			c = &call{id: freshID(), tool: "Agent", subject: cmp.Or(e.Description, e.Name), inBackground: true}
			f.calls[c.id] = c
		}
		c.inBackground, f.agents[e.ID] = c.inBackground || e.Background, c
		f.open(c, sdk.ToolCallStatusInProgress)
	case rein.AgentEvent:
		f.showCall(e.ID, e.Event)
		if decided, ok := e.Event.(rein.CallDecided); ok && f.agents[e.ID] != nil {
			f.addStep(f.agents[e.ID], decided)
		}
	case rein.AgentEnded:
		c := f.agents[e.ID]
		delete(f.agents, e.ID)
		f.abandon(func(step *call) bool { return step.agent == e.ID && !step.inBackground })
		if c != nil && c.inBackground {
			delete(f.calls, c.id)
			if e.Err != nil {
				e.Text = e.Err.Error()
			}
			f.finish(c, e.Err != nil, "", []rein.Block{message.Text(e.Text)})
		}
	}
}

func (f *feed) addStep(c *call, e rein.CallDecided) {
	step := e.Tool + " " + e.Summary
	if !e.Allowed {
		step = "Refused: " + step
	}
	c.steps = append(c.steps, plain.Line(step, 120))
	f.update(c, sdk.WithUpdateContent(c.stepContent()))
}

func (c *call) stepContent() []sdk.ToolCallContent {
	const shown = 30
	if c.steps == nil {
		return nil
	}
	earlier := max(len(c.steps)-shown, 0)
	text := strings.Join(c.steps[earlier:], "\n")
	if earlier > 0 {
		text = fmt.Sprintf("[%d earlier steps]\n%s", earlier, text)
	}
	return []sdk.ToolCallContent{markdown(fenced(text))}
}
