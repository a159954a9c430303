package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/scripted"
)

const (
	module  = "github.com/rein/rein"
	modelID = "claude-sonnet-4-5"
	task    = "Do the task."
)

// A kind says how to give an agent the task, and how the model asks it for a command.
type kind struct {
	// source is the package that builds it. A peer has none.
	source string
	args   []string
	env    []string
	// config is written to configPath in the home, with the model's address in place of $URL.
	configPath, config string
	shell              func(command string) scripted.Part
}

func bash(command string) scripted.Part { return scripted.Call("Bash", "command", command) }

func describedBash(command string) scripted.Part {
	return scripted.Call("bash", "command", command, "description", "step")
}

var claudeArgs = []string{"-p", task, "--model", modelID, "--allowedTools", "Bash"}

// The configurations point each peer at the model, and turn off its updates and telemetry.
var kinds = map[string]kind{
	"rein":   {source: module + "/cmd/rein", args: claudeArgs, shell: bash},
	"floor":  {source: module + "/bench/floor", args: []string{task}, shell: bash},
	"claude": {args: claudeArgs, shell: bash},
	"codex": {
		args:       []string{"exec", "--sandbox", "danger-full-access", task},
		configPath: ".codex/config.toml",
		config: `model = "gpt-5"
			model_provider = "bench"
			check_for_update_on_startup = false
			analytics = {enabled = false}
			features = {plugins = false, apps = false}
			model_providers.bench = {name = "bench", base_url = "$URL/v1", env_key = "OPENAI_API_KEY", wire_api = "responses"}`,
		shell: func(command string) scripted.Part {
			return scripted.Call("exec_command", "cmd", command, "login", false)
		},
	},
	"opencode": {
		args:       []string{"run", "--model", "anthropic/" + modelID, task},
		env:        []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1"},
		configPath: ".config/opencode/opencode.json",
		config:     `{"autoupdate": false, "provider": {"anthropic": {"options": {"baseURL": "$URL/v1"}}}}`,
		shell:      describedBash,
	},
	"pi": {
		args:       []string{"--offline", "--provider", "anthropic", "--model", modelID, "-p", task},
		configPath: ".pi/agent/models.json",
		config:     `{"providers": {"anthropic": {"baseUrl": "$URL"}}}`,
		shell:      func(command string) scripted.Part { return scripted.Call("bash", "command", command) },
	},
	"crush": {
		args:       []string{"run", "--quiet", task},
		configPath: ".config/crush/crush.json",
		config: `{
			"options": {"disable_provider_auto_update": true, "disable_metrics": true},
			"providers": {"bench": {"type": "anthropic", "base_url": "$URL", "api_key": "test-key",
				"models": [{"id": "` + modelID + `", "name": "bench", "context_window": 1000000, "default_max_tokens": 8000}]}},
			"models": {
				"large": {"provider": "bench", "model": "` + modelID + `"},
				"small": {"provider": "bench", "model": "` + modelID + `"}}}`,
		shell: describedBash,
	},
}

// An agent is a program to measure.
type agent struct {
	// name is the kind, with a number for the second of a kind and those after it.
	name, kind, binary string
}

func (a agent) isPeer() bool { return kinds[a.kind].source == "" }

// findAgents reads arguments of the form KIND[=BINARY]. What it builds goes into dir.
func findAgents(ctx context.Context, args []string, dir string) ([]agent, error) {
	var agents []agent
	seen := map[string]int{}
	for _, arg := range args {
		name, binary, _ := strings.Cut(arg, "=")
		k, ok := kinds[name]
		if !ok {
			return nil, fmt.Errorf("there is no kind %q. Use one of: %s", name, strings.Join(slices.Sorted(maps.Keys(kinds)), " "))
		}
		if binary == "" && k.source != "" {
			binary = filepath.Join(dir, name)
			if err := build(ctx, k.source, binary); err != nil {
				return nil, err
			}
		}
		binary, err := exec.LookPath(cmp.Or(binary, name))
		if err == nil {
			binary, err = filepath.Abs(binary)
		}
		if err != nil {
			return nil, fmt.Errorf("%w. Give the program's path as %s=BINARY", err, name)
		}
		a := agent{name: name, kind: name, binary: binary}
		if seen[name]++; seen[name] > 1 {
			a.name = fmt.Sprint(name, " ", seen[name])
		}
		agents = append(agents, a)
	}
	return agents, nil
}

// build makes a static binary without symbols, as a release is.
func build(ctx context.Context, source, binary string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", binary, source)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s cannot be built, which needs Go and rein's checkout as the current folder: %w\n%s", source, err, out)
	}
	return nil
}
