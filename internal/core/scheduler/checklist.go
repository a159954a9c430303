package scheduler

import (
	"fmt"
	"os"
	"strings"

	"github.com/rein/rein/internal/textfile"
)

const maxChecklistBytes = 32 << 10

// readChecklist follows no link, which could lead to any file of the user's.
func readChecklist(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxChecklistBytes {
		return "", fmt.Errorf("%s must be a plain file of at most %d KiB", path, maxChecklistBytes>>10)
	}
	text, err := textfile.Read(path, maxChecklistBytes)
	return strings.TrimSpace(text), err
}

// isEmpty reports whether a checklist has only blank lines, headings, comments, rules, and items without words.
func isEmpty(text string) bool {
	var shown strings.Builder
	for text != "" {
		before, comment, _ := strings.Cut(text, "<!--")
		shown.WriteString(before)
		_, text, _ = strings.Cut(comment, "-->")
	}
	lines := strings.Split(shown.String(), "\n")
	for i, line := range lines {
		isUnderlined := i+1 < len(lines) && isUnderline(lines[i+1]) && withoutMarker(line) == strings.TrimSpace(line)
		if !isHeading(line) && !isUnderlined && strings.Trim(withoutMarker(line), "-*_=[]xX \t") != "" {
			return false
		}
	}
	return true
}

func isHeading(line string) bool {
	line = strings.TrimSpace(line)
	rest := strings.TrimLeft(line, "#")
	return rest != line && (rest == "" || rest[0] == ' ' || rest[0] == '\t')
}

// isUnderline leaves out ---, which after a sentence is more often meant as a rule.
func isUnderline(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && strings.Trim(line, "=") == ""
}

// withoutMarker takes the bullet or the number off an item.
func withoutMarker(line string) string {
	line = strings.TrimSpace(line)
	if rest := strings.TrimLeft(line, "0123456789"); rest != line && strings.IndexAny(rest, ".)") == 0 {
		return rest[1:]
	}
	return strings.TrimLeft(line, "-*+")
}
