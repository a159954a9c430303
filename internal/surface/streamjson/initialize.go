package streamjson

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/clip"
)

// cacheMark is what the SDKs put between the parts of a system prompt that are cached apart.
const cacheMark = "__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__"

// An initialize is the part of that request which shapes the session.
type initialize struct {
	Hooks         map[string][]hookMatcher   `json:"hooks"`
	HostServers   []string                   `json:"sdkMcpServers"`
	ServerConfigs map[string]serverConfig    `json:"sdkMcpServerConfigs"`
	Servers       map[string]json.RawMessage `json:"mcpServers"`
	SystemPrompt  *[]string                  `json:"systemPrompt"`
	AppendPrompt  string                     `json:"appendSystemPrompt"`
	Agents        map[string]json.RawMessage `json:"agents"`
	Schema        *json.RawMessage           `json:"jsonSchema"`
	SharedPrompt  bool                       `json:"excludeDynamicSections"`
	Title         string                     `json:"title"`
	Skills        []string                   `json:"skills"`
	Plugins       []struct {
		Path      string `json:"path"`
		NoServers bool   `json:"skipMcpDiscovery"`
	} `json:"plugins"`
}

type hookMatcher struct {
	Matcher   string   `json:"matcher"`
	IDs       []string `json:"hookCallbackIds"`
	Seconds   float64  `json:"timeout"`
	OnFailure string   `json:"onFailure"`
}

type serverConfig struct {
	Millis float64         `json:"timeout"`
	Tools  json.RawMessage `json:"tools"`
}

// shapes reports whether it changes anything.
func (in *initialize) shapes() bool {
	return len(in.Hooks)+len(in.HostServers)+len(in.Servers)+len(in.Agents)+len(in.Plugins)+len(in.AppendPrompt)+len(in.Title) > 0 ||
		in.SystemPrompt != nil || in.Schema != nil || in.Skills != nil || in.SharedPrompt
}

// addTo lays an initialize over the options. What the host defines wins over a flag, and lists join.
func (in *initialize) addTo(o *rein.Options, c *Conversation) error {
	if in.SystemPrompt != nil {
		parts := slices.DeleteFunc(slices.Clone(*in.SystemPrompt), func(part string) bool { return part == cacheMark })
		o.SystemPrompt = new(strings.Join(parts, "\n\n"))
	}
	if in.AppendPrompt != "" {
		o.AppendSystemPrompt = strings.TrimSpace(o.AppendSystemPrompt + "\n\n" + in.AppendPrompt)
	}
	if len(in.Agents) > 0 {
		o.Agents = jsonText(in.Agents)
	}
	if in.Schema != nil {
		o.OutputSchema = *in.Schema
	}
	o.SharedPrompt = o.SharedPrompt || in.SharedPrompt
	if in.Title != "" && o.Resume == "" && !o.Continue {
		o.Name = clipped(in.Title)
	}
	if in.Skills != nil {
		o.Skills = in.Skills
	}
	for _, plugin := range in.Plugins {
		if plugin.NoServers {
			return fmt.Errorf("rein cannot load the plugin %s without its MCP servers: leave out skipMcpDiscovery, or pass --strict-mcp-config", plugin.Path)
		} else if !slices.Contains(o.PluginDirs, plugin.Path) {
			o.PluginDirs = append(slices.Clip(o.PluginDirs), plugin.Path)
		}
	}
	o.Hooks = slices.Concat(o.Hooks, c.callbacks(in.Hooks))
	in.addServers(o)
	return nil
}

func (in *initialize) addServers(o *rein.Options) {
	entries := object{}
	for name, entry := range in.Servers {
		entries[name] = entry
	}
	for _, name := range in.HostServers {
		config := in.ServerConfigs[name]
		entry := object{"type": "sdk"}
		if entries[name] = entry; config.Millis >= 1000 { // The protocol ignores a shorter one.
			entry["timeout"] = config.Millis
		}
		if config.Tools != nil {
			entry["tools"] = config.Tools
		}
	}
	if len(entries) > 0 {
		o.MCPConfig = append(slices.Clip(o.MCPConfig), jsonText(object{"mcpServers": entries}))
	}
}

func (c *Conversation) callbacks(byEvent map[string][]hookMatcher) (hooks []rein.Hook) {
	for _, event := range slices.Sorted(maps.Keys(byEvent)) {
		for _, m := range byEvent[event] {
			const day = 24 * 60 * 60
			hook := rein.Hook{Event: event, Matcher: m.Matcher, Timeout: time.Duration(min(m.Seconds, day) * float64(time.Second)),
				Required: m.OnFailure != "" && m.OnFailure != "continue"}
			for _, id := range m.IDs {
				hook.Run = c.callback(id, event, hook.Required)
				hooks = append(hooks, hook)
			}
		}
	}
	return hooks
}

// callback returns a hook that the host runs. One that throws there is only reported,
// as the SDKs promise; a guard that gives no answer at all blocks.
func (c *Conversation) callback(id, event string, isRequired bool) func(context.Context, json.RawMessage) (json.RawMessage, error) {
	return func(ctx context.Context, input json.RawMessage) (json.RawMessage, error) {
		request, callID := object{"subtype": "hook_callback", "callback_id": id, "input": input}, gjson.GetBytes(input, "tool_use_id").Str
		if callID != "" {
			request["tool_use_id"] = callID
		}
		output, err := c.ask(ctx, request, callID)()
		_, threw := errors.AsType[hostError](err)
		switch {
		case threw && !isRequired:
			return json.RawMessage(jsonText(object{"systemMessage": fmt.Sprintf("The %s hook %s is passed over, since %v", event, id, err)})), nil
		case errors.Is(err, errHostGone) && event == "SessionEnd", err == nil && string(output) == "null":
			return nil, nil // To close the input is how a host ends the session.
		}
		return output, err
	}
}

// jsonText is for values that are made of JSON's own types.
func jsonText(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

// clipped shortens a title to what a session's name may be.
func clipped(title string) string {
	const maxBytes = 200
	return clip.Head(title, maxBytes)
}
