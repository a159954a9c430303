package lsp

import (
	"context"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/fspath"
)

// maxReports is the number of files past which diagnostics are kept only for those that are open.
const maxReports = 10_000

// reportOn returns a file's report, which starts empty. The lock is held.
func (c *client) reportOn(path string) *report {
	if c.reports[path] == nil {
		c.reports[path] = &report{tracked: c.tracking}
	}
	return c.reports[path]
}

// record takes in a file's diagnostics, unless they are of an earlier text.
// The version is 0 if the server gave none. The lock is held.
func (c *client) record(path string, version int, way int, list gjson.Result) {
	var text lines
	switch d := c.documents[path]; {
	case d != nil && version != 0 && version != d.version:
		return
	case d != nil:
		d.heard, text = d.version, linesOf(d.text)
	case path == "" || way == pulled || c.reports[path] == nil && len(c.reports) >= maxReports:
		return
	}
	c.reportOn(path).lists[way], c.hasReported = parseDiagnostics(path, list, text), true
	c.touch()
}

// pull asks for the diagnostics that some servers never send by themselves.
func (c *client) pull(path string, version int) {
	ctx, cancel := context.WithTimeout(c.alive, c.waits.request)
	defer cancel()
	result, err := c.call(ctx, "textDocument/diagnostic", object{"textDocument": object{"uri": fspath.URI(path)}})
	if items := gjson.GetBytes(result, "items"); err == nil && items.IsArray() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.record(path, version, pulled, items)
	}
}

// awaitReport gives the server until the deadline to report on a file's present
// text. A server may say nothing if nothing is different, so each text is waited for once.
func (c *client) awaitReport(ctx context.Context, path string, deadline time.Time) {
	c.settle(ctx, deadline, c.waits.quiet, func() bool {
		d := c.documents[path]
		return d == nil || !c.capabilities.Exists() || d.heard == d.version || d.awaited == d.version
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	if d := c.documents[path]; d != nil {
		d.awaited = d.version
	}
}

// isSettled reports whether even the server's slower checks seem to be over. The lock is held.
func (c *client) isSettled() bool { return c.idle() && time.Since(c.active) >= c.waits.settled }

// browse shows the server a file that is only being read. That may lead it to
// a part of the project that it had not looked at, with faults of its own. So
// if all has been told of the last edit, nothing is news until the next.
func (c *client) browse(path, text string) {
	c.mu.Lock()
	if c.documents[path] == nil && !c.mayHaveNews && c.isSettled() {
		c.tracking = false
		for _, r := range c.reports {
			r.tracked = false
		}
	}
	c.mu.Unlock()
	c.show(path, text)
}

// beforeEdit takes the baseline. The file need not exist.
func (c *client) beforeEdit(ctx context.Context, path string) {
	c.sync(ctx)
	if text, err := readText(path); err == nil {
		c.show(path, text)
	}
	c.mu.Lock()
	warm := c.warm
	c.mu.Unlock()
	warm = warm || c.settle(ctx, c.began.Add(c.waits.warmUp), c.waits.settled, c.idle)
	c.awaitReport(ctx, path, time.Now().Add(c.waits.report))

	c.mu.Lock()
	defer c.mu.Unlock()
	// A server that has long been ready is not held to a quiet moment, which quick edits may never leave it.
	c.warm = c.hasReported && (warm || c.idle() && time.Since(c.began) > 2*c.waits.warmUp)
	c.tracking = c.warm
	settled := c.isSettled()
	for name, r := range c.reports {
		// An open file without a report has no baseline yet.
		if d := c.documents[name]; d == nil || d.heard > 0 {
			r.rebase(settled)
			r.tracked = r.tracked || c.warm || d != nil
		}
	}
	if d, r := c.documents[path], c.reportOn(path); d != nil && d.heard == 0 && r.oldLines == nil {
		r.oldLines = map[string]bool{}
		for _, line := range linesOf(d.text) {
			r.oldLines[oneLine(line)] = true
		}
	}
}

// afterEdit shows the server the new text, and waits a moment for its report.
func (c *client) afterEdit(ctx context.Context, path string) {
	text, err := readText(path)
	if err != nil {
		return
	}
	c.mu.Lock()
	isNew := c.documents[path] == nil
	c.mu.Unlock()
	c.show(path, text)
	c.mu.Lock()
	c.reportOn(path).tracked = true
	c.mu.Unlock()
	if isNew {
		c.sync(ctx)
	}
	c.awaitReport(ctx, path, time.Now().Add(c.waits.report))
}

// hasNews is cheap, so that it can be asked before every request to the model.
func (c *client) hasNews() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.mayHaveNews
}

// takeNews returns the diagnostics that edits have brought about, each once.
func (c *client) takeNews() (news []diagnostic) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mayHaveNews = false
	for path, r := range c.reports {
		switch d := c.documents[path]; {
		case !r.tracked:
		case d == nil:
			// Servers such as gopls lint a package only while one of its files is
			// open, so a warning that appears beside that file need not be new.
			news = append(news, slices.DeleteFunc(r.takeNews(), func(d diagnostic) bool { return d.severity == severityWarning })...)
		case d.heard == d.version || d.awaited == d.version:
			news = append(news, r.takeNews()...)
		}
	}
	return news
}
