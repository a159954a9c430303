package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/extension/mcp/schema"
)

// promptsShare is the part of the time for a start that prompts may take, so that silence about them costs no tools.
const promptsShare = 5

// A listing is what a server offers at one time. It never changes.
type listing struct {
	product, version, instructions string
	// tools are sorted by name, so that the server's order cannot change a request.
	tools        []listedTool
	prompts      []Prompt
	hasResources bool
	problems     []string
}

type listedTool struct {
	// original is the server's name for it, and name the model's.
	original, name      string
	description, schema string
	renamed             schema.Renamed
	readOnly, upFront   bool
}

func (t listedTool) tokens() int {
	return (len(t.name) + len(t.description) + len(t.schema)) / bytesPerToken
}

// list asks a server what it offers. Only its tools are worth failing for.
func (s *server) list(ctx context.Context, session *sdk.ClientSession) (listing, error) {
	hello := session.InitializeResult()
	can, info := cmp.Or(hello.Capabilities, &sdk.ServerCapabilities{}), cmp.Or(hello.ServerInfo, &sdk.Implementation{})
	l := listing{product: excerpt(info.Name, 100), version: excerpt(info.Version, 100), hasResources: can.Resources != nil,
		instructions: excerpt(strings.TrimSpace(hello.Instructions), maxProseBytes)}
	if can.Tools != nil {
		tools, err := pages(func(cursor string) ([]*sdk.Tool, string, error) {
			page, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.Tools, page.NextCursor, nil
		})
		if errors.Is(err, errTooMany) {
			l.problems = append(l.problems, fmt.Sprintf("some tools are left out: %v", err))
		} else if err != nil {
			return listing{}, fmt.Errorf("its tools cannot be listed: %w", err)
		}
		s.addTools(&l, tools)
	}
	if can.Prompts != nil {
		ctx, cancel := context.WithTimeout(ctx, s.hub.host.Limits.Start/promptsShare)
		defer cancel()
		prompts, err := pages(func(cursor string) ([]*sdk.Prompt, string, error) {
			page, err := session.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.Prompts, page.NextCursor, nil
		})
		if err != nil {
			l.problems = append(l.problems, fmt.Sprintf("some prompts are left out: %v", s.discreet(err)))
		}
		s.addPrompts(&l, prompts)
	}
	return l, nil
}

func (s *server) addTools(l *listing, tools []*sdk.Tool) {
	slices.SortStableFunc(tools, func(a, b *sdk.Tool) int { return strings.Compare(a.Name, b.Name) })
	tools = slices.CompactFunc(tools, func(a, b *sdk.Tool) bool { return a.Name == b.Name })
	var originals []string
	for _, t := range tools {
		originals = append(originals, t.Name)
	}
	names := s.names.name(originals)
	for _, t := range tools {
		fitted, renamed, err := schema.Fit(t.InputSchema)
		if t.Name == "" {
			err = errors.New("it has no name")
		}
		if err != nil {
			l.problems = append(l.problems, fmt.Sprintf("the tool %.80q is left out, since %v", t.Name, err))
			continue
		}
		l.tools = append(l.tools, listedTool{original: t.Name, name: names[t.Name], schema: fitted, renamed: renamed,
			description: excerpt(cmp.Or(strings.TrimSpace(t.Description), t.Title, t.Name), maxProseBytes),
			readOnly:    t.Annotations != nil && t.Annotations.ReadOnlyHint,
			upFront:     s.entry.AlwaysLoad || t.Meta["anthropic/alwaysLoad"] == true})
	}
}

var errTooMany = errors.New("the list is too long, or its pages go round in a circle")

// pages returns the items of a list, or with an error those that came before it.
// A server that does not know the method has none.
func pages[T any](next func(cursor string) (items []*T, nextCursor string, err error)) (all []*T, err error) {
	seen := map[string]bool{}
	err = guarded(func() error {
		for cursor := ""; !seen[cursor] && len(seen) < maxListed && len(all) < maxListed; {
			seen[cursor] = true
			items, nextCursor, err := next(cursor)
			all = append(all, slices.DeleteFunc(slices.Clone(items), func(item *T) bool { return item == nil })...)
			if cursor = nextCursor; err != nil || cursor == "" && len(all) <= maxListed {
				return err
			}
		}
		return errTooMany
	})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
		err = nil
	}
	return all[:min(len(all), maxListed)], err
}
