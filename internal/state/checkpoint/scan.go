package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rein/rein/internal/walk"
)

const (
	scanTimeout = time.Minute
	// maxDepth bounds the folders that a scan holds open.
	maxDepth = 100
	// minParallelEntries is the size of a folder that is worth a goroutine.
	minParallelEntries = 64
	maxScanWorkers     = 16
	// maxPlaceholderBytes spares larger files the question whether they are one.
	maxPlaceholderBytes = 8
)

// A scan brings one root up to date. Its first half takes every stamp, and its
// second half, in capture.go, reads the files whose stamps are new.
type scan struct {
	ctx    context.Context
	config *Config
	blobs  *blobs
	skip   []string
	start  time.Time
	// comparing is true if the result will be compared with the last one. A
	// folder then stays covered even if it has come to be ignored.
	comparing bool
	// recheck is true if the store may have lost content since the last scan.
	recheck bool
	// These say what is covered even if it is ignored.
	allFiles, allFolders bool

	// room is how many more entries may be added.
	room    atomic.Int64
	workers chan struct{}

	mu     sync.Mutex
	unread []unreadFolder
	// failure is the first error in writing to the store.
	failure error
}

// scan returns what is at a root now. It reads only fields of the store that
// are fixed while the store is open. A failure to store content does not fail
// the scan: it is returned apart, and the entries say what is missing.
func (s *Store) scan(ctx context.Context, r *root, comparing bool) (now entry, failure, err error) {
	if r.isTooSlow {
		return entry{}, nil, context.DeadlineExceeded
	}
	outer := ctx
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	generation := s.blobs.currentGeneration()
	sc := &scan{
		ctx: ctx, config: &s.config, blobs: s.blobs, skip: s.skip, start: time.Now(),
		comparing: comparing, recheck: r.generation != generation,
		allFiles:   !r.isWorkFolder,
		allFolders: !r.isWorkFolder && slices.ContainsFunc(strings.Split(r.path, string(filepath.Separator)), isBulky),
		workers:    make(chan struct{}, min(4*runtime.GOMAXPROCS(0), maxScanWorkers)),
	}
	// The first scan leaves room, so that a folder over the caps can still change.
	room, share := s.config.MaxFiles-s.config.MaxFiles/8, s.config.MaxStoreBytes/4
	if r.entry.node != nil {
		room, share = s.config.MaxFiles-r.entry.node.count, s.config.MaxStoreBytes/2
	}
	sc.room.Store(int64(room))
	top := sc.top(r.path, r.entry)
	sc.capture(top, share)
	if err := ctx.Err(); err != nil {
		r.isTooSlow = outer.Err() == nil
		return entry{}, nil, err
	}
	r.generation = generation
	return top.entries[0], sc.failure, nil
}

// top returns a node that holds the root alone, which is entered even if it is ignored.
func (s *scan) top(path string, old entry) *node {
	at, name := &place{name: filepath.Dir(path)}, filepath.Base(path)
	d, err := openDir(at.name)
	if err != nil {
		return &node{entries: []entry{failedEntry(name, err)}}
	}
	defer d.close()
	old.name = name
	now := s.look(d, at, old)
	if now.kind == folder {
		now = s.descend(d, &place{name: path}, now, old)
	}
	top := &node{entries: []entry{now}}
	s.noteUnread(at, top)
	return top
}

func failedEntry(name string, err error) entry {
	if errors.Is(err, fs.ErrNotExist) {
		return entry{name: name}
	}
	return entry{name: name, stamp: stamp{kind: unknown}, omitted: unreadable}
}

// look takes the stamp of an entry, and keeps what is still true of the old one.
// A folder has yet to be entered.
func (s *scan) look(d dir, at *place, old entry) entry {
	now, err := d.lstat(old.name)
	if err != nil {
		return failedEntry(old.name, err)
	}
	e := entry{name: old.name, stamp: now, settled: now.settledAt(s.start)}
	unchanged := old.settled && old.stamp == now
	switch {
	case walk.IsVersionControl(e.name):
		e = entry{name: e.name, stamp: stamp{kind: now.kind}, omitted: versionControl}
	case now.kind == folder:
		if unchanged {
			return old
		}
	case now.kind == special:
		e.omitted = isSpecial
	case unchanged && old.omitted == covered && (!s.recheck || s.blobs.has(old.content)):
		return old
	case now.size > s.config.MaxFileBytes:
		e.omitted = tooLarge
	case now.size > maxIgnoredBytes && (old.omitted != covered || old.size <= maxIgnoredBytes) && s.ignores(at, e):
		e.omitted = ignoredFile
	case unchanged && (old.omitted == overShare || !s.recheck && (old.omitted == storeFull || old.omitted == unreadable)):
		return old
	case now.kind == file && now.size <= maxPlaceholderBytes && s.isPlaceholder(filepath.Join(at.path(), e.name)):
		e.omitted = placeholder
	default:
		e.omitted = unread
	}
	return e
}

func (s *scan) isPlaceholder(path string) bool {
	return s.config.IsPlaceholder != nil && s.config.IsPlaceholder(path)
}

func (s *scan) ignores(at *place, e entry) bool {
	isFolder := e.kind == folder
	if isFolder && s.allFolders || !isFolder && s.allFiles {
		return false
	}
	return at.ignores(e.name, isFolder, s.config.Env)
}

// subfolder enters a folder unless there is a reason to leave it out.
func (s *scan) subfolder(d dir, at *place, now, old entry) entry {
	if now.omitted = s.reasonToOmit(d, at, now, old); now.omitted != covered {
		now.node = nil
		return now
	}
	return s.descend(d, &place{parent: at, name: now.name, depth: at.depth + 1}, now, old)
}

func (s *scan) reasonToOmit(d dir, at *place, now, old entry) omission {
	unchanged := old.stamp == now.stamp
	isSmall := old.node != nil && old.node.count <= maxIgnoredEntries
	switch {
	case slices.ContainsFunc(s.skip, func(path string) bool {
		return strings.HasSuffix(path, now.name) && path == filepath.Join(at.path(), now.name)
	}):
		return skipped
	case at.depth >= maxDepth, unchanged && old.omitted == tooMany && !s.recheck:
		return tooMany
	case isSmall && unchanged, old.node != nil && !isSmall && s.comparing, !s.ignores(at, now):
		return covered
	case unchanged && old.omitted == ignoredFolder, countDown(d, now.name, maxIgnoredEntries) < 0:
		return ignoredFolder
	}
	return covered
}

// descend fills in the node of a folder. It lists the folder only if its own
// stamp says that names may have come or gone.
func (s *scan) descend(parent dir, at *place, now, old entry) entry {
	now.node, now.omitted = nil, unreadable
	failed := func(err error) entry {
		if errors.Is(err, fs.ErrNotExist) { // It has just been removed, as a sandbox's placeholders are.
			return entry{name: now.name}
		}
		return now
	}
	d, err := parent.open(now.name)
	if err != nil {
		return failed(err)
	}
	defer d.close()
	entries, isShared := old.node.list(), true
	if old.node == nil || !old.settled || old.stamp != now.stamp {
		names, err := d.names(len(entries) + max(int(s.room.Load()), 0))
		if err != nil {
			return failed(err)
		}
		if !s.claim(len(names) - len(entries)) {
			now.omitted = tooMany
			return now
		}
		if old.node == nil || !slices.EqualFunc(entries, names, func(e entry, name string) bool { return e.name == name }) {
			entries, isShared = make([]entry, len(names)), false
			for i, name := range names {
				entries[i] = old.node.find(name)
				entries[i].name = name
			}
		}
	}
	now.node, now.omitted = old.node, covered
	entries, isShared = s.update(d, at, entries, isShared)
	if !isShared && onlyPlaceholders(entries) && s.isPlaceholder(at.path()) {
		now.node, now.omitted = nil, placeholder
	} else if !isShared || s.recheck && !s.blobs.has(old.node.saved) {
		now.node = &node{entries: entries}
		s.noteUnread(at, now.node)
	}
	return now
}

func onlyPlaceholders(entries []entry) bool {
	return !slices.ContainsFunc(entries, func(e entry) bool { return e.omitted != placeholder })
}

func (s *scan) claim(entries int) bool {
	if s.room.Add(-int64(entries)) < 0 && entries > 0 {
		s.room.Add(int64(entries))
		return false
	}
	return true
}

// update looks at each entry of a folder again. If the entries are shared with
// the last scan, they are copied at the first difference.
func (s *scan) update(d dir, at *place, entries []entry, isShared bool) (_ []entry, stillShared bool) {
	set := func(i int, e *entry) {
		if entries[i] == *e {
			return
		}
		if isShared {
			entries, isShared = slices.Clone(entries), false
		}
		entries[i] = *e
	}
	type visit struct {
		index    int
		now, old entry
	}
	var visits []visit
	for i := 0; i < len(entries) && s.ctx.Err() == nil; i++ {
		if now := s.look(d, at, entries[i]); now.kind == folder && now.omitted != versionControl {
			visits = append(visits, visit{i, now, entries[i]})
		} else {
			set(i, &now)
		}
	}
	var running sync.WaitGroup
	for i := range visits {
		v := &visits[i]
		if (v.old.node == nil || v.old.node.count >= minParallelEntries) && s.hire() {
			running.Go(func() {
				v.now = s.subfolder(d, at, v.now, v.old)
				<-s.workers
			})
		} else {
			v.now = s.subfolder(d, at, v.now, v.old)
		}
	}
	running.Wait()
	for i := range visits {
		set(visits[i].index, &visits[i].now)
	}
	if !isShared {
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.kind == absent })
	}
	return entries, isShared
}

func (s *scan) hire() bool {
	select {
	case s.workers <- struct{}{}:
		return true
	default:
		return false
	}
}
