package schedule

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/rein/rein/internal/atomicfile"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/state/jsonfile"
)

// A Project is the durable entries of the folder at Root, whose links are resolved.
// Its methods may be called by any number of processes that share LockDir.
type Project struct{ Root, LockDir string }

// A task is an entry as Claude Code writes it. Times are in milliseconds since 1970.
type task struct {
	ID        string `json:"id"`
	Cron      string `json:"cron"`
	Prompt    string `json:"prompt"`
	Created   int64  `json:"createdAt"`
	LastFired int64  `json:"lastFiredAt,omitempty"`
	Recurring bool   `json:"recurring,omitempty"`
	Creator   string `json:"createdBySessionId,omitempty"`
}

// An item is a task as it stands in the file, so that what rein does not understand is kept.
type item struct {
	raw   json.RawMessage
	entry Entry
	fault error
}

// Path returns that of the file.
func (p Project) Path() string { return filepath.Join(p.Root, ".claude", "scheduled_tasks.json") }

// Load returns the entries that have a run ahead, and the faults of any that cannot be used.
func (p Project) Load(now time.Time) (entries []Entry, err error) {
	_, items, err := p.read()
	for i, it := range items {
		switch {
		case it.fault != nil && err == nil:
			err = fmt.Errorf("%s: task %d: %w", p.Path(), i+1, it.fault)
		case it.fault == nil && !it.entry.IsOver(now):
			entries = append(entries, it.entry)
		}
	}
	return entries, err
}

func (p Project) read() (top map[string]json.RawMessage, items []item, _ error) {
	const maxTasks = 1000 // Those that have expired stay until the next write.
	info, err := os.Lstat(p.Path())
	if err != nil {
		return nil, nil, unlessMissing(err)
	}
	document, err := jsonc.ReadFileUpTo(p.Path(), maxFileBytes)
	if err != nil {
		return nil, nil, err
	}
	var file struct {
		Tasks []json.RawMessage `json:"tasks"`
	}
	if err := cmp.Or(document.Decode(&file), document.Decode(&top)); err != nil {
		return nil, nil, err
	} else if len(file.Tasks) > maxTasks {
		return nil, nil, fmt.Errorf("%s has over %d tasks", p.Path(), maxTasks)
	}
	ids := map[string]bool{}
	for _, raw := range file.Tasks {
		it := readItem(raw, info.ModTime())
		if ids[it.entry.ID] && it.fault == nil {
			it.fault = fmt.Errorf("another has the id %s", it.entry.ID)
		}
		ids[it.entry.ID], items = true, append(items, it)
	}
	return top, items, nil
}

func readItem(raw json.RawMessage, written time.Time) item {
	var t task
	if json.Unmarshal(raw, &t) != nil {
		return item{raw: raw, fault: errors.New(`it must be like {"id": "a1b2c3d4", "cron": "0 9 * * *", "prompt": "…", "createdAt": 1780000000000, "recurring": true}`)}
	}
	const year1990, year3000 = 631152000000, 32503680000000
	for _, ms := range []int64{t.Created, t.LastFired} {
		if ms != 0 && (ms < year1990 || ms > year3000) {
			return item{raw: raw, fault: fmt.Errorf("%d is no time in milliseconds since 1970", ms)}
		}
	}
	if t.Created == 0 { // It was written by hand.
		t.Created = written.UnixMilli()
		raw = withTime(raw, "createdAt", written)
	}
	e := Entry{ID: t.ID, Prompt: t.Prompt, Cron: t.Cron, Once: !t.Recurring, Created: time.UnixMilli(t.Created), Durable: true, Creator: t.Creator}
	if t.LastFired > 0 {
		e.LastRun = time.UnixMilli(t.LastFired)
	}
	return item{raw, e, e.Validate()}
}

// withTime sets a member of an object.
func withTime(raw json.RawMessage, name string, t time.Time) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil || members == nil {
		return raw
	}
	members[name] = fmt.Append(nil, t.UnixMilli())
	return encode(members)
}

// encode is for values that cannot fail it.
func encode(v any) []byte {
	data, _ := jsonfile.Encode(v)
	return data
}

// change rewrites the file, without the entries that are over.
func (p Project) change(now time.Time, edit func([]item) ([]item, error)) error {
	for _, path := range []string{filepath.Dir(p.Path()), p.Path()} {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			target, _ := filepath.EvalSymlinks(path) // One that leads nowhere is not local.
			if _, inside := fspath.Below(p.Root, target); !inside || path == p.Path() {
				return fmt.Errorf("%s is a link, through which rein does not write", path)
			}
		}
	}
	return atomicfile.Update(p.Path(), p.LockDir, 0o644, func() ([]byte, error) {
		top, items, err := p.read()
		if err != nil {
			return nil, err
		}
		isOver := func(it item) bool { return it.fault == nil && it.entry.IsOver(now) }
		if items, err = edit(slices.DeleteFunc(items, isOver)); err != nil {
			return nil, err
		}
		tasks := []json.RawMessage{}
		for _, it := range slices.DeleteFunc(items, isOver) {
			tasks = append(tasks, it.raw)
		}
		if top == nil {
			top = map[string]json.RawMessage{}
		}
		top["tasks"] = encode(tasks)
		return encode(top), nil
	})
}

// Add appends an entry, which has a Cron.
func (p Project) Add(e Entry) error {
	return p.change(e.Created, func(items []item) ([]item, error) {
		if len(items) >= MaxEntries {
			return nil, fmt.Errorf("the project has %d scheduled prompts, which is the limit: delete one first", MaxEntries)
		}
		return append(items, item{raw: encode(task{e.ID, e.Cron, e.Prompt, e.Created.UnixMilli(), 0, !e.Once, e.Creator}), entry: e}), nil
	})
}

// ErrGone says that no entry has an id, or that the one which has is not due.
var ErrGone = errors.New("no scheduled prompt has that id")

func find(items []item, id string) int {
	return slices.IndexFunc(items, func(it item) bool { return it.fault == nil && it.entry.ID == id })
}

// Remove deletes an entry.
func (p Project) Remove(id string, now time.Time) error {
	return p.change(now, func(items []item) ([]item, error) {
		if i := find(items, id); i >= 0 {
			return slices.Delete(items, i, i+1), nil
		}
		return nil, ErrGone
	})
}

// Claim records a run of an entry that is due, and returns the entry as it was. Of
// all who try at once, one succeeds.
func (p Project) Claim(id string, now time.Time) (claimed Entry, err error) {
	err = p.change(now, func(items []item) ([]item, error) {
		i := find(items, id)
		if i < 0 || items[i].entry.Due().After(now) {
			return nil, ErrGone
		}
		if claimed = items[i].entry; claimed.Once {
			return slices.Delete(items, i, i+1), nil
		}
		items[i].raw, items[i].entry.LastRun = withTime(items[i].raw, "lastFiredAt", now), now
		return items, nil
	})
	return claimed, err
}

// Reserve takes the right to claim next, so that no other session starts a turn for
// nothing. It ends with release, which is nil if another has it, or with the process.
func (p Project) Reserve() (release func(), _ error) {
	if err := os.MkdirAll(p.LockDir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(p.LockDir, fmt.Sprintf("%.8x.due.lock", sha256.Sum256([]byte(p.Root)))))
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}
