package acp

import (
	"fmt"
	"strings"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/plain"
)

// maxShownBytes bounds the output that is shown of one call.
const maxShownBytes = 64 << 10

// fenced returns Markdown that shows any text as it is.
func fenced(text string) string {
	text = strings.TrimRight(plain.Text(text), "\n")
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + text + "\n" + fence
}

// inert returns Markdown in which a text makes no link, image or tag.
func inert(text string) string {
	return strings.NewReplacer("](", `]\(`, "]:", `]\:`, "<", "&lt;").Replace(plain.Text(text))
}

// excerpt keeps both ends of a long output.
func excerpt(text string) string {
	if len(text) <= maxShownBytes {
		return text
	}
	const half = maxShownBytes / 2
	return fmt.Sprintf("%s\n[%d bytes are not shown]\n%s", clip.Head(text, half), len(text)-maxShownBytes, clip.Tail(text, half))
}
