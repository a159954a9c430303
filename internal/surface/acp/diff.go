package acp

import (
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// newFileHeader starts the diff of a file that had no lines.
const newFileHeader = "@@ -0,0 "

// A hunk is one place of a change, as the protocol wants it: the text before and after.
type hunk struct {
	before, after string
	// line is the first that differs, in the new text.
	line int64
}

// parseDiff reads the hunks of a unified diff, and its note if it was cut.
func parseDiff(diff string) (hunks []hunk, note string) {
	var before, after strings.Builder
	var differs bool
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "@@") {
			var h hunk
			_, span, _ := strings.Cut(line, "+")
			_, _ = fmt.Sscanf(span, "%d", &h.line) // Without a number, the place is the file's start.
			h.line = max(h.line, 1)
			hunks, differs = append(hunks, h), false
			before.Reset()
			after.Reset()
			continue
		} else if hunks == nil {
			continue
		}
		h := &hunks[len(hunks)-1]
		switch line[0] {
		case '\\':
			note = strings.TrimSpace(line[1:])
		case '-':
			before.WriteString(line[1:])
			differs = true
		case '+':
			after.WriteString(line[1:])
			differs = true
		case ' ':
			before.WriteString(line[1:])
			if after.WriteString(line[1:]); !differs {
				h.line++
			}
		}
		h.before, h.after = before.String(), after.String()
	}
	return hunks, note
}

// diffContent shows what a call does to its file.
func (c *call) diffContent(diff string) (content []sdk.ToolCallContent, hunks []hunk) {
	hunks, note := parseDiff(diff)
	switch {
	case hunks == nil:
		return nil, nil
	case c.path == "" || c.tool == "NotebookEdit": // A notebook's lines are a cell's, and not the file's.
		return []sdk.ToolCallContent{markdown(fenced(diff))}, nil
	case c.tool == "Write" && strings.HasPrefix(diff, newFileHeader):
		return []sdk.ToolCallContent{sdk.ToolDiffContent(c.path, gjson.GetBytes(c.input, "content").Str)}, hunks
	}
	for _, h := range hunks {
		content = append(content, sdk.ToolDiffContent(c.path, h.after, h.before))
	}
	if note != "" {
		content = append(content, markdown(inert(note)))
	}
	return content, hunks
}
