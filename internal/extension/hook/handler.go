package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/safety/permission"
)

// maxHandlers bounds those of one event in one definition, since they all run at once.
const maxHandlers = 200

// A spec is a handler as it is written. Real ones carry further keys.
type spec struct {
	Type          string  `json:"type"`
	If            string  `json:"if"`
	Seconds       float64 `json:"-"`
	StatusMessage string  `json:"statusMessage"`
	Once          bool    `json:"once"`
	OnFailure     string  `json:"onFailure"`

	Command string `json:"command"`
	// Args, even if it is empty, means that no shell is used.
	Args        []string `json:"args"`
	Shell       string   `json:"shell"`
	Async       bool     `json:"async"`
	AsyncRewake bool     `json:"asyncRewake"`

	URL            string            `json:"url"`
	Headers        map[string]string `json:"headers"`
	AllowedEnvVars []string          `json:"allowedEnvVars"`

	Server string         `json:"server"`
	Tool   string         `json:"tool"`
	Input  map[string]any `json:"input"`

	Prompt          string `json:"prompt"`
	Model           string `json:"model"`
	ContinueOnBlock bool   `json:"continueOnBlock"`
}

// A handler is one hook.
type handler struct {
	spec
	origin           extension.Origin
	event, selection string
	matcher          matcher
	// condition is the rule in If, or nil.
	condition *permission.Rule
	callback  func(context.Context, json.RawMessage) (json.RawMessage, error)
	// skillDir is the folder of the skill that brought it, or "".
	skillDir string
	// key is the same for two handlers of which only one is to run.
	key string
	// fault is why it cannot run, as far as its definition shows.
	fault error

	spent atomic.Bool
	runs  atomic.Int64
	// failure is why the latest run broke, or nil.
	failure atomic.Pointer[error]
}

// parse reads an object of events. What is malformed becomes a handler with a
// fault, so that it is listed, and blocks if it was meant to.
func parse(d extension.Definition) (handlers []*handler) {
	events := gjson.ParseBytes(d.JSON)
	if !json.Valid(d.JSON) || !events.IsObject() {
		return []*handler{{origin: d.Origin, fault: errors.New(`hooks must be an object of events, as in {"Stop": [...]}`)}}
	}
	for name, groups := range events.ForEach {
		handlers = append(handlers, parseEvent(d.Origin, name.Str, groups)...)
	}
	return handlers
}

func parseEvent(origin extension.Origin, event string, groups gjson.Result) (handlers []*handler) {
	malformed := func(format string, args ...any) *handler {
		return &handler{origin: origin, event: event, fault: fmt.Errorf(format, args...)}
	}
	const shape = `{"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}`
	if traitsOf(event) == 0 {
		return []*handler{malformed("there is no event of that name; mind the capitals, as in PreToolUse")}
	}
	if !groups.IsArray() && groups.Type != gjson.Null {
		return []*handler{malformed("the event must have a list of groups, each like %s", shape)}
	}
	for i, group := range groups.Array() {
		selection, list := group.Get("matcher"), group.Get("hooks")
		if !list.IsArray() || selection.Type != gjson.String && selection.Type != gjson.Null {
			handlers = append(handlers, malformed("group %d must be like %s", i+1, shape))
			continue
		}
		if extension.Repeats(group, "matcher") || extension.Repeats(group, "hooks") {
			handlers = append(handlers, malformed(`group %d has "matcher" or "hooks" twice: give each a group of its own`, i+1))
		}
		m, matcherErr := newMatcher(event, selection.Str)
		if err := m.checkTools(); err != nil && traitsOf(event).has(ofCall) {
			handlers = append(handlers, malformed("the matcher of group %d %w", i+1, err))
		}
		for _, item := range list.Array() {
			if len(handlers) >= maxHandlers {
				return append(handlers, malformed("only its first %d hooks are used", maxHandlers))
			}
			h := &handler{origin: origin, event: event, selection: selection.Str, matcher: m}
			h.fault = cmp.Or(matcherErr, h.read(item))
			handlers = append(handlers, h)
		}
	}
	return handlers
}

func (h *handler) read(item gjson.Result) error {
	if !item.IsObject() {
		return errors.New(`it must be an object, as in {"type": "command", "command": "..."}`)
	}
	err := json.Unmarshal([]byte(item.Raw), &h.spec)
	for _, word := range []*string{&h.Type, &h.OnFailure, &h.Shell} {
		*word = strings.ToLower(strings.TrimSpace(*word))
	}
	same := h.spec
	same.StatusMessage = ""
	key, _ := json.Marshal(same) // It came from JSON.
	h.key = string(key)
	if h.If != "" {
		rule, err := permission.ParseRule(h.If, permission.Ask, permission.Source{Name: h.origin.Path})
		if err != nil {
			return fmt.Errorf(`its "if" must be one permission rule: %w`, errors.Unwrap(err))
		}
		h.condition = &rule
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("its %q cannot be a JSON %s", mistyped.Field, mistyped.Value)
	}
	return cmp.Or(err, h.readTimeout(item.Get("timeout")), h.checkType(), h.checkOptions())
}

// readTimeout also takes a number in quotes, which should not put a guard out of action.
func (h *handler) readTimeout(value gjson.Result) error {
	if value.Type == gjson.Null {
		return nil
	}
	var n float64
	if json.Unmarshal([]byte(value.String()), &n) != nil || n < 0 {
		return errors.New(`its "timeout" must be a number of seconds above zero`)
	}
	h.Seconds = n
	return nil
}

func (h *handler) checkType() error {
	t := traitsOf(h.event)
	needs := func(field, value string) error {
		if strings.TrimSpace(value) == "" {
			return fmt.Errorf("the type %s needs a %q", h.Type, field)
		}
		return nil
	}
	switch {
	case h.Type == "command":
		return needs("command", h.Command)
	case h.Type == "mcp_tool":
		return cmp.Or(needs("server", h.Server), needs("tool", h.Tool))
	case h.Type == "http" && t.has(early), h.asksModel() && !t.has(judged):
		return fmt.Errorf("the event does not take the type %s: use command", h.Type)
	case h.Type == "http":
		return needs("url", h.URL)
	case h.asksModel():
		return needs("prompt", h.Prompt)
	}
	return errors.New(`its "type" must be command, http, mcp_tool, prompt or agent`)
}

func (h *handler) asksModel() bool { return h.Type == "prompt" || h.Type == "agent" }

func (h *handler) checkOptions() error {
	switch {
	case h.OnFailure != "" && h.OnFailure != "continue" && h.OnFailure != "block":
		return errors.New(`its "onFailure" must be continue or block`)
	case h.Shell != "" && h.Shell != "bash" && h.Shell != "powershell":
		return errors.New(`its "shell" must be bash or powershell`)
	case h.If != "" && !traitsOf(h.event).has(ofCall):
		return errors.New(`"if" works only on the events of a tool call: remove it`)
	case h.Args == nil && strings.Contains(h.Command, "${user_config."):
		return errors.New(`a shell would run the value of ${user_config.KEY}: use "args", or $CLAUDE_PLUGIN_OPTION_KEY`)
	}
	return nil
}

// String says what the handler does. No variable is expanded, so it holds no secret of a plugin's.
func (h *handler) String() string {
	switch h.Type {
	case "http":
		address, _, _ := strings.Cut(h.URL, "?")
		return address
	case "mcp_tool":
		return h.Server + " " + h.Tool
	case "prompt", "agent":
		return h.Prompt
	}
	return strings.Join(append([]string{h.Command}, h.Args...), " ")
}

// problem words why the handler did not do its work.
func (h *handler) problem(cause error) extension.Problem {
	subject := "a hook"
	if h.event != "" {
		subject = fmt.Sprintf("a %.80s hook", h.event)
	}
	if what := h.String(); what != "" {
		subject += fmt.Sprintf(" [%.120s]", what)
	}
	switch {
	case h.failsClosed():
		subject += " is broken, and so it blocks"
	case traitsOf(h.event).has(guard):
		subject += " is broken, and so it guards nothing"
	default:
		subject += " is broken"
	}
	return extension.Problem{Path: h.origin.Path, Err: fmt.Errorf("%s: %w", subject, cause)}
}

func (h *handler) isAsync() bool {
	return h.Type == "command" && (h.Async || h.AsyncRewake) && h.event != "SessionEnd" // Nothing comes after that.
}

func (h *handler) failsClosed() bool {
	t := traitsOf(h.event)
	return (h.OnFailure == "block" || t.has(mustPass)) && !h.isAsync() && t.has(guard|blocks) && !t.has(neverFailsClosed)
}

func (h *handler) timeout() time.Duration {
	switch {
	case h.Seconds > 0:
		return seconds(h.Seconds)
	case h.Type == "agent":
		return agentTimeout
	case h.Type == "prompt", h.event == "UserPromptSubmit" && !h.isAsync():
		return briefTimeout
	}
	return defaultTimeout
}

func seconds(n float64) time.Duration {
	return time.Duration(min(n, maxTimeout.Seconds()) * float64(time.Second))
}
