package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// head is a request without its messages.
type head struct {
	Model             string            `json:"model,omitempty"`
	Version           string            `json:"anthropic_version,omitempty"`
	Betas             []string          `json:"anthropic_beta,omitempty"`
	MaxTokens         int               `json:"max_tokens"`
	Stream            *bool             `json:"stream,omitempty"`
	Thinking          *thinking         `json:"thinking,omitempty"`
	OutputConfig      outputConfig      `json:"output_config,omitzero"`
	ContextManagement json.RawMessage   `json:"context_management,omitempty"`
	Tools             []any             `json:"tools,omitempty"`
	System            []json.RawMessage `json:"system,omitempty"`
}

type thinking struct {
	Type         string `json:"type"`
	BudgetTokens int    `json:"budget_tokens,omitempty"`
	Display      string `json:"display,omitempty"`
}

type outputConfig struct {
	Effort     string     `json:"effort,omitempty"`
	TaskBudget taskBudget `json:"task_budget,omitzero"`
}

type taskBudget struct {
	Type  string `json:"type"`
	Total int    `json:"total"`
}

type toolParam struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	// Without this, the API is silent for as long as a large input takes to write.
	EagerInputStreaming bool `json:"eager_input_streaming,omitempty"`
	DeferLoading        bool `json:"defer_loading,omitempty"`
}

// searchParam is the server's own search tool.
type searchParam struct {
	Type    string `json:"type"`
	Name    string `json:"name"`
	MaxUses int    `json:"max_uses"`
	*provider.WebSearch
}

// cacheMark ends a block that the prompt cache is to reach.
const cacheMark = `,"cache_control":{"type":"ephemeral"}}`

// Encode implements [provider.Encoder].
func (c *Client) Encode(request *provider.Request) ([]byte, error) {
	body, err := c.body(request)
	return body.Bytes(), err
}

// body builds the body of a request. It spends the four cache marks on the
// first two parts of the system prompt, on the last message, and on where the
// previous request ended, which a mark would not find behind a long reply.
func (c *Client) body(request *provider.Request) (provider.Body, error) {
	head, err := c.heads.Get(request, nil, func() ([]byte, error) { return c.encodeHead(request) })
	if err != nil {
		return nil, err
	}
	messages := make([][]byte, len(request.Messages))
	marks := 2
	for i, m := range slices.Backward(request.Messages) {
		if messages[i], err = m.Encoded("messages", encodeMessage); err != nil {
			return nil, err
		}
		if m.Role == message.User && len(m.Blocks) > 0 && marks > 0 && !c.config.NoCache {
			marks--
			messages[i] = marked(messages[i], "]}")
		}
	}
	return provider.NewBody(head, "messages", messages), nil
}

// marked returns a copy of some JSON with a cache mark in the block that ends just before closing.
func marked(encoded []byte, closing string) []byte {
	return slices.Concat(encoded[:len(encoded)-len("}")-len(closing)], []byte(cacheMark+closing))
}

func (c *Client) encodeHead(request *provider.Request) ([]byte, error) {
	h := head{Model: c.config.ID, MaxTokens: request.MaxTokens, Stream: new(!request.NoStream)}
	if platform := c.config.Platform; platform != nil {
		h.Model, h.Version = "", platform.Version
	}
	if c.invokes() {
		h.Stream, h.Betas = nil, c.betas(request)
	}
	h.Thinking, h.OutputConfig.Effort = reasoning(c.config.Info, request)
	if t := h.Thinking; request.OmitThinking && t != nil && (t.Type == "adaptive" || t.Type == "enabled") {
		t.Display = "omitted"
	}
	if request.TaskBudget > 0 {
		h.OutputConfig.TaskBudget = taskBudget{"tokens", request.TaskBudget}
	}
	for _, t := range request.Tools {
		h.Tools = append(h.Tools, toolParam{t.Name, t.Description, t.Schema, !request.NoStream && c.config.BaseURL == DefaultBaseURL, t.Loaded && c.config.DefersTools})
	}
	if request.WebSearch != nil {
		h.Tools = append(h.Tools, searchParam{"web_search_20250305", "web_search", 8, request.WebSearch})
	}
	if clearing := request.Clearing; clearing != (provider.Clearing{}) {
		h.ContextManagement = fmt.Appendf(nil, `{"edits":[{"type":"clear_tool_uses_20250919","trigger":{"type":"input_tokens","value":%d},`+
			`"keep":{"type":"tool_uses","value":10},"clear_at_least":{"type":"input_tokens","value":%d},"exclude_tools":["ToolSearch"]}]}`, clearing.Trigger, clearing.AtLeast)
	}
	for i, text := range request.System {
		block, err := message.Text(text).MarshalJSON()
		if err != nil {
			return nil, err
		}
		if !c.config.NoCache && i < 2 {
			block = marked(block, "")
		}
		h.System = append(h.System, block)
	}
	return message.Marshal(h)
}

func encodeMessage(m *message.Message) ([]byte, error) {
	blocks := make([][]byte, len(m.Blocks))
	for i, b := range m.Blocks {
		var err error
		if blocks[i], err = b.MarshalJSON(); err != nil {
			return nil, err
		}
	}
	return provider.NewBody([]byte(`{"role":"`+m.Role+`"}`), "content", blocks).Bytes(), nil
}

// reasoning returns the thinking and effort that come nearest to what the user
// wants. Each family of models refuses all but its own forms.
func reasoning(info provider.Info, request *provider.Request) (*thinking, string) {
	effort := info.NearestEffort(request.Effort)
	switch {
	case request.ThinkingOff && info.ThinkingOff != "":
		if limit := info.ThinkingOffUpTo; limit != "" && slices.Index(provider.Efforts(), effort) > slices.Index(provider.Efforts(), limit) {
			effort = limit
		}
		return &thinking{Type: info.ThinkingOff}, effort
	case info.Thinking == "adaptive" && info.HidesThinking:
		return &thinking{Type: "adaptive", Display: "summarized"}, effort
	case info.Thinking == "adaptive":
		return &thinking{Type: "adaptive"}, effort
	case info.Thinking == "budget":
		const least = 1024
		// A quarter of the output is kept for the answer.
		budget := min(max(cmp.Or(request.ThinkingBudget, budgetFor(request.Effort)), least), request.MaxTokens*3/4)
		if budget >= least {
			return &thinking{Type: "enabled", BudgetTokens: budget}, effort
		}
	}
	return nil, effort
}

func budgetFor(effort string) int {
	switch effort {
	case "low":
		return 2000
	case "", "medium":
		return 8000
	case "high":
		return 16000
	default:
		return 32000
	}
}
