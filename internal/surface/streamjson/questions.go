package streamjson

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/permission"
)

const exitPlan = "ExitPlanMode"

// pose puts a question to the host as can_use_tool.
func (c *Conversation) pose(q rein.Question) {
	request := object{"subtype": "can_use_tool", "tool_name": q.Tool, "display_name": q.Tool, "input": q.Input,
		"tool_use_id": cmp.Or(q.CallID, uuid.NewString()), "description": q.Summary, "decision_reason": q.Reason}
	if suggestions := event.Suggest(q.Rules); suggestions != nil {
		suggestions[0].Destination = "session" // A file of the project's counts only if the folder is trusted.
		request["permission_suggestions"] = suggestions
	}
	if q.AgentID != "" {
		request["agent_id"] = q.AgentID
	}
	if q.Diff != "" {
		request["diff"] = q.Diff
	}
	if q.Tool == exitPlan || q.Choices != nil {
		request["requires_user_interaction"] = true
	}
	if q.Tool == exitPlan {
		input := object{}
		_ = json.Unmarshal(q.Input, &input) // It is an object.
		input["plan"], request["input"] = q.Plan, input
	}
	c.put(&ask{request: request, question: &q, done: q.Done, answer: func(body json.RawMessage, err error) {
		answer := rein.Answer{}
		if err == nil {
			answer, err = answerTo(q, body)
		}
		if err != nil {
			answer = rein.Answer{Verbatim: true, Reason: fmt.Sprintf("Permission to use %s could not be obtained: %v.", q.Tool, err)}
		}
		q.Answer(answer)
	}})
}

func answerTo(q rein.Question, body json.RawMessage) (rein.Answer, error) {
	answer, err := permission.ReadAnswer(body)
	if plan := gjson.GetBytes(answer.Input, "plan"); q.Tool == exitPlan && plan.Exists() && strings.TrimSpace(plan.Str) != q.Plan {
		// It is not the plan in the file that they have approved.
		return rein.Answer{Verbatim: true, Reason: "The user has rewritten the plan. Put their version in the plan file, and call ExitPlanMode again:\n\n" + plan.Str}, nil
	}
	return answer, err
}

// cancelTurn interrupts the turn, and withdraws its requests at once. An agent
// in the background goes on, and so do its questions.
func (c *Conversation) cancelTurn() {
	if c.inTurn() {
		c.work.cancel(errInterrupted)
	}
	c.withdraw(func(a *ask) bool { return a.isMoot() || a.question != nil && c.endsWithTurn(a.question.AgentID) })
}

// endsWithTurn is true of the session itself, whose id is empty, and of the agents that its turn waits for.
func (c *Conversation) endsWithTurn(agentID string) bool {
	if agentID == "" {
		return true
	}
	_, isJob := c.job(agentID)
	a := c.wire.agents[agentID]
	return a != nil && !a.Background && !isJob && c.endsWithTurn(a.ParentID)
}
