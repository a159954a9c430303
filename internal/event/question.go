package event

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
)

// A Question asks the user whether a call may run or, if it has Choices, what
// the model wants to know. The call waits until [CallDecided] closes the
// question, which a classifier may do first. If the turn is interrupted there is
// no decision, and the call's [CallEnded] closes it.
type Question struct {
	is
	// CallID is empty if a sandboxed command wants to reach the host in Summary.
	CallID  string
	Tool    string
	Input   json.RawMessage
	Summary string
	// Agent and AgentID name the subagent that asks, and are otherwise empty. The
	// events of its call come inside an [AgentEvent].
	Agent, AgentID string
	// Reason says why the user is asked.
	Reason string
	// Rules would allow calls like this one. An answer can keep them.
	Rules []string
	// Diff is what Edit, Write or NotebookEdit would do to the file as it is now,
	// in the form of [CallEnded.Diff]. If the call would fail, it compares the
	// texts in the input instead, and its line numbers are not the file's.
	Diff string
	// Plan is the plan to approve, if the call would leave plan mode.
	Plan string
	// Choices are the one to four questions of AskUserQuestion. If Tool is
	// "Elicitation" or "McpServerApproval", they are those of, or about, the MCP
	// server in Summary. No CallDecided follows those, and CallID may be empty.
	Choices []Choice
	// Answer may be called from any goroutine, and never blocks. Only the first
	// answer counts.
	Answer func(Answer)
	// Done is closed once the question is no longer open: it was answered, a hook or
	// the classifier has decided, or whatever asked it has ended.
	Done <-chan struct{}
}

// Pose returns a question that is open until ctx ends, and the channel of its answer.
func Pose(ctx context.Context, q Question) (Question, <-chan Answer) {
	answers := make(chan Answer, 1)
	q.Done, q.Answer = ctx.Done(), func(a Answer) {
		a.Chosen, a.Input, a.Updates = maps.Clone(a.Chosen), bytes.Clone(a.Input), slices.Clone(a.Updates)
		select {
		case answers <- a:
		default:
		}
	}
	return q, answers
}

// A Choice is something that the model asks the user to decide.
type Choice struct {
	// Question differs from the others of its call, and Header is a word or two for it.
	Question, Header string
	// Multiple is true if several options may be chosen.
	Multiple bool
	// Options are two to four, or for a server's form any number. The user may also
	// answer in their own words, and must if there are none.
	Options []Option
}

// An Option is one answer to a [Choice]. Preview, if set, shows what it would look like.
type Option struct{ Label, Description, Preview string }

// An Answer is the user's word on a [Question]. The zero value refuses.
type Answer struct {
	Allow bool
	// Reason tells the model why it was refused. With Verbatim, the model is told nothing else.
	Reason   string
	Verbatim bool
	// Unanswered says of a refusal that it is nobody's, since the user is away.
	Unanswered bool
	// Input, unless nil, is what is allowed in the place of the call's own. It is
	// validated, and refused if a rule or the mode denies it, but not asked about.
	Input json.RawMessage
	// Updates are carried out unless an allowed call is refused after all. One that fails gives a [Notice].
	Updates []PermissionUpdate
	// EndTurn ends the turn, as an interruption, once the call has its result. No later call starts.
	EndTurn bool
	// Keep says for how long the question's rules are to hold.
	Keep Keep
	// Mode is the permission mode in which to carry out an approved plan. Empty
	// means the one from before plan mode.
	Mode string
	// Chosen goes with Allow. It maps each [Choice.Question] to the chosen labels,
	// joined by ", ", or to the user's own words. One that is left out is unanswered.
	Chosen map[string]string
}

// Keep is the life of an approval.
type Keep int

const (
	// Once approves only the call that was asked about.
	Once Keep = iota
	// ForSession keeps the rules until the session closes.
	ForSession
	// ForGood also saves them in the project's local settings.
	ForGood
)
