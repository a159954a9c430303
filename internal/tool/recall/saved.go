package recall

import (
	"strings"

	"github.com/rein/rein/internal/textfile"
)

// maxSavedBytes is how much of a command's saved output is read.
const maxSavedBytes = 4 << 20

// withSaved returns a result, and after it the output of which it has only the ends. A
// command can print the name of any file in this form, so mayRead must agree.
func withSaved(result string, mayRead func(path string) bool) string {
	_, excerpt, _ := strings.Cut(result, "<persisted-output>\n")
	note, _, _ := strings.Cut(excerpt, "\n")
	_, path, isSaved := strings.Cut(note, " in: ")
	if !isSaved || !mayRead(path) {
		return result
	}
	saved, err := textfile.Head(path, maxSavedBytes)
	if err != nil {
		return result
	}
	return result + "\n[The saved output:]\n" + textfile.Salvage(string(saved))
}
