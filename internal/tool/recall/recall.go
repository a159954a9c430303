// Package recall holds the tool with which the model searches and rereads its
// own conversation, whatever the shapers have taken out of its view.
package recall

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
)

// Name is the tool's name.
const Name = "Recall"

const (
	maxMatches   = 12
	snippetBytes = 300
	maxQuery     = 500
)

// A Source shows each block of the conversation as it was first said, oldest
// first, with the uuid of its record and the role that said it.
type Source func(ctx context.Context, visit func(uuid string, role message.Role, block message.Block)) error

type input struct {
	Query  string `json:"query"`
	ID     string `json:"id"`
	Offset int    `json:"offset"`
}

// An item is one thing that can be recalled.
type item struct{ id, label, text string }

// Tool returns the tool. PageBytes says how much it may return at once, which
// follows the window. IsSaved reports whether a file is output that the session saved.
func Tool(source Source, pageBytes func() int, isSaved func(path string) bool) tool.Tool {
	return tool.Tool{
		Name:        Name,
		Description: "Search or reread earlier parts of this conversation that were cleared or condensed. Give words to find, or an id to read.",
		Schema: `{"type": "object", "properties": {"query": {"type": "string"}, "id": {"type": "string"},
			"offset": {"type": "integer", "minimum": 0, "description": "Matches or bytes to skip"}}}`,
		MaxResult: tool.Exempt,
		Prepare: tool.Typed(func(in input) (tool.Call, error) {
			if in.Query = strings.TrimSpace(in.Query); in.Query == "" && in.ID == "" || len(in.Query) > maxQuery {
				return tool.Call{}, errors.New("give a few words as the query, or an id")
			}
			run := func(ctx context.Context, _ string) tool.Result {
				act := in.search
				if in.ID != "" {
					act = in.read
				}
				text, err := act(func(each func(item)) error { return items(ctx, source, isSaved, each) }, pageBytes())
				if err != nil {
					return tool.Failf("%v", err)
				}
				return tool.Text(strings.ToValidUTF8(text, ""), nil)
			}
			return tool.Call{Summary: in.ID + in.Query, Effect: effect.Effect{Kind: effect.Session}, Concurrent: true, Run: run}, nil
		}),
	}
}

// items leaves out Recall's own calls, which would only match themselves.
func items(ctx context.Context, source Source, isSaved func(string) bool, each func(item)) error {
	tools := map[string]string{}
	return source(ctx, func(uuid string, role message.Role, b message.Block) {
		id := uuid[:min(len(uuid), 8)]
		switch {
		case b.Kind == message.KindText:
			each(item{id, map[message.Role]string{message.User: "message to you", message.Assistant: "you said"}[role], b.Text})
		case b.Kind == message.KindCall:
			if tools[b.CallID] = b.Tool; b.Tool != Name {
				each(item{id, "call of " + b.Tool, string(b.Input)})
			}
		case b.Kind == message.KindResult && tools[b.CallID] != Name:
			each(item{b.CallID, "result of " + tools[b.CallID], withSaved(message.TextOf(b.Content), isSaved)})
			delete(tools, b.CallID)
		}
	})
}

func (in input) read(all func(func(item)) error, limit int) (string, error) {
	var texts []string
	if err := all(func(it item) {
		if it.id == in.ID || len(it.id) == 8 && strings.HasPrefix(in.ID, it.id) {
			texts = append(texts, it.text)
		}
	}); err != nil {
		return "", err
	}
	text := strings.Join(texts, "\n")
	start := min(in.Offset, len(text))
	if match := in.words(); in.Query != "" && in.Offset == 0 {
		if at := match[0].FindStringIndex(text); at != nil {
			start = max(at[0]-snippetBytes, 0)
		}
	}
	switch end := start + limit; {
	case texts == nil:
		return "", fmt.Errorf("nothing has the id %.80q; search with a query instead", in.ID)
	case start == len(text):
		return fmt.Sprintf("(no more text: it has %d bytes)", len(text)), nil
	case end < len(text):
		return fmt.Sprintf("%s\n[bytes %d to %d of %d; go on with offset %d]", text[start:end], start, end, len(text), end), nil
	}
	return text[start:], nil
}

func (in input) words() (patterns []*regexp.Regexp) {
	for word := range strings.FieldsSeq(strings.ToValidUTF8(in.Query, "")) {
		patterns = append(patterns, regexp.MustCompile("(?i)"+regexp.QuoteMeta(word)))
	}
	return patterns
}

// search lists the items that hold every word, the latest first.
func (in input) search(all func(func(item)) error, limit int) (string, error) {
	words, patterns := strings.Fields(strings.ToLower(in.Query)), in.words()
	var matches []string
	err := all(func(it item) {
		lower := strings.ToLower(it.text)
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(lower, word) }) {
			return
		}
		at := 0
		if found := patterns[0].FindStringIndex(it.text); found != nil {
			at = found[0]
		}
		start := max(at-snippetBytes/3, 0)
		snippet := strings.Join(strings.Fields(it.text[start:min(start+snippetBytes, len(it.text))]), " ")
		matches = append(matches, fmt.Sprintf("id %s, %s, at offset %d of %d: %s", it.id, it.label, start, len(it.text), snippet))
	})
	if err != nil || len(matches) == 0 {
		return "Nothing in the conversation holds all of those words. Try fewer. Output that was saved to a file may not all be searched: Grep that file.", err
	}
	slices.Reverse(matches)
	start := min(in.Offset, len(matches))
	end := min(start+max(min(maxMatches, limit/(2*snippetBytes)), 1), len(matches))
	return fmt.Sprintf("Matches %d to %d of %d, the latest first:\n%s", start+1, end, len(matches), strings.Join(matches[start:end], "\n")), nil
}
