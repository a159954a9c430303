package transcript

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/atomicfile"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/textfile"
)

const successorFormat = 1

// A successor is the session that has taken another's place in an editor, which
// goes on knowing it by the first one's id.
type successor struct {
	Format int    `json:"format"`
	ID     string `json:"sessionId"`
}

func successorFile(dir home.Dir, id string) string {
	return filepath.Join(dir.Own("successors"), id+".json")
}

// SuccessorFiles returns the records that lead from a session or to it.
func SuccessorFiles(dir home.Dir, id string) (paths []string) {
	entries, _ := os.ReadDir(dir.Own("successors")) // Without the folder, there are none.
	for _, entry := range entries {
		first := strings.TrimSuffix(entry.Name(), ".json")
		if next, _ := Successor(dir, first); first == id || next == id {
			paths = append(paths, successorFile(dir, first))
		}
	}
	return paths
}

// SetSuccessor records that next has taken the place of a session.
func SetSuccessor(dir home.Dir, id, next string) error {
	path := successorFile(dir, id)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	data, _ := json.Marshal(successor{successorFormat, next}) // Cannot fail.
	return atomicfile.Write(path, data, 0o600)
}

// Successor returns the id of the session that has taken the place of one, or "".
// That session has no transcript until it has a prompt.
func Successor(dir home.Dir, id string) (string, error) {
	if uuid.Validate(id) != nil {
		return "", nil
	}
	path := successorFile(dir, id)
	data, err := textfile.Bytes(path, maxMetaBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var next successor
	if json.Unmarshal(data, &next) != nil || next.Format != successorFormat || uuid.Validate(next.ID) != nil {
		return "", fmt.Errorf("%s is damaged or from a later rein: remove it to go back to the session's first conversation", path)
	}
	return next.ID, nil
}
