package permission

import (
	"context"
	"fmt"

	"github.com/rein/rein/internal/event"
)

// approves reports whether the question about a call goes to the program's function, and not to the user.
func (g *Gate) approves(policy *Policy, call Call) bool {
	return g.Approve != nil && call.Choices == nil && policy.refusesQuestions() == ""
}

// askProgram puts a question to that function. It refuses if the function panics or outstays ctx.
func (g *Gate) askProgram(ctx context.Context, call Call, question Decision, emit func(event.Event)) Decision {
	open, decided := context.WithCancel(ctx)
	defer decided()
	panics := make(chan any, 1)
	answers := g.ask(open, call, question, func(e event.Event) {
		q, _ := e.(event.Question)
		answer := q.Answer
		q.Answer = func(event.Answer) {} // Only what it returns counts.
		if h := g.heritage; h != nil {
			q.Agent, q.AgentID = h.Name, h.ID
		}
		go func() {
			defer func() {
				if p := recover(); p != nil {
					panics <- p
				}
			}()
			answer(g.Approve(open, q))
		}()
	})
	select {
	case answer := <-answers:
		return g.apply(ctx, call, question, answer, emit)
	case p := <-panics:
		emit(event.Notice{Text: fmt.Sprintf("Options.Approve panicked, so %s is refused: %v", call.Tool, p)})
		return Decision{Behavior: Deny, Layer: layerUser, Reason: "the program failed while deciding it"}
	case <-ctx.Done():
		return Decision{Behavior: Deny, Layer: layerUser, Reason: "the turn was interrupted before anyone answered"}
	}
}
