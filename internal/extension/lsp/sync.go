package lsp

import (
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/walk"
)

const (
	maxOpenFiles    = 50
	maxScannedFiles = 100_000
	scanLimit       = 2 * time.Second
)

// A document is a file whose text the server takes from us instead of the disk.
type document struct {
	path, text string
	// version counts its texts from 1. The server has reported on heard, which
	// is 0 at first, and awaited is the last that has been waited for.
	version, heard, awaited int
	used                    time.Time
}

func (d *document) id() object { return object{"uri": fspath.URI(d.path)} }

// show gives the server a file's text, unless it has that already.
func (c *client) show(path, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if d := c.documents[path]; d != nil {
		d.used = time.Now()
		c.change(d, text)
		return
	}
	if len(c.documents) >= maxOpenFiles {
		c.close(slices.MinFunc(slices.Collect(maps.Values(c.documents)), func(a, b *document) int { return a.used.Compare(b.used) }))
	}
	d := &document{path: path, text: text, version: 1, used: time.Now()}
	c.documents[path] = d
	// Many servers look only at open files, and what they find now was there before.
	c.reportOn(path).tracked = false
	if c.capabilities.Exists() {
		c.announce(d)
	}
}

// announce, change and close tell the server of a document. The lock is held.
// Until the server is initialized, it is told nothing.
func (c *client) announce(d *document) {
	language, _ := c.config.language(d.path)
	c.notify("textDocument/didOpen", object{"textDocument": object{"uri": fspath.URI(d.path), "languageId": language, "version": d.version, "text": d.text}})
	c.sent(d)
}

func (c *client) change(d *document, text string) {
	if text == d.text {
		return
	}
	d.text = text
	if d.version++; !c.capabilities.Exists() {
		return
	}
	c.notify("textDocument/didChange", object{"textDocument": object{"uri": fspath.URI(d.path), "version": d.version}, "contentChanges": []object{{"text": text}}})
	// Some servers run the compiler only on a save.
	if save := c.capabilities.Get("textDocumentSync.save"); save.Get("includeText").Bool() {
		c.notify("textDocument/didSave", object{"textDocument": d.id(), "text": text})
	} else if offered(save) || c.capabilities.Get("textDocumentSync").Type == gjson.Number {
		c.notify("textDocument/didSave", object{"textDocument": d.id()})
	}
	c.sent(d)
}

func (c *client) close(d *document) {
	delete(c.documents, d.path)
	c.reportOn(d.path).lists[pulled] = nil
	if c.capabilities.Exists() {
		c.notify("textDocument/didClose", object{"textDocument": d.id()})
	}
}

func (c *client) sent(d *document) {
	if c.touch(); c.config.Diagnostics && offered(c.capabilities.Get("diagnosticProvider")) {
		go c.pull(d.path, d.version)
	}
}

// offered reports whether a capability is true, or has options.
func offered(capability gjson.Result) bool { return capability.IsObject() || capability.Bool() }

// syncOpen brings the open documents up to date with the disk.
func (c *client) syncOpen() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, d := range c.documents {
		if text, err := readText(d.path); err != nil || fspath.Real(d.path) != d.path {
			c.close(d)
		} else {
			c.change(d, text)
		}
	}
}

// sync tells the server of all that has changed on disk, whoever changed it.
func (c *client) sync(ctx context.Context) {
	if c.syncOpen(); !c.isReady() {
		return
	}
	changes := c.scan(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	var events []object
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		// An open file has just been dealt with, but its creation may matter to the build.
		if c.watches(path) && (c.documents[path] == nil || changes[path] == fileCreated) {
			events = append(events, object{"uri": fspath.URI(path), "type": changes[path]})
		}
	}
	if events != nil {
		c.notify("workspace/didChangeWatchedFiles", object{"changes": events})
		c.touch()
	}
}

func (c *client) watches(path string) bool {
	_, fit := c.config.language(path)
	relative, _ := filepath.Rel(c.folder, path)
	matches := func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, filepath.ToSlash(path)) || doublestar.MatchUnvalidated(pattern, filepath.ToSlash(relative))
	}
	for _, patterns := range c.watchers {
		if slices.ContainsFunc(patterns, matches) {
			return true
		}
	}
	return fit > 0
}

// A stamp changes when its file does.
type stamp struct{ size, modified int64 }

// The protocol's numbers for what happened to a file.
const (
	fileCreated = iota + 1
	fileChanged
	fileDeleted
)

// scan returns what has happened to each file of the folder since the last
// scan. It leaves out what git ignores. Watching instead would need a descriptor
// for each folder, and could not say when it had caught up.
func (c *client) scan(ctx context.Context) map[string]int {
	c.scanning.Lock()
	defer c.scanning.Unlock()
	found, whole := stampTree(ctx, c.folder, walk.Options{GitIgnore: true, Env: c.env})
	if c.stamps == nil {
		c.stamps = found
		return nil
	}
	changes := map[string]int{}
	for name, now := range found {
		if before, existed := c.stamps[name]; !existed {
			changes[filepath.Join(c.folder, name)] = fileCreated
		} else if now != before {
			changes[filepath.Join(c.folder, name)] = fileChanged
		}
	}
	for name, before := range c.stamps {
		if _, exists := found[name]; !exists && whole {
			changes[filepath.Join(c.folder, name)] = fileDeleted
		} else if !exists {
			found[name] = before
		}
	}
	c.stamps = found
	return changes
}

// stampTree stamps the files below a folder, and reports whether it came to the end of them.
func stampTree(ctx context.Context, folder string, options walk.Options) (_ map[string]stamp, whole bool) {
	ctx, cancel := context.WithTimeout(ctx, scanLimit)
	defer cancel()
	var mu sync.Mutex
	found := map[string]stamp{}
	err := walk.Tree(ctx, folder, options, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return nil // It has just gone.
		}
		mu.Lock()
		defer mu.Unlock()
		if found[name] = (stamp{info.Size(), info.ModTime().UnixNano()}); len(found) >= maxScannedFiles {
			return fs.SkipAll
		}
		return nil
	})
	return found, err == nil && len(found) < maxScannedFiles
}
