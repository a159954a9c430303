package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
)

// A Prompt is a server's prompt, as a slash command.
type Prompt struct {
	// Command has no slash. Arguments is a synopsis, such as "CITY [STATE]".
	Command, Arguments, Summary string

	server     *server
	original   string
	parameters []*sdk.PromptArgument
}

func (s *server) addPrompts(l *listing, prompts []*sdk.Prompt) {
	taken := map[string]bool{}
	for _, p := range prompts {
		prompt := Prompt{Command: s.names.prefix + plainName(excerpt(p.Name, 200)), Summary: plain.Line(p.Description, 200), server: s, original: p.Name}
		if taken[prompt.Command] {
			l.problems = append(l.problems, fmt.Sprintf("the prompt %.80q is left out, since another is /%s too", p.Name, prompt.Command))
			continue
		}
		var synopsis []string
		for _, parameter := range p.Arguments {
			if parameter == nil {
				continue
			}
			word := strings.ToUpper(parameter.Name)
			if !parameter.Required {
				word = "[" + word + "]"
			}
			synopsis, prompt.parameters = append(synopsis, word), append(prompt.parameters, parameter)
		}
		prompt.Arguments = plain.Line(strings.Join(synopsis, " "), 200)
		l.prompts, taken[prompt.Command] = append(l.prompts, prompt), true
	}
}

// Prompts lists the prompts of the servers that are not denied.
func (h *Hub) Prompts() (prompts []Prompt) {
	servers := h.visible()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range servers {
		prompts = append(prompts, s.listing.prompts...)
	}
	return prompts
}

// Get asks the server for the prompt, and returns it as one message.
func (p Prompt) Get(ctx context.Context, arguments string) ([]message.Block, error) {
	values, err := p.bind(arguments)
	if err != nil {
		return nil, err
	}
	var result *sdk.GetPromptResult
	if err := p.server.ask(ctx, "", func(r *request) (err error) {
		result, err = r.session.GetPrompt(r.ctx, &sdk.GetPromptParams{Name: p.original, Arguments: values})
		return err
	}); err != nil {
		return nil, err
	}
	r := p.server.hub.newRendering()
	for _, m := range result.Messages {
		if m == nil {
			continue
		}
		if m.Role == "assistant" {
			r.say("[The prompt gives this as an assistant's reply:]")
		}
		r.add(ctx, m.Content)
	}
	if r.blocks == nil {
		return nil, errors.New("the server's prompt is empty")
	}
	return r.finish(), nil
}

// bind gives each parameter a word, or words in quotes, and the last all that is left.
func (p Prompt) bind(arguments string) (map[string]string, error) {
	values := map[string]string{}
	for i, parameter := range p.parameters {
		arguments = strings.TrimSpace(arguments)
		if arguments == "" && parameter.Required {
			return nil, fmt.Errorf("%.80q is missing: write /%s %s", parameter.Name, p.Command, p.Arguments)
		} else if arguments == "" {
			continue
		}
		word, rest := cutArgument(arguments)
		if i == len(p.parameters)-1 && rest != "" {
			word = arguments
		}
		values[parameter.Name], arguments = word, rest
	}
	return values, nil
}

func cutArgument(text string) (word, rest string) {
	if quote := text[:1]; quote == `"` || quote == "'" {
		if word, rest, closed := strings.Cut(text[1:], quote); closed {
			return word, rest
		}
	}
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], text[end:]
}
