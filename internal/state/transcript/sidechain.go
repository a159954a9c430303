package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rein/rein/internal/state/jsonfile"
)

const (
	sidechainFolder = "subagents"
	metaSuffix      = ".meta.json"
	maxMetaBytes    = 1 << 20
)

// Sidechain returns the path of a subagent's transcript, given its session's.
func Sidechain(session, agentID string) string {
	return filepath.Join(strings.TrimSuffix(session, ".jsonl"), sidechainFolder, "agent-"+agentID+".jsonl")
}

func isSidechain(path string) bool { return filepath.Base(filepath.Dir(path)) == sidechainFolder }

// Meta describes a subagent, in a file beside its transcript.
type Meta struct {
	Type        string `json:"agentType"`
	Description string `json:"description"`
	CallID      string `json:"toolUseId"`
	Depth       int    `json:"spawnDepth"`
	// Shape is "foreground" or "background".
	Shape    string `json:"requestShape"`
	Model    string `json:"model"`
	Finished bool   `json:"finished"`

	// The rest is rein's own: what it takes to go on with the agent on the same terms.
	Format    int    `json:"rein,omitempty"`
	Name      string `json:"name,omitempty"`
	ParentID  string `json:"parentAgentId,omitempty"`
	Mode      string `json:"reinMode,omitempty"`
	Effort    string `json:"reinEffort,omitempty"`
	Dir       string `json:"reinDir,omitempty"`
	Isolation string `json:"reinIsolation,omitempty"`

	// ID comes from the file's name.
	ID string `json:"-"`
}

// Save writes the file for the session with a transcript at a path.
func (m Meta) Save(session string) error {
	m.Format = format
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	path := strings.TrimSuffix(Sidechain(session, m.ID), ".jsonl") + metaSuffix
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// Like a record, it is not forced to the disk, which would take longer than to start the agent.
	if err := os.WriteFile(path+".new", append(data, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// CopyAgents gives a fork, which has an id, the subagents of the session that it was copied from.
func CopyAgents(session, fork, id string) (err error) {
	from, to := filepath.Dir(Sidechain(session, "")), filepath.Dir(Sidechain(fork, ""))
	entries, _ := os.ReadDir(from) // Without the folder there is no agent.
	for _, entry := range entries {
		name := entry.Name()
		info, statErr := entry.Info()
		if statErr != nil || !info.Mode().IsRegular() || !strings.HasSuffix(name, ".jsonl") && !strings.HasSuffix(name, metaSuffix) {
			continue
		}
		copied := filepath.Join(to, name)
		// A meta file is one record too, and its time says which agent had a name last.
		if copyErr := Copy(filepath.Join(from, name), copied, id); copyErr != nil {
			err = copyErr
		} else {
			err = cmp.Or(err, os.Chtimes(copied, time.Time{}, info.ModTime()))
		}
	}
	return err
}

// FindAgent returns the subagent of a session that has an id or, latest of all, a name.
func FindAgent(session, idOrName string) (found Meta, err error) {
	folder := filepath.Dir(Sidechain(session, ""))
	entries, _ := os.ReadDir(folder) // Without the folder there is no agent.
	var latest time.Time
	for _, entry := range entries {
		id, isMeta := strings.CutSuffix(strings.TrimPrefix(entry.Name(), "agent-"), metaSuffix)
		info, err := entry.Info()
		if !isMeta || err != nil || !info.Mode().IsRegular() || info.Size() > maxMetaBytes {
			continue
		}
		meta, err := readMeta(filepath.Join(folder, entry.Name()))
		if meta.ID = id; id == idOrName {
			return meta, err
		}
		if err == nil && meta.Name == idOrName && info.ModTime().After(latest) {
			found, latest = meta, info.ModTime()
		}
	}
	if found.ID == "" {
		return found, os.ErrNotExist
	}
	return found, nil
}

func readMeta(path string) (meta Meta, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &meta)
	}
	if err != nil {
		return meta, fmt.Errorf("%s cannot be read: %w", path, err)
	} else if meta.Format > format {
		return meta, jsonfile.TooNew(path)
	}
	return meta, nil
}
