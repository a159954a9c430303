// Package classifier is the judge of auto mode: a separate model call that
// reads the user's words, the instruction files and the tool calls, and answers
// allow, deny or ask. It never sees a tool's result, so text that misleads the
// agent does not reach it. Every failure is an ask.
package classifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
)

const (
	defaultTimeout = 45 * time.Second
	// maxAnswer is in bytes, for servers that ignore the limit on tokens.
	maxAnswer = 64 << 10
	// maxReason is in characters.
	maxReason = 300
)

// Config is what a classifier knows besides the session's events.
type Config struct {
	Model *provider.Model
	// Follow, unless nil, is asked for the model before each call is judged.
	Follow func() *provider.Model
	// Book is told of every request, even a failed one. It may be nil, and must
	// be safe for concurrent use.
	Book func(*provider.Model, message.Usage)
	// Root is the folder in which the session started, and Folders are the
	// other working folders.
	Root    string
	Folders []string
	// Instructions is the text of the instruction files.
	Instructions string
	// Environment, Allow and SoftDeny are the autoMode settings. An empty list
	// means the built-in one, and so does the item "$defaults".
	Environment, Allow, SoftDeny []string
	// Timeout covers both stages. Zero means 45 seconds.
	Timeout time.Duration
}

// A Classifier judges the calls of one session. It is safe for concurrent use.
type Classifier struct {
	config  Config
	history history
}

// New does no work until the first call is judged.
func New(config Config) *Classifier {
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	return &Classifier{config: config}
}

// Observe takes note of the user's own messages and of tool calls, and ignores
// every other event. What it keeps is bounded.
func (c *Classifier) Observe(e event.Event) { c.history.observe(e) }

// Classify judges a call, given the policy's reason for asking about it. The
// reason that it returns is a clause on one line.
func (c *Classifier) Classify(ctx context.Context, call permission.Call, concern string) (permission.Behavior, string) {
	v := c.judge(ctx, call, concern)
	return v.behavior, v.reason
}

// judge turns every failure into an ask.
func (c *Classifier) judge(ctx context.Context, call permission.Call, concern string) verdict {
	limited, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	v, err := c.runStages(limited, call, concern)
	switch {
	case err == nil:
		return v
	case ctx.Err() != nil:
		err = errors.New("it was interrupted")
	case limited.Err() != nil:
		err = fmt.Errorf("it timed out after %s", c.config.Timeout)
	}
	return verdict{behavior: permission.Ask, failed: true, reason: clause("the classifier gave no verdict: " + err.Error())}
}

func (c *Classifier) runStages(ctx context.Context, call permission.Call, concern string) (verdict, error) {
	model := c.config.Model
	if c.config.Follow != nil {
		model = c.config.Follow()
	}
	if model == nil {
		return verdict{}, errors.New("it has no model")
	}
	brief, err := c.brief(model, call, concern)
	if err != nil {
		return verdict{}, err
	}
	answer, err := c.send(ctx, model, brief.request(filterStage(model.Info)))
	switch {
	case err == nil && clears(answer):
		return verdict{behavior: permission.Allow, cleared: true, reason: "the classifier found it routine"}, nil
	case err != nil && !errors.Is(err, errCutOff): // A filter that ran out of room has only failed to clear the call.
		return verdict{}, err
	}
	if answer, err = c.send(ctx, model, brief.request(reasoningStage(model.Info))); err != nil {
		return verdict{}, err
	}
	return parseVerdict(answer)
}

var errCutOff = errors.New("its answer was cut off")

// send makes one request, and returns the text of a reply that ended by itself.
func (c *Classifier) send(ctx context.Context, model *provider.Model, request *provider.Request) (string, error) {
	var usage message.Usage
	if c.config.Book != nil {
		defer func() { c.config.Book(model, usage) }()
	}
	var answer strings.Builder
	var stop string
	for chunk, err := range model.Ask(ctx, request) {
		switch {
		case err != nil:
			return "", fmt.Errorf("its request failed: %w", err)
		case chunk.Kind == provider.Start, chunk.Kind == provider.End:
			usage, stop = chunk.Usage, chunk.StopReason
		case chunk.Kind == provider.BlockEnd && chunk.Block.Kind == message.KindText:
			answer.WriteString(chunk.Block.Text)
		}
		if answer.Len() > maxAnswer {
			return "", errors.New("its answer is too long")
		}
	}
	switch stop {
	case provider.StopEndTurn, "":
		return answer.String(), nil
	case provider.StopMaxTokens, provider.StopWindowFull:
		return "", errCutOff
	case provider.StopRefusal:
		return "", errors.New("its model refused to answer")
	}
	return "", fmt.Errorf("its answer stopped with %q", stop)
}

// clause makes a model's or a server's words fit into one of our sentences.
func clause(text string) string { return strings.TrimRight(plain.Line(text, maxReason), ". ") }
