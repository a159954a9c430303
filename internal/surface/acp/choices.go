package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/plain"
)

// askChoices asks the questions of the model or of an MCP server: in a form if the
// client has those, and otherwise as requests for permission with an option for each answer.
func (s *session) askChoices(ctx context.Context, q rein.Question, c *call) (rein.Answer, error) {
	ownWords := q.Tool == "AskUserQuestion" // A server takes only its own options.
	first := q.Choices[0]
	needsForm := ownWords || len(q.Choices) > 1 || first.Multiple || len(first.Options) == 0
	if forms := s.server.capabilities().Elicitation; needsForm && forms != nil && forms.Form != nil {
		return s.askForm(ctx, q, c, ownWords)
	}
	if slices.ContainsFunc(q.Choices, func(choice rein.Choice) bool { return len(choice.Options) == 0 }) {
		return rein.Answer{}, errors.New("it has no forms, so the user cannot type an answer")
	}
	answer := rein.Answer{Allow: true, Chosen: map[string]string{}}
	for _, choice := range q.Choices {
		labels, err := s.pickLabels(ctx, c, choice)
		if err != nil {
			return rein.Answer{}, err
		}
		answer.Chosen[choice.Question] = strings.Join(labels, ", ")
	}
	return answer, nil
}

// pickLabels asks once or, if several options may be chosen, until the user has no more.
func (s *session) pickLabels(ctx context.Context, c *call, choice rein.Choice) (labels []string, _ error) {
	title, text := describeChoice(choice)
	for left := slices.Clone(choice.Options); len(left) > 0 && (labels == nil || choice.Multiple); {
		var options []sdk.PermissionOption
		if labels != nil {
			options = append(options, sdk.PermissionOption{OptionId: "done", Name: plain.Line("Only "+strings.Join(labels, ", "), 100), Kind: sdk.PermissionOptionKindAllowOnce})
		}
		start := len(options)
		for _, option := range left {
			id := strconv.Itoa(slices.Index(choice.Options, option) + 1)
			options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(id), Name: plain.Line(option.Label, 100), Kind: sdk.PermissionOptionKindAllowOnce})
		}
		options = append(options, sdk.PermissionOption{OptionId: "reject", Name: "Do not answer", Kind: sdk.PermissionOptionKindRejectOnce})
		chosen, err := s.pick(ctx, c.card(plain.Line(title, 200), markdown(text)), options)
		if err != nil || chosen == len(options)-1 {
			return nil, cmp.Or(err, errDismissed)
		} else if chosen -= start; chosen < 0 {
			break
		}
		labels = append(labels, left[chosen].Label)
		left = slices.Delete(left, chosen, chosen+1)
	}
	return labels, nil
}

// describeChoice returns a question's first line, and the whole of it in Markdown.
func describeChoice(choice rein.Choice) (title, text string) {
	title, rest, _ := strings.Cut(choice.Question, "\n")
	paragraphs := []string{inert(title)}
	if rest != "" {
		paragraphs = append(paragraphs, fenced(rest))
	}
	for _, option := range choice.Options {
		if option.Description != "" || option.Preview != "" {
			paragraphs = append(paragraphs, inert(option.Label+": "+option.Description))
		}
		if option.Preview != "" {
			paragraphs = append(paragraphs, fenced(option.Preview))
		}
	}
	return title, strings.Join(paragraphs, "\n\n")
}

// fieldNames returns those of a question's answer, and of the user's own words. They sort in the order of the questions.
func fieldNames(i int) (answer, other string) {
	answer = fmt.Sprintf("q%02d", i+1)
	return answer, answer + "_other"
}

func (s *session) askForm(ctx context.Context, q rein.Question, c *call, ownWords bool) (rein.Answer, error) {
	form := &sdk.CreateElicitationForm{Message: "The model has a question.", Session: &sdk.ElicitationSessionScope{SessionId: s.id, ToolCallId: &c.id},
		RequestedSchema: sdk.ElicitationSchema{Type: sdk.ElicitationSchemaTypeObject, Properties: map[string]sdk.ElicitationPropertySchema{}}}
	if !ownWords {
		form.Message = plain.Text("The MCP server " + q.Summary + " asks.")
	}
	for i, choice := range q.Choices {
		name, other := fieldNames(i)
		if form.RequestedSchema.Properties[name] = field(choice); ownWords {
			form.RequestedSchema.Properties[other] = sdk.ElicitationPropertySchema{String: &sdk.ElicitationPropertySchemaString{Title: new("Or in your own words")}}
		}
	}
	response, err := sdk.SendRequest[sdk.CreateElicitationResponse](s.server.conn, ctx, sdk.ClientMethodElicitationCreate, sdk.CreateElicitationRequest{Form: form})
	if err != nil || response.Accept == nil {
		return rein.Answer{}, err
	}
	answer := rein.Answer{Allow: true, Chosen: map[string]string{}}
	for i, choice := range q.Choices {
		name, other := fieldNames(i)
		answer.Chosen[choice.Question] = strings.Join(slices.Concat(words(response.Accept.Content[name]), words(response.Accept.Content[other])), ", ")
	}
	return answer, nil
}

func field(choice rein.Choice) sdk.ElicitationPropertySchema {
	var options []sdk.EnumOption
	for _, option := range choice.Options {
		entry := sdk.EnumOption{Const: option.Label, Title: plain.Text(option.Label)}
		if about := strings.TrimSpace(option.Description + "\n" + option.Preview); about != "" {
			entry.Description = new(plain.Text(about))
		}
		options = append(options, entry)
	}
	title, question := plain.Text(cmp.Or(choice.Header, "Question")), plain.Text(choice.Question)
	if choice.Multiple && options != nil {
		return sdk.ElicitationPropertySchema{Array: &sdk.ElicitationPropertySchemaArray{Title: &title, Description: &question,
			Items: sdk.MultiSelectItems{Titled: &sdk.TitledMultiSelectItems{AnyOf: options}}}}
	}
	return sdk.ElicitationPropertySchema{String: &sdk.ElicitationPropertySchemaString{Title: &title, Description: &question, OneOf: options}}
}

func words(value sdk.ElicitationContentValue) []string {
	switch {
	case value.StringArray != nil:
		return *value.StringArray
	case value.String != nil && *value.String != "":
		return []string{string(*value.String)}
	}
	return nil
}
