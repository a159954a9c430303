package web

import (
	"context"
	"strings"
	"testing"
)

func TestAPageGivesItsTextAndLittleMore(t *testing.T) {
	for name, page := range map[string]string{
		"spans":   `<table><tr><td colspan=3000 rowspan=3000>TEXT</td><td colspan=99999999999999999999>b</td></tr></table>`,
		"lists":   strings.Repeat("<ul><li>", 200) + strings.Repeat("<p>TEXT</p>", 50),
		"quotes":  strings.Repeat("<blockquote>", 400) + strings.Repeat("<p>TEXT</p>", 50),
		"nesting": "<script>CODE</script>" + strings.Repeat("<div>", 2000) + "TEXT",
		"data":    `<img src="data:CODE">TEXT`,
	} {
		got := string(readHTML(t.Context(), []byte(page), "https://a.test/"))
		if !strings.Contains(got, "TEXT") || strings.Contains(got, "CODE") || len(got) > 5000 {
			t.Errorf("%s: %d bytes: %.200q", name, len(got), got)
		}
	}
}

// endingAfter is a context that ends once it has been asked so many times.
type endingAfter struct {
	context.Context
	left int
}

func (c *endingAfter) Err() error {
	if c.left--; c.left < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAConversionStopsWhenItsTimeIsUp(t *testing.T) {
	ctx := &endingAfter{Context: t.Context(), left: 50}
	if got := toMarkdown(ctx, []byte(strings.Repeat("<p>Words.</p>", 1000)), "https://example.com"); got != nil || ctx.left != -1 {
		t.Errorf("it went on for %d elements, and gave %d bytes", -ctx.left, len(got))
	}
}
