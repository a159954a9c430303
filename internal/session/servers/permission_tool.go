package servers

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/permission"
)

// AskTool puts a question to the PermissionTool. Anything but a clear allow refuses.
func (s *Set) AskTool(ctx context.Context, q event.Question) event.Answer {
	request := map[string]any{"tool_name": q.Tool, "input": q.Input, "tool_use_id": q.CallID}
	if q.Plan != "" {
		request["input"] = map[string]string{"plan": q.Plan}
	}
	input, _ := json.Marshal(request) // The call's input was JSON.
	text, err := s.Hub.CallNamed(ctx, s.host.PermissionTool, input)
	var answer event.Answer
	if err == nil {
		answer, err = permission.ReadAnswer([]byte(text))
	}
	if err == nil {
		return answer
	}
	if ctx.Err() == nil {
		s.host.Out.Notice(fmt.Sprintf("%s is refused, since --permission-prompt-tool failed: %v.", q.Tool, err))
	}
	return event.Answer{Verbatim: true, Reason: fmt.Sprintf("Permission to use %s could not be obtained: %v.", q.Tool, err)}
}
