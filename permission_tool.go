package rein

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/rein/rein/internal/safety/permission"
)

// askTool puts a question to [Options.PermissionTool]. Anything but a clear allow refuses.
func (s *Session) askTool(ctx context.Context, q Question) Answer {
	request := map[string]any{"tool_name": q.Tool, "input": q.Input, "tool_use_id": q.CallID}
	if q.Plan != "" {
		request["input"] = map[string]string{"plan": q.Plan}
	}
	input, _ := json.Marshal(request) // The call's input was JSON.
	text, err := s.servers.hub.CallNamed(ctx, s.options.PermissionTool, input)
	var answer Answer
	if err == nil {
		answer, err = permission.ReadAnswer([]byte(text))
	}
	if err == nil {
		return answer
	}
	if ctx.Err() == nil {
		s.notice(fmt.Sprintf("%s is refused, since --permission-prompt-tool failed: %v.", q.Tool, err))
	}
	return Answer{Verbatim: true, Reason: fmt.Sprintf("Permission to use %s could not be obtained: %v.", q.Tool, err)}
}
