// Package manual is the tool with which an agent searches and reads rein's own manual.
package manual

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
)

// ToolName is the tool's name. Only an agent that lists it gets it.
const ToolName = "Manual"

const (
	maxWords    = 12
	maxSections = 6
	// maxLines are shown of each section that is found.
	maxLines = 8
)

type input struct {
	Query string `json:"query"`
	Page  string `json:"page"`
}

// Tool returns the tool for the Markdown files of a file system, which it reads only when it is called.
func Tool(files fs.FS) tool.Tool {
	return tool.Tool{
		Name:        ToolName,
		Description: "rein's manual. Give a query to find the lines that hold its words, a page to read it whole, or neither to list the pages.",
		Schema:      `{"type": "object", "properties": {"query": {"type": "string"}, "page": {"type": "string"}}}`,
		MaxResult:   tool.Exempt,
		Prepare: tool.Typed(func(in input) (tool.Call, error) {
			return tool.Call{Summary: plain.Line(cmp.Or(in.Page, in.Query, "the pages"), 200), Effect: effect.Effect{Kind: effect.Session}, Concurrent: true,
				Run: func(context.Context, string) tool.Result { return answer(files, in) }}, nil
		}),
	}
}

// A page is named for its file, without the folder and the extension.
type page struct{ name, text string }

func answer(files fs.FS, in input) tool.Result {
	var pages []page
	err := fs.WalkDir(files, ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".md" {
			return err
		}
		text, err := fs.ReadFile(files, file)
		pages = append(pages, page{pageName(file), string(text)})
		return err
	})
	switch i := slices.IndexFunc(pages, func(p page) bool { return p.name == pageName(in.Page) }); {
	case err != nil:
		return tool.Failf("The manual cannot be read: %v.", err)
	case i >= 0:
		return tool.Text(pages[i].text, nil)
	case in.Page != "":
		return tool.Failf("There is no page named %.80q. %s", in.Page, contents(pages))
	case in.Query != "":
		return tool.Text(cmp.Or(search(pages, in.Query), "Nothing matches. "+contents(pages)), nil)
	}
	return tool.Text(contents(pages), nil)
}

// pageName also takes a link, such as docs/hooks.md#events.
func pageName(file string) string {
	file, _, _ = strings.Cut(strings.TrimSpace(file), "#")
	return strings.TrimSuffix(strings.ToLower(path.Base(file)), ".md")
}

func contents(pages []page) string {
	lines := []string{"The pages, with their headings:"}
	for _, p := range pages {
		var headings []string
		for _, s := range p.sections() {
			headings = append(headings, s.heading)
		}
		lines = append(lines, p.name+": "+strings.Join(headings, "; "))
	}
	return strings.Join(lines, "\n")
}

// A section is the lines under one heading.
type section struct {
	page, heading string
	lines         []string
	score         float64
}

func (p page) sections() (all []section) {
	inCode := false
	for line := range strings.SplitSeq(p.text, "\n") {
		inCode = inCode != strings.HasPrefix(line, "```")
		if !inCode && strings.HasPrefix(line, "#") || all == nil {
			all = append(all, section{page: p.name, heading: strings.TrimLeft(line, "# ")})
		} else if line != "" {
			all[len(all)-1].lines = append(all[len(all)-1].lines, line)
		}
	}
	return all
}

// search returns the best lines of the best sections. A word counts for more the fewer sections have it.
func search(pages []page, query string) string {
	var sections []section
	for _, p := range pages {
		sections = append(sections, p.sections()...)
	}
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' })
	weights := map[string]float64{}
	for _, word := range words[:min(len(words), maxWords)] {
		word = cmp.Or(strings.TrimSuffix(word, "s"), word)
		has := func(text string) bool { return strings.Contains(strings.ToLower(text), word) }
		holders := 0
		for _, s := range sections {
			if has(s.heading) || slices.ContainsFunc(s.lines, has) {
				holders++
			}
		}
		weights[word] = math.Log(1 + float64(len(sections))/float64(1+holders))
	}
	score := func(text string) (sum float64) {
		text = strings.ToLower(text)
		for word, weight := range weights {
			if strings.Contains(text, word) {
				sum += weight
			}
		}
		return math.Round(sum * 1000) // The order of a map must not decide a tie.
	}
	for i, s := range sections {
		sections[i].lines = best(s.lines, maxLines, score)
		sections[i].score = score(s.page+" "+s.heading) + score(strings.Join(s.lines, "\n"))
		if len(sections[i].lines) > 0 {
			sections[i].score += score(sections[i].lines[0])
		}
	}
	var found []string
	for _, s := range best(sections, maxSections, func(s section) float64 { return s.score }) {
		found = append(found, fmt.Sprintf("Page %s, under %q:\n%s", s.page, s.heading, strings.Join(s.lines, "\n")))
	}
	return strings.Join(found, "\n\n")
}

// best returns at most n items that score above zero, the highest first.
func best[T any](items []T, n int, score func(T) float64) []T {
	items = slices.DeleteFunc(slices.Clone(items), func(item T) bool { return score(item) == 0 })
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(score(b), score(a)) })
	return items[:min(len(items), n)]
}
