package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/fspath"
)

const (
	maxRows, maxAnswerBytes = 200, 25_000
	maxHoverRunes           = 6000
	// maxItems is how many functions at one position have their calls listed.
	maxItems = 5
)

var errHidden = errors.New("that name is defined in a file that a permission rule keeps you from reading")

// A query is one call of the tool.
type query struct {
	input
	*sources
	client *client
	path   string
	at     position

	// rows are those of the found results that fit, and have size bytes.
	rows        []string
	found, size int
	// busy is true if the server was asked while it was still at work on the folder.
	busy bool
}

func (q *query) run(ctx context.Context, text string) error {
	c := q.client
	if err := c.awaitReady(ctx); err != nil {
		return err
	}
	c.sync(ctx)
	c.browse(q.path, text)
	q.busy = !c.settle(ctx, c.began.Add(c.waits.warmUp), 0, c.idle)

	document := object{"uri": fspath.URI(q.path)}
	here := object{"textDocument": document, "position": q.at}
	var err error
	switch q.Operation {
	case "goToDefinition":
		err = q.locations(ctx, "textDocument/definition", here)
	case "goToImplementation":
		err = q.locations(ctx, "textDocument/implementation", here)
	case "findReferences":
		here["context"] = object{"includeDeclaration": true}
		err = q.locations(ctx, "textDocument/references", here)
	case "hover":
		err = q.hover(ctx, here)
	case "documentSymbol":
		var symbols []place
		symbols, err = askFor[place](ctx, c, "textDocument/documentSymbol", object{"textDocument": document})
		q.outline(symbols, "")
	case "workspaceSymbol":
		err = q.symbols(ctx, "workspace/symbol", object{"query": q.Query})
	case "prepareCallHierarchy":
		err = q.symbols(ctx, "textDocument/prepareCallHierarchy", here)
	case "incomingCalls", "outgoingCalls":
		err = q.calls(ctx, here)
	}
	if isUnsupported(err) {
		return fmt.Errorf("it does not offer %s", q.Operation)
	}
	return err
}

func isUnsupported(err error) bool {
	refusal, ok := errors.AsType[*rpcError](err)
	return ok && refusal.Code == methodNotFound
}

func askFor[T any](ctx context.Context, c *client, method string, params object) ([]T, error) {
	result, err := c.ask(ctx, method, params)
	if err != nil {
		return nil, err
	}
	return oneOrMany[T](result)
}

// hidden reports whether a place lies in a file that the model may not read unasked.
// The call's own file has passed the gate.
func (q *query) hidden(p place) bool {
	uri, _ := p.where()
	path := pathOf(uri)
	if path == "" { // A file's URI that cannot be understood cannot be judged either.
		return strings.HasPrefix(strings.ToLower(uri), "file:")
	}
	return path != q.path && q.workspace.Hides(path)
}

// add counts a result, and spells it out if there is room.
func (q *query) add(row func() string) {
	if q.found++; len(q.rows) < maxRows && q.size < maxAnswerBytes {
		text := row()
		q.rows, q.size = append(q.rows, text), q.size+len(text)
	}
}

func (q *query) addressOf(p place) string {
	uri, at := p.where()
	if path := pathOf(uri); path != "" {
		return q.address(path, at)
	}
	return fmt.Sprintf("%s:%d:%d", oneLine(uri), at.Line+1, at.Character+1)
}

func (q *query) locations(ctx context.Context, method string, params object) error {
	places, err := askFor[place](ctx, q.client, method, params)
	slices.SortStableFunc(places, comparePlaces)
	for _, p := range slices.DeleteFunc(places, q.hidden) {
		q.add(func() string {
			uri, at := p.where()
			// Code outside the working folders is left to Read, which asks.
			if path := pathOf(uri); path == q.path || path != "" && q.workspace.Contains(path) {
				return q.addressOf(p) + ": " + oneLine(q.line(path, at.Line))
			}
			return q.addressOf(p)
		})
	}
	return err
}

func comparePlaces(a, b place) int {
	uriA, atA := a.where()
	uriB, atB := b.where()
	return cmp.Or(cmp.Compare(uriA, uriB), comparePositions(atA, atB))
}

func (q *query) hover(ctx context.Context, here object) error {
	// A hover quotes the definition, with its value and comment, and does not say from where.
	definitions, err := askFor[place](ctx, q.client, "textDocument/definition", here)
	if _, refused := errors.AsType[*rpcError](err); err != nil && !refused {
		return err
	} else if slices.ContainsFunc(definitions, q.hidden) {
		return errHidden
	}
	result, err := q.client.ask(ctx, "textDocument/hover", here)
	var parts []string
	for _, part := range gjson.GetBytes(result, "contents").Array() {
		parts = append(parts, cmp.Or(part.Str, part.Get("value").Str))
	}
	if text := strings.TrimSpace(strings.Join(parts, "\n\n")); text != "" {
		q.add(func() string { return cut(text, maxHoverRunes) })
	}
	return err
}

func title(symbol place) string {
	if symbol.Container != "" {
		return oneLine(fmt.Sprintf("%s %s (in %s)", kindName(symbol.Kind), symbol.Name, symbol.Container))
	}
	return oneLine(kindName(symbol.Kind) + " " + symbol.Name)
}

func (q *query) outline(symbols []place, indent string) {
	slices.SortStableFunc(symbols, comparePlaces)
	for _, symbol := range slices.DeleteFunc(symbols, q.hidden) {
		_, at := symbol.where()
		q.add(func() string { return indent + q.point(q.path, at) + ": " + title(symbol) })
		q.outline(symbol.Children, indent+"  ")
	}
}

// symbols keeps the server's order, which has the best matches first.
func (q *query) symbols(ctx context.Context, method string, params object) error {
	symbols, err := askFor[place](ctx, q.client, method, params)
	for _, symbol := range slices.DeleteFunc(symbols, q.hidden) {
		q.add(func() string { return q.addressOf(symbol) + ": " + title(symbol) })
	}
	return err
}

// An edge joins a function to its caller or callee, at places in the caller.
type edge struct {
	From  *place `json:"from"`
	To    *place `json:"to"`
	Sites []span `json:"fromRanges"`
}

func (q *query) calls(ctx context.Context, here object) error {
	// An item goes back as it came, since it may hold the server's own data.
	items, err := askFor[json.RawMessage](ctx, q.client, "textDocument/prepareCallHierarchy", here)
	for _, item := range items[:min(len(items), maxItems)] {
		var function place
		if err := json.Unmarshal(item, &function); err != nil {
			return fmt.Errorf("its answer does not follow the protocol: %w", err)
		} else if q.hidden(function) {
			return errHidden
		}
		edges, err := askFor[edge](ctx, q.client, "callHierarchy/"+q.Operation, object{"item": item})
		if err != nil {
			return err
		}
		edges = slices.DeleteFunc(edges, func(e edge) bool { return cmp.Or(e.From, e.To) == nil || q.hidden(*cmp.Or(e.From, e.To)) })
		slices.SortStableFunc(edges, func(a, b edge) int { return comparePlaces(*cmp.Or(a.From, a.To), *cmp.Or(b.From, b.To)) })
		for _, e := range edges {
			q.add(func() string { return q.describeEdge(e, function) })
		}
	}
	return err
}

func (q *query) describeEdge(e edge, function place) string {
	other, caller, verb := e.To, &function, "called"
	if e.From != nil {
		other, caller, verb = e.From, e.From, "calls it"
	}
	row := q.addressOf(*other) + ": " + title(*other)
	if len(e.Sites) == 0 {
		return row
	}
	var sites []string
	for _, site := range e.Sites {
		sites = append(sites, q.point(pathOf(caller.URI), site.Start))
	}
	return row + ", " + verb + " at " + oneLine(strings.Join(sites, ", "))
}

func (q *query) answer() string {
	rows := q.rows
	switch {
	case q.found > len(rows):
		rows = append(rows, fmt.Sprintf("[Showing %d of %d results.]", len(rows), q.found))
	case q.found == 0 && q.hasPosition():
		rows = []string{fmt.Sprintf("No results. Check that the position is on a name: from there, the line reads %.40q.", q.rest())}
	case q.found == 0:
		rows = []string{"No symbols found."}
	}
	if q.busy {
		rows = append(rows, "[The server is still at work on the project, so this may be incomplete.]")
	}
	return strings.Join(rows, "\n")
}

// rest returns the line of the input from its character on.
func (q *query) rest() string {
	line := []rune(q.line(q.path, q.at.Line))
	return string(line[min(q.Character-1, len(line)):])
}
