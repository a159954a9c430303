package skill

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/frontmatter"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/safety/powershell"
)

// An Opened skill is the whole of its file at one moment, so that what the gate
// judges is what runs.
type Opened struct {
	*Skill
	// Model and Effort are for the rest of the turn, and empty for the session's own.
	Model, Effort string
	// Forks is true if it asks to be a subagent's task. Agent is then the kind, if
	// it names one, and Background is true if nobody is to wait for that.
	Forks, Background bool
	Agent             string

	fields frontmatter.Fields
	parts  []part
}

// Open reads the skill's file as it is now.
func (s *Skill) Open() (*Opened, error) {
	fields, body, err := s.again()
	if err != nil {
		return nil, fmt.Errorf("its file cannot be read: %w", err)
	}
	o := &Opened{Skill: s, Model: fields.Text("model"), Effort: strings.ToLower(fields.Text("effort")),
		Forks: strings.EqualFold(fields.Text("context"), "fork"), Background: fields.Bool("background", false), Agent: fields.Text("agent"),
		fields: fields, parts: splitBody(strings.TrimSpace(body))}
	if strings.EqualFold(o.Model, "inherit") {
		o.Model = ""
	}
	return o, nil
}

// Powers lists what the skill does besides giving instructions: all that needs
// trust, and makes the model's use of it a question. The text is not yet safe to print.
func (o *Opened) Powers() (powers []string) {
	if tools := o.fields.Words("allowed-tools"); len(tools) > 0 {
		powers = append(powers, "allows "+strings.Join(tools, ", "))
	}
	if hooks, _ := o.Hooks(); hooks != nil { // Broken ones keep the skill from being used at all.
		powers = append(powers, "adds the hooks "+string(hooks))
	}
	for _, p := range o.parts {
		if p.isCommand {
			powers = append(powers, "runs `"+p.text+"`")
		}
	}
	return powers
}

// Hooks returns the header's hooks as an object of events, or nil.
func (o *Opened) Hooks() (json.RawMessage, error) {
	var events map[string]any
	err := o.fields.Decode("hooks", &events)
	var hooks json.RawMessage
	if err == nil && len(events) > 0 {
		hooks, err = json.Marshal(events)
	}
	if err != nil {
		return nil, fmt.Errorf("its hooks must be a YAML map of events: %w", err)
	}
	return hooks, nil
}

// Loan returns the rules of allowed-tools and disallowed-tools. An allow that is
// no rule grants nothing, and is among the ignored; a deny that is none is an error.
func (o *Opened) Loan(values Values) (loan permission.Loan, ignored []error, err error) {
	source := permission.Source{Name: o.Path}
	for _, text := range o.rules(o.fields.Words("allowed-tools"), values) {
		if rule, err := permission.ParseRule(text, permission.Allow, source); err != nil {
			ignored = append(ignored, err)
		} else if o.Trusted() {
			loan.Allow = append(loan.Allow, rule)
		}
	}
	for _, text := range o.rules(o.fields.Denied(), values) {
		rule, err := permission.ParseRule(text, permission.Deny, source)
		if err != nil {
			return permission.Loan{}, nil, fmt.Errorf("its disallowed-tools cannot be kept: %w", err)
		}
		loan.Deny = append(loan.Deny, rule)
	}
	return loan, ignored, nil
}

// rules leaves out the tools of other products, which have names like edit/editFiles.
func (o *Opened) rules(texts []string, values Values) []string {
	texts = slices.DeleteFunc(texts, func(text string) bool {
		tool, _, _ := strings.Cut(text, "(")
		return strings.Contains(tool, "/")
	})
	for i, text := range texts {
		if tool, pattern, _ := strings.Cut(text, "("); strings.HasSuffix(pattern, ")") {
			text = tool + "(" + fillPattern(tool, strings.TrimSuffix(pattern, ")"), o.variables(values)) + ")"
		}
		texts[i] = o.Plugin.ExpandForModel(text)
	}
	return texts
}

// fillPattern fills in a rule's variables so that each stands for just its value.
func fillPattern(tool, pattern string, variables map[string]string) string {
	if tool == "Bash" {
		for name, value := range variables {
			variables[name] = strings.ReplaceAll(value, "*", `\*`)
		}
		return extension.FillShell(pattern, variables)
	}
	if tool == "PowerShell" {
		return powershell.Fill(pattern, variables, strings.NewReplacer("`*", "`*", "*", "`*").Replace) // Each star gets one backtick.
	}
	for name, value := range variables {
		variables[name] = permission.EscapeGlob(filepath.ToSlash(value))
	}
	if strings.HasPrefix(pattern, "${CLAUDE_") {
		pattern = "/" + pattern // In a path rule, it takes two slashes to start at the root.
	}
	return fillText(pattern, variables)
}

// Check reads every skill whole, and returns what would fail or be left out when one is used.
func (c *Catalog) Check() (problems []extension.Problem) {
	for _, s := range c.Skills {
		for _, err := range s.check() {
			problems = appendProblem(problems, s.Path, err)
		}
	}
	return problems
}

func (s *Skill) check() []error {
	o, err := s.Open()
	if err != nil {
		return []error{err}
	}
	_, faults, loanErr := o.Loan(Values{ProjectDir: s.source.Base})
	_, hooksErr := o.Hooks()
	if !o.Trusted() && o.Powers() != nil {
		faults = append(faults, errors.New("its allowed-tools, hooks and inline commands wait for the folder to be trusted (see --trust)"))
	}
	for _, key := range []string{"disable-model-invocation", "user-invocable"} {
		if text := o.fields.Text(key); text != "" && o.fields.Bool(key, true) != o.fields.Bool(key, false) {
			faults = append(faults, fmt.Errorf("%s is %.40q: write true or false", key, text))
		}
	}
	return append(faults, loanErr, hooksErr)
}
