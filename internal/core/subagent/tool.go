package subagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool"
)

// The names of the tools that start an agent, and that go on with one.
const (
	ToolName = "Agent"
	sendName = "SendMessage"
)

// The list of kinds takes at most listingBytes of a request. Descriptions are
// cut to fit, but not below minDescription characters.
const (
	listingBytes   = 10_000
	minDescription = 60
)

// A Task is what a caller asks of an agent. All but the prompt may be empty.
type Task struct {
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
	Type        string `json:"subagent_type"`
	// Name is another way to address the agent than its id.
	Name       string `json:"name"`
	Team       string `json:"team_name"`
	Model      string `json:"model"`
	Effort     string `json:"effort"`
	Mode       string `json:"mode"`
	Dir        string `json:"cwd"`
	Isolation  string `json:"isolation"`
	Background bool   `json:"run_in_background"`
	// CallID is the call that asks, if any does.
	CallID string `json:"-"`
}

// A Starter returns once the agent has ended or gone to the background. With an error, nothing has started.
type Starter func(context.Context, *Definition, Task) (Report, error)

// Tool returns the Agent tool. It offers some kinds of agent, and takes any that find knows.
func Tool(offered []*Definition, find func(name string) *Definition, start Starter) tool.Tool {
	return tool.Tool{
		Name:    ToolName,
		Aliases: []string{"Task"},
		Description: "Hand a self-contained job, such as a wide search, to an agent with its own context. It knows only your prompt, " +
			"and you get only its final report. Calls in one reply run side by side. Types:\n" + listing(offered),
		Schema: `{"type": "object", "required": ["prompt"], "properties": {
			"description": {"type": "string", "description": "3-5 words"},
			"prompt": {"type": "string"},
			"subagent_type": {"type": "string"},
			"run_in_background": {"type": "boolean", "description": "You are told when it ends"},
			"name": {"type": "string", "description": "For SendMessage"},
			"team_name": {"type": "string"},
			"model": {"type": "string"},
			"effort": {"type": "string"},
			"mode": {"type": "string", "description": "A stricter permission mode"},
			"isolation": {"type": "string", "enum": ["worktree", "remote"], "description": "Work in a copy"},
			"cwd": {"type": "string"}}}`,
		Prepare: tool.Typed(func(task Task) (tool.Call, error) {
			definition := find(cmp.Or(task.Type, General))
			if definition == nil {
				return tool.Call{}, fmt.Errorf("there is no agent of the type %.80q. The types are: %.2000s", task.Type, strings.Join(names(offered), ", "))
			}
			if err := task.check(); err != nil {
				return tool.Call{}, err
			}
			run := func(ctx context.Context, callID string) tool.Result {
				task.CallID = callID
				report, err := start(ctx, definition, task)
				if err != nil {
					return tool.Failf("The agent was not started: %v.", err)
				}
				return report.Result()
			}
			return tool.Call{Summary: definition.Name + ": " + task.Title(), Effect: effect.Effect{Kind: effect.Session}, Concurrent: true, Delegates: true, Run: run}, nil
		}),
	}
}

// Title returns the task in a few words, on one line.
func (t Task) Title() string {
	return plain.Line(cmp.Or(strings.TrimSpace(t.Description), t.Prompt), 80)
}

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,63}$`) })

func (t Task) check() error {
	switch {
	case strings.TrimSpace(t.Prompt) == "":
		return errors.New("the prompt is empty: say what the agent is to do")
	case t.Name != "" && !validName().MatchString(t.Name):
		return errors.New("a name has up to 64 letters, digits, dots, dashes and underscores")
	case t.Effort != "" && !slices.Contains(provider.Efforts(), t.Effort):
		return fmt.Errorf("the effort must be one of %s", strings.Join(provider.Efforts(), ", "))
	case t.Mode != "":
		_, err := permission.ParseMode(t.Mode)
		return err
	}
	return nil
}

func names(definitions []*Definition) (list []string) {
	for _, d := range definitions {
		list = append(list, d.Name)
	}
	return list
}

// listing has a line for each kind or, if there are too many for that, only names.
func listing(offered []*Definition) string {
	share := listingBytes / max(len(offered), 1)
	if share < minDescription {
		all := strings.Join(names(offered), ", ")
		return plain.Cut(all, listingBytes)
	}
	var lines []string
	for _, d := range offered {
		lines = append(lines, "- "+d.Name+": "+plain.Line(d.Description, max(share-len(d.Name), minDescription)))
	}
	return strings.Join(lines, "\n")
}

// A Message is more for an agent to do or to know.
type Message struct {
	To     string `json:"to"`
	Text   string `json:"message"`
	CallID string `json:"-"`
}

// A Delivery says what became of a [Message].
type Delivery struct {
	Success bool   `json:"success"`
	Message string `json:"message"`
	// ResumedID is set if an agent that had ended is at work again.
	ResumedID string `json:"resumedAgentId,omitempty"`
}

// SendTool returns the SendMessage tool.
func SendTool(send func(context.Context, Message) (Delivery, error)) tool.Tool {
	return tool.Tool{
		Name:     sendName,
		Deferred: true,
		Description: "Send more to an agent that you started, or to a member of your team. One that is at work reads it before its next step. " +
			"One that has ended goes on in the background with all that it knew, and you are told when it ends.",
		Schema: `{"type": "object", "required": ["to", "message"], "properties": {
			"to": {"type": "string", "description": "Its id or name, or * for your whole team"},
			"message": {"type": "string"},
			"summary": {"type": "string", "description": "Unused"},
			"notify_when_idle": {"type": "boolean", "description": "Unused"}}}`,
		Prepare: tool.Typed(func(m Message) (tool.Call, error) {
			if strings.TrimSpace(m.To) == "" || strings.TrimSpace(m.Text) == "" {
				return tool.Call{}, errors.New("give both an agent and a message")
			}
			run := func(ctx context.Context, callID string) tool.Result {
				m.CallID = callID
				delivery, err := send(ctx, m)
				if err != nil {
					return tool.Failf("The message was not sent: %v.", err)
				}
				return delivery.result()
			}
			return tool.Call{Summary: plain.Line(m.To+": "+m.Text, 200), Effect: effect.Effect{Kind: effect.Session}, Run: run}, nil
		}),
	}
}
