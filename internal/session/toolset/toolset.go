// Package toolset chooses among the built-in tools, and makes a pool of them with those of MCP servers.
package toolset

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/output"
)

// A Set is rein's own part of a session's pool. It is settled when the session opens.
type Set struct {
	// Tools are those that the options select and the session has a use for.
	Tools []tool.Tool
	// Policy is the one at that time. A later deny refuses calls, but leaves the prefix alone.
	Policy *permission.Policy
	// CanSearch is true if ToolSearch may be offered, and Lean if the tools were chosen for a small window.
	CanSearch, Lean bool
	// output holds the tool for the answer, if the caller wants one.
	output []tool.Tool
}

// New settles the tools.
func New(tools []tool.Tool, policy *permission.Policy, env environ.Env) Set {
	return Set{Tools: tools, Policy: policy,
		CanSearch: env.Get("ENABLE_TOOL_SEARCH") != "false" && slices.ContainsFunc(tools, isSearch) && !policy.DeniesTool(tool.SearchName)}
}

// AddOutput adds the tool for an answer that fits a schema, and returns its name if it is offered.
func (s *Set) AddOutput(schema json.RawMessage, notice func(string)) (name string, _ error) {
	if schema == nil {
		return "", nil
	}
	answer, notices, err := output.New(schema)
	if err != nil {
		return "", fmt.Errorf("--json-schema cannot be used: %w", err)
	}
	if s.Policy.DeniesTool(answer.Name) {
		notice("A rule denies " + answer.Name + ", so the answer will be in words, and not in the shape of --json-schema.")
		return "", nil
	}
	for _, text := range notices {
		notice(text)
	}
	s.output = []tool.Tool{answer}
	return answer.Name, nil
}

// Pool is the one place where the pool is made: the built-in tools of
// this mode, less those that are denied outright, and then the MCP servers'. Of
// two with one name the first is kept, so no server can replace a built-in tool.
func (s *Set) Pool(foreign []tool.Tool, hasServers bool, wrap func(tool.Tool) tool.Tool) *tool.Pool {
	own := slices.DeleteFunc(slices.Clone(s.Tools), func(t tool.Tool) bool { return isSearch(t) || s.Policy.DeniesTool(t.Name) })
	for _, tools := range [][]tool.Tool{own, foreign} {
		for i := range tools {
			tools[i] = wrap(tools[i])
			tools[i].Deferred = tools[i].Deferred && s.CanSearch
		}
	}
	// With servers, a tool may be deferred at any time.
	if s.CanSearch && (hasServers || slices.ContainsFunc(own, func(t tool.Tool) bool { return t.Deferred })) {
		own = append(own, tool.Search(own, foreign...))
	}
	return tool.NewPool(slices.Concat(own, s.output, foreign)...)
}

func isSearch(t tool.Tool) bool { return t.Name == tool.SearchName }

// Select keeps the named tools, and tells the model even about those that
// are usually deferred. The name "default" stands for the usual set.
func Select(all []tool.Tool, names []string, notice func(string)) []tool.Tool {
	var selected []tool.Tool
	for _, t := range all {
		if slices.ContainsFunc(names, t.IsNamed) {
			t.Deferred, t.Unlisted = false, false
		} else if !slices.Contains(names, "default") {
			continue
		}
		selected = append(selected, t)
	}
	for _, name := range names {
		isServers := strings.HasPrefix(name, "mcp__") // Their tools are offered whether named or not.
		// A list for every system names both shells, of which one is enough.
		isOtherShell := effect.IsShellTool(name) && slices.ContainsFunc(selected, func(t tool.Tool) bool { return effect.IsShellTool(t.Name) })
		if name != "default" && name != output.Name && !isServers && !isOtherShell && !slices.ContainsFunc(all, func(t tool.Tool) bool { return t.IsNamed(name) }) {
			notice(fmt.Sprintf("--tools: there is no tool named %.80q.", name))
		}
	}
	return selected
}

// Hash stands for all that a request says of the tools.
func Hash(pool *tool.Pool) string {
	hash := sha256.New()
	for _, spec := range pool.Specs() {
		fmt.Fprintf(hash, "%s\x00%s\x00%s\x00", spec.Name, spec.Description, spec.Schema)
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}
