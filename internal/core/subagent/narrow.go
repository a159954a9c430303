package subagent

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool"
)

// Mirror returns tools that look to the model exactly like the original ones, so
// that its cache holds, and that work like their namesakes among own.
func Mirror(original, own []tool.Tool) []tool.Tool {
	tools := slices.Clone(original)
	for i := range tools {
		tools[i].Prepare = func(json.RawMessage) (tool.Call, error) {
			return tool.Call{}, errors.New("a fork cannot use this tool: do without it, and say so in your report")
		}
		if j := slices.IndexFunc(own, func(t tool.Tool) bool { return t.Name == tools[i].Name }); j >= 0 {
			tools[i].Prepare = own[j].Prepare
		}
	}
	return tools
}

// ReadOnly returns the tool without the calls that may change something outside the session.
func ReadOnly(t tool.Tool) tool.Tool {
	prepare := t.Prepare
	t.Prepare = func(input json.RawMessage) (tool.Call, error) {
		call, err := prepare(input)
		if err == nil && !call.Concurrent && call.Effect.Kind != effect.Session {
			err = errors.New("you may only read, and this is not known to change nothing. Use Read, Grep, Glob, or plain commands such as ls and git log")
		}
		return call, err
	}
	return t
}

// Confined returns a file tool that refuses every path outside a folder.
func Confined(t tool.Tool, dir string) tool.Tool {
	prepare := t.Prepare
	t.Description = "Only for the folder of your memory. " + t.Description
	t.Prepare = func(input json.RawMessage) (tool.Call, error) {
		call, err := prepare(input)
		if _, inside := fspath.Below(dir, permission.RealDisk{}.Resolve(call.Effect.Path)); err == nil && !inside {
			err = fmt.Errorf("you have this tool only for your memory, in %s", dir)
		}
		return call, err
	}
	return t
}
