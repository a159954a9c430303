package textfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxListed bounds the look at a folder.
const maxListed = 2000

// A Misnamed file is passed over, although its owner meant it to be read.
type Misnamed struct{ Path, Meant string }

// FindMisnamed returns the entries of a folder that stand in for a missing name:
// in another case, which only some file systems forgive, or with the .txt that Notepad adds.
func FindMisnamed(dir string, names ...string) (found []Misnamed) {
	folder, err := os.Open(dir + string(filepath.Separator)) // The separator keeps a pipe from being opened.
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.Readdirnames(maxListed) // What cannot be listed gets no advice.
	for _, name := range names {
		isFile := strings.Contains(name, ".") // commands.txt was not meant for a folder.
		i := slices.IndexFunc(entries, func(entry string) bool {
			return strings.EqualFold(entry, name) || isFile && strings.EqualFold(entry, name+".txt")
		})
		if i < 0 || entries[i] == name {
			continue
		}
		if _, err := os.Lstat(filepath.Join(dir, name)); err != nil {
			found = append(found, Misnamed{filepath.Join(dir, entries[i]), name})
		}
	}
	return found
}
