package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
)

// A call is one use of a tool that has not ended.
type call struct {
	id    sdk.ToolCallId
	tool  string
	input json.RawMessage
	// subject is what it acts on, and path the file that it reads or changes, as the client names it.
	subject, path string
	// agent is the id of the subagent that makes it. Such a call has a card of its
	// own, as isShown says, only if it asks the user or changes a file.
	agent   string
	isShown bool
	// steps are those of the subagent that it has started, and inBackground is true while that outlives it.
	steps        []string
	inBackground bool
}

// isOwn reports whether a call belongs to the turn itself.
func isOwn(c *call) bool { return c.agent == "" && !c.inBackground }

func callID(agent, id string) sdk.ToolCallId {
	if agent != "" {
		id = agent + "/" + id
	}
	return sdk.ToolCallId(id)
}

func (f *feed) newCall(id sdk.ToolCallId, tool string, input json.RawMessage) *call {
	if !json.Valid(input) {
		input = nil
	}
	c := &call{id: id, tool: tool, input: input}
	for _, key := range []string{"command", "file_path", "notebook_path", "pattern", "url", "query", "skill", "description"} {
		c.subject = cmp.Or(c.subject, gjson.GetBytes(input, key).Str)
	}
	if kind := c.kind(); c.subject != "" && !strings.HasPrefix(c.subject, "~") && (kind == sdk.ToolKindRead || kind == sdk.ToolKindEdit) {
		f.locate(c, c.subject)
	}
	return c
}

func (f *feed) locate(c *call, path string) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.dir, path)
	}
	c.path, _ = f.folders.spell(path)
}

func (c *call) kind() sdk.ToolKind {
	switch c.tool {
	case "Read":
		return sdk.ToolKindRead
	case "Edit", "Write", "NotebookEdit":
		return sdk.ToolKindEdit
	case "Glob", "Grep":
		return sdk.ToolKindSearch
	case "Bash", "PowerShell":
		return sdk.ToolKindExecute
	case "WebFetch", "WebSearch", hostQuestion:
		return sdk.ToolKindFetch
	case "EnterPlanMode", "ExitPlanMode":
		return sdk.ToolKindSwitchMode
	case "TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet":
		return sdk.ToolKindThink
	}
	return sdk.ToolKindOther
}

func (c *call) title() string {
	const cells = 200
	switch {
	case effect.IsShellTool(c.tool) && c.subject != "":
		return plain.Line(c.subject, cells)
	case c.tool == "ExitPlanMode":
		return "Carry out this plan?"
	case c.tool == hostQuestion:
		return plain.Line("Let the command reach "+c.subject+"?", cells)
	}
	return plain.Line(strings.TrimSpace(c.tool+" "+c.subject), cells)
}

// locations point at the file, and in it at each hunk or at the first line that is read.
func (c *call) locations(hunks []hunk) (places []sdk.ToolCallLocation) {
	for _, h := range hunks {
		places = append(places, sdk.ToolCallLocation{Path: c.path, Line: new(h.line)})
	}
	if offset := gjson.GetBytes(c.input, "offset").Int(); places == nil && offset > 0 && offset < 1<<31 {
		places = []sdk.ToolCallLocation{{Path: c.path, Line: &offset}}
	}
	if c.path == "" {
		return nil
	} else if places == nil {
		return []sdk.ToolCallLocation{{Path: c.path}}
	}
	return places
}

// open gives a call its card.
func (f *feed) open(c *call, status sdk.ToolCallStatus) {
	if !c.isShown {
		c.isShown, f.last = true, ""
		f.send(sdk.SessionUpdate{ToolCall: &sdk.SessionUpdateToolCall{ToolCallId: c.id, Name: &c.tool, Title: c.title(), Kind: c.kind(),
			Status: status, RawInput: c.input, Locations: c.locations(nil)}})
	}
}

func (f *feed) update(c *call, changes ...sdk.ToolCallUpdateOpt) {
	if c.isShown {
		f.send(sdk.UpdateToolCall(c.id, changes...))
	}
}

// showCall follows the calls of the session's own agent, or of the subagent with an id.
func (f *feed) showCall(agent string, e rein.Event) {
	switch e := e.(type) {
	case rein.BlockEnded:
		if e.Block.Kind == message.KindCall {
			c := f.newCall(callID(agent, e.Block.CallID), e.Block.Tool, e.Block.Input)
			if c.agent, f.calls[c.id] = agent, c; agent == "" {
				f.open(c, sdk.ToolCallStatusPending)
			}
		}
	case rein.CallDecided:
		if c := f.calls[callID(agent, e.CallID)]; c != nil && e.Allowed {
			f.resolve(c, e.Summary, e.Input)
			f.update(c, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress), sdk.WithUpdateTitle(c.title()))
		}
	case rein.CallOutput:
		if c := f.calls[callID(agent, e.CallID)]; c != nil {
			f.update(c, sdk.WithUpdateContent([]sdk.ToolCallContent{markdown(fenced(e.Tail))}))
		}
	case rein.CallEnded:
		if c := f.calls[callID(agent, e.Result.CallID)]; c != nil {
			f.endCall(c, e)
		}
	}
}

// resolve takes the gate's view of a call, whose input a hook may have rewritten.
func (f *feed) resolve(c *call, summary string, input json.RawMessage) {
	if json.Valid(input) {
		c.input = input
	}
	c.subject = cmp.Or(summary, c.subject)
}

func (f *feed) endCall(c *call, e rein.CallEnded) {
	if c.inBackground && !e.Result.IsError {
		return // The subagent's end is the card's.
	}
	delete(f.calls, c.id)
	if details, err := json.Marshal(e.Details); e.Diff != "" && err == nil {
		// The shell may have moved since the turn began, and the tool knows where the file is.
		f.locate(c, cmp.Or(gjson.GetBytes(details, "filePath").Str, c.path))
		f.open(c, sdk.ToolCallStatusInProgress)
	}
	f.finish(c, e.Result.IsError, e.Diff, e.Result.Content)
}

// finish shows how a call has ended: by its diff, or else by its result.
func (f *feed) finish(c *call, failed bool, diff string, result []rein.Block) {
	status := sdk.ToolCallStatusCompleted
	if failed {
		status = sdk.ToolCallStatusFailed
	}
	content, hunks := c.diffContent(diff)
	if text := message.TextOf(result); content == nil && strings.TrimSpace(text) != "" {
		content = append(c.stepContent(), markdown(fenced(excerpt(text))))
	}
	changes := []sdk.ToolCallUpdateOpt{sdk.WithUpdateStatus(status), sdk.WithUpdateContent(append([]sdk.ToolCallContent{}, content...))}
	if places := c.locations(hunks); places != nil {
		changes = append(changes, sdk.WithUpdateLocations(places))
	}
	f.update(c, changes...)
}

// abandon closes the cards of calls that will get no result.
func (f *feed) abandon(isLost func(*call) bool) {
	for id, c := range f.calls {
		if isLost(c) {
			f.update(c, sdk.WithUpdateStatus(sdk.ToolCallStatusFailed))
			delete(f.calls, id)
		}
	}
}

func markdown(text string) sdk.ToolCallContent { return sdk.ToolContent(sdk.TextBlock(text)) }
