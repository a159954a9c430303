package permission

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/effect"
)

// resolve gets an answer to the policy's question. The user is asked at once
// while the classifier and the hooks work, and the first to decide wins. Without
// a user, the hooks get only what the classifier leaves open. So they do for an
// agent in the background, and then the user gets only what both leave.
func (g *Gate) resolve(ctx context.Context, policy *Policy, call Call, question Decision, emit func(event.Event)) Decision {
	question.Remedy = policy.fullRemedy(call, question)
	var verdicts <-chan Decision
	if g.mayClassify(policy, question) {
		verdicts = g.auto.start(ctx, g.Classifier, call, question.Reason)
	}
	race, decided := context.WithCancel(ctx)
	defer decided()
	var answers <-chan event.Answer
	noUser, toProgram := g.whyNoUser(policy), g.approves(policy, call)
	toUser := noUser == "" && !toProgram
	if asksLast, _ := g.reach(); toUser && !asksLast {
		answers = g.ask(race, call, question, emit)
	}
	var rulings <-chan Ruling
	if answers != nil || verdicts == nil {
		rulings = g.consult(race, policy, call, question)
	}
	for verdicts != nil || rulings != nil || toUser {
		if verdicts == nil && rulings == nil && answers == nil {
			answers = g.ask(race, call, question, emit)
		}
		select {
		case ruling := <-rulings:
			d := g.heed(ctx, call, ruling, emit)
			if d.Behavior != Ask {
				return d
			}
			rulings, question.Reason = nil, cmp.Or(d.Reason, question.Reason)
		case verdict := <-verdicts:
			if g.Policy().Mode != Auto {
				verdict = Decision{Behavior: Ask, Reason: "auto mode has ended meanwhile"}
			}
			g.auto.count(verdict.Behavior, emit)
			if verdict.Behavior != Ask {
				verdict.Remedy = question.Remedy
				return verdict
			}
			verdicts, question.Reason = nil, fmt.Sprintf("%s; %s", question.Reason, verdict.Reason)
			if answers == nil {
				rulings = g.consult(race, policy, call, question)
			}
		case answer := <-answers:
			return g.apply(ctx, call, question, answer, emit)
		case <-ctx.Done():
			return Decision{Behavior: Deny, Layer: layerUser, Reason: "the turn was interrupted before anyone answered"}
		}
	}
	if toProgram {
		return g.askProgram(ctx, call, question, emit)
	}
	question.Behavior, question.Reason = Deny, question.Reason+", and "+noUser
	return question
}

// whyNoUser returns why the user cannot be asked, or "".
func (g *Gate) whyNoUser(policy *Policy) string {
	if _, bubbles := g.reach(); g.HasUser && !bubbles {
		return cmp.Or(policy.refusesQuestions(), "an agent in the background cannot ask the user")
	} else if g.HasUser {
		return policy.refusesQuestions()
	}
	return cmp.Or(policy.refusesQuestions(), "nobody is here to approve it")
}

// ask puts a question that stays open until ctx ends, and returns the channel of its answer.
func (g *Gate) ask(ctx context.Context, call Call, d Decision, emit func(event.Event)) <-chan event.Answer {
	q := event.Question{CallID: call.ID, Tool: call.Tool, Input: call.Input, Summary: call.Summary, Reason: d.Reason, Rules: d.Remedy, Choices: call.Choices}
	if h := g.heritage; h != nil {
		q.Agent, q.AgentID = h.Name, h.ID
	}
	if call.Diff != nil {
		q.Diff = call.Diff(ctx)
	}
	if call.Effect.Kind == effect.ExitPlan && g.ReadPlan != nil {
		q.Plan = g.ReadPlan()
	}
	q, answers := event.Pose(ctx, q)
	emit(q)
	return answers
}

func (g *Gate) leavePlan(chosen string) error {
	g.mu.Lock()
	name := cmp.Or(chosen, string(g.beforePlan))
	g.mu.Unlock()
	mode, err := ParseMode(name)
	if err != nil {
		return err
	}
	return g.SetMode(mode)
}

// AskHost asks the user whether a sandboxed command may reach a host that no
// list names. No mode answers for the user, since the sandbox is apart from them.
func (g *Gate) AskHost(ctx context.Context, host string, emit func(event.Event)) Decision {
	input, _ := json.Marshal(map[string]string{"host": host}) // Cannot fail.
	call := Call{Tool: "SandboxNetworkAccess", Input: input, Summary: host}
	policy := g.Policy()
	d := Decision{Behavior: Deny, Layer: "sandbox", Reason: host + " is not among the sandbox's allowed domains"}
	if !policy.NoGrants {
		d.Remedy = []string{"WebFetch(domain:" + host + ")"}
	}
	if g.approves(policy, call) {
		d = g.askProgram(ctx, call, d, emit)
	} else if g.whyNoUser(policy) == "" {
		open, decided := context.WithCancel(ctx)
		select {
		case answer := <-g.ask(open, call, d, emit):
			d = g.apply(ctx, call, d, answer, emit)
		case <-ctx.Done():
		}
		decided()
	}
	emit(d.Event(call))
	return d
}
