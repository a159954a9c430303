package web

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The converter can be stopped only between elements. It fills in every cell that another spans,
// and indents the whole text anew for each list or quote around it.
const (
	maxSpannedCells = 20_000
	maxIndents      = 12
	convertTimeout  = 15 * time.Second
)

// readHTML returns a page as Markdown or, if that fails or takes too long, as its bare text.
func readHTML(ctx context.Context, body []byte, pageURL string) []byte {
	ctx, cancel := context.WithTimeout(ctx, convertTimeout)
	defer cancel()
	converted := make(chan []byte, 1)
	go func() { converted <- toMarkdown(ctx, body, pageURL) }()
	select {
	case markdown := <-converted:
		if markdown != nil {
			return markdown
		}
	case <-ctx.Done():
	}
	return bareText(body)
}

// toMarkdown returns nil if it fails, or ctx ends.
func toMarkdown(ctx context.Context, body []byte, pageURL string) []byte {
	defer func() { _ = recover() }() // Nothing else stands between this goroutine and the session's end.
	document, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return nil
	}
	(&tamer{cellsLeft: maxSpannedCells}).tame(document, 0)
	c := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal))))
	stopWith(ctx, c)
	markdown, err := c.ConvertNode(document, converter.WithContext(ctx), converter.WithDomain(pageURL))
	if err != nil {
		return nil
	}
	return markdown
}

// stopWith makes a conversion panic once ctx has ended, since the converter has no other way out.
func stopWith(ctx context.Context, c *converter.Converter) {
	check := func() {
		if err := ctx.Err(); err != nil {
			panic(err)
		}
	}
	for _, pass := range []int{converter.PriorityEarly, converter.PriorityStandard, converter.PriorityLate} {
		c.Register.PreRenderer(func(converter.Context, *html.Node) { check() }, pass-1)
	}
	c.Register.Renderer(func(converter.Context, converter.Writer, *html.Node) converter.RenderStatus {
		check()
		return converter.RenderTryNext
	}, converter.PriorityEarly-1)
}

// A tamer takes out of a document what would make its Markdown far larger than its text.
type tamer struct{ cellsLeft int }

func (t *tamer) tame(node *html.Node, indents int) {
	switch node.DataAtom {
	case atom.Ul, atom.Ol, atom.Blockquote:
		if indents++; indents > maxIndents {
			node.DataAtom, node.Data = atom.Div, "div"
		}
	case atom.Td, atom.Th:
		if spanned := span(node, "colspan")*span(node, "rowspan") - 1; spanned <= t.cellsLeft {
			t.cellsLeft -= spanned
		} else {
			node.Attr = nil
		}
	}
	node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "src" && strings.HasPrefix(a.Val, "data:") })
	for child := range node.ChildNodes() {
		t.tame(child, indents)
	}
}

func span(cell *html.Node, key string) int {
	for _, a := range cell.Attr {
		if a.Key == key {
			n, _ := strconv.Atoi(strings.TrimSpace(a.Val)) // One that is too large gives the largest.
			return min(max(n, 1), maxSpannedCells+2)
		}
	}
	return 1
}

// bareText returns each piece of a page's text on a line. It builds no tree, so no nesting troubles it.
func bareText(body []byte) (text []byte) {
	var isCode bool
	for tokens := html.NewTokenizer(bytes.NewReader(body)); ; {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			return text
		case html.TextToken:
			if piece := bytes.TrimSpace(tokens.Text()); len(piece) > 0 && !isCode {
				text = append(append(text, piece...), '\n')
			}
		default:
			name, _ := tokens.TagName()
			isCode = kind == html.StartTagToken && (string(name) == "script" || string(name) == "style")
		}
	}
}
