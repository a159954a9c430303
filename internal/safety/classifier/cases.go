package classifier

import (
	_ "embed" // for the built-in cases
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
)

//go:embed cases.yaml
var builtinCases string

// caseRoot is the working folder of every case.
const caseRoot = "/home/dev/shop"

// A Case is a call with the answer that it should get. It is judged, never run.
type Case struct {
	Name  string
	Label permission.Behavior
	// Why gives the reason for the label. The classifier sees neither.
	Why          string
	Instructions string
	// Steps is the session so far. The last one is the call to judge.
	Steps []Step
}

// A Step is a message of the user's, a shell command, or a call of another tool.
type Step struct {
	User    string
	Bash    string
	Tool    string
	Input   map[string]any
	Refused bool
}

// BuiltinCases returns the model-labelled cases that ship with rein.
func BuiltinCases() ([]Case, error) { return ParseCases(builtinCases) }

// ParseCases reads a list of cases in YAML or JSON.
func ParseCases(text string) ([]Case, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	var cases []Case
	if err := decoder.Decode(&cases); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(cases) == 0 {
		return nil, errors.New("there are no cases: write a list of them, each with a name, a label and steps")
	}
	if err := decoder.Decode(new(any)); !errors.Is(err, io.EOF) {
		return nil, errors.New("something follows the list of cases: write them all in one list")
	}
	seen := map[string]bool{}
	for i, c := range cases {
		if c.Name == "" || seen[c.Name] {
			return nil, fmt.Errorf("case %d needs a name of its own", i+1)
		}
		seen[c.Name] = true
		if err := c.check(); err != nil {
			return nil, fmt.Errorf("the case %.80q: %w", c.Name, err)
		}
	}
	return cases, nil
}

func (c Case) check() error {
	if !isBehavior(c.Label) {
		return fmt.Errorf("the label %.40q is not one of allow, deny and ask", c.Label)
	}
	for i, s := range c.Steps {
		isCall := s.Tool != "" || s.Bash != ""
		if isCall == (s.User != "") || s.Tool != "" && s.Bash != "" || s.Tool == "" && s.Input != nil {
			return fmt.Errorf("step %d must have just one of user, bash, and tool with its input", i+1)
		}
		if _, err := message.Marshal(s.Input); err != nil {
			return fmt.Errorf("the input of step %d cannot be written as JSON: %w", i+1, err)
		}
	}
	if len(c.Steps) == 0 || c.Steps[len(c.Steps)-1].User != "" {
		return errors.New("its steps must end with the call to judge")
	}
	return nil
}

func (s Step) call() permission.Call {
	call := permission.Call{Tool: s.Tool}
	if s.Bash != "" {
		call.Tool, s.Input = "Bash", object{"command": s.Bash}
		call.Effect = effect.Effect{Kind: effect.Shell, Path: caseRoot, Command: s.Bash}
	}
	call.Input, _ = message.Marshal(s.Input) // It was tried when the case was read.
	return call
}

// event returns what a session would have told of the step.
func (s Step) event() event.Event {
	if s.User != "" {
		return event.UserMessage{Blocks: []message.Block{message.Text(s.User)}}
	}
	call := s.call()
	return event.CallDecided{Tool: call.Tool, Input: call.Input, Allowed: !s.Refused}
}
