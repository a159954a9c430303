package transcript

import (
	"cmp"
	"encoding/json"
	"hash/maphash"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const none = -1

// previousLink returns the last link of the chain before a place that is not in seen.
func (l *Log) previousLink(before int, seen map[int]bool) int {
	for i := before - 1; i >= 0; i-- {
		if l.entries[i].uuid != "" && !seen[i] {
			return i
		}
	}
	return none
}

// Leaf returns the uuid at which the conversation goes on, or "".
func (l *Log) Leaf() string {
	if i := l.previousLink(cmp.Or(l.end, len(l.entries)), nil); i != none {
		return l.entries[i].uuid
	}
	return ""
}

// path returns the places of the records from the root to the leaf. It starts
// at the last compaction unless whole is set.
func (l *Log) path(whole bool) []int {
	var path []int
	seen, undone := map[int]bool{}, map[string]bool{}
	l.gaps = 0
	for i := l.previousLink(cmp.Or(l.end, len(l.entries)), nil); i != none; {
		path, seen[i] = append(path, i), true
		parent := l.entries[i].parent
		switch l.entries[i].kind {
		case kindUncompact:
			record, _ := l.read(i)
			undone[record.Get("boundary").Str] = true
		case kindBoundary:
			boundary, _ := l.read(i)
			summary := boundary.Get("reinSummary").Str
			summaryAt, hasSummary := l.byUUID[summary]
			if parent = boundary.Get("logicalParentUuid").Str; whole {
				break
			}
			if !undone[l.entries[i].uuid] && (hasSummary || summary == "") {
				parent = ""
				break
			}
			// The compaction was undone, or lost its summary: the conversation goes on through it.
			path = slices.DeleteFunc(path[:len(path)-1], func(at int) bool { return hasSummary && at == summaryAt })
		}
		next, found := l.byUUID[parent]
		switch {
		case parent == "":
			next = none
		case !found || seen[next]:
			// The lost record's own parent was most likely the one written before it.
			next = l.previousLink(i, seen)
			l.gaps++
		case !whole && l.entries[i].kind != kindRewind:
			next = l.throughSummary(i, next)
		}
		i = next
	}
	slices.Reverse(path)
	if !whole && len(path) > 0 && l.entries[path[0]].kind == kindBoundary {
		path = l.spliceKept(path)
	}
	return l.withSiblings(path)
}

// kept returns the earlier records that a compaction keeps, and the one after
// which they belong.
func (l *Log) kept(boundary int) (places []int, anchor int) {
	record, _ := l.read(boundary)
	messages, segment := record.Get("compactMetadata.preservedMessages"), record.Get("compactMetadata.preservedSegment")
	anchor, ok := l.byUUID[messages.Get("anchorUuid").Str]
	if !ok {
		if anchor, ok = l.byUUID[segment.Get("anchorUuid").Str]; !ok {
			anchor = boundary
		}
	}
	for _, uuid := range messages.Get("uuids").Array() {
		if i, ok := l.byUUID[uuid.Str]; ok {
			places = append(places, i)
		}
	}
	if messages.Exists() {
		return places, anchor
	}
	head, ok := l.byUUID[segment.Get("headUuid").Str]
	for i, found := l.byUUID[segment.Get("tailUuid").Str]; ok && found && i >= head && len(places) <= boundary-head; i, found = l.byUUID[l.entries[i].parent] {
		places = append(places, i)
	}
	slices.Reverse(places)
	return places, anchor
}

// throughSummary redirects a link from after a compaction to a record that it
// kept, which would lead past the summary into all that was compacted.
func (l *Log) throughSummary(child, parent int) int {
	for i := child - 1; i > parent; i-- {
		if l.entries[i].kind != kindBoundary {
			continue
		}
		if places, anchor := l.kept(i); anchor < child && slices.Contains(places, parent) {
			return anchor
		}
		break
	}
	return parent
}

func (l *Log) spliceKept(path []int) []int {
	places, anchor := l.kept(path[0])
	places = slices.DeleteFunc(places, func(i int) bool { return slices.Contains(path, i) })
	return slices.Insert(path, max(slices.Index(path, anchor), 0)+1, places...)
}

// withSiblings adds what a plain walk misses. Claude Code hangs each result off
// its own call, so parallel calls fork the chain.
func (l *Log) withSiblings(path []int) []int {
	included := make([]bool, len(l.entries))
	for _, i := range path {
		included[i] = true
	}
	// reply holds, for each record that belongs to a reply, the place of the reply's first.
	reply, extra := map[int]int{}, map[int][]int{}
	for i := slices.Min(append(path, len(l.entries))); i < len(l.entries); i++ {
		e := l.entries[i]
		parent, hasParent := l.byUUID[e.parent]
		first, follows := reply[parent]
		follows = follows && hasParent
		switch {
		case follows && (e.isResult || l.continues(first, i)):
			if reply[i] = first; included[first] {
				included[i], extra[first] = true, append(extra[first], i)
			}
		case e.kind == typeAssistant:
			reply[i] = i
		}
	}
	var out []int
	for _, i := range path {
		if first, ok := reply[i]; !ok || first == i || !included[first] {
			out = append(append(out, i), extra[i]...)
		}
	}
	return out
}

// continues reports whether the record at i is a later block of the reply that starts at first.
func (l *Log) continues(first, i int) bool {
	e := l.entries[i]
	return e.kind == typeAssistant && !e.first && e.replyID != maphash.String(l.seed, "") && e.replyID == l.entries[first].replyID
}

// Branch yields the conversation from its very start, through any compaction.
// Branches that a rewind abandoned are left out.
func (l *Log) Branch() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for _, i := range l.path(true) {
			if record, ok := l.read(i); ok && !yield(record) {
				return
			}
		}
	}
}

// A Prompt is something that the user said.
type Prompt struct {
	UUID string `json:"uuid"`
	// Text is cut at 64 KiB.
	Text string    `json:"text"`
	Time time.Time `json:"time"`
	// parent is where the conversation stood before it.
	parent string
}

const maxPromptText = 64 << 10

// Prompts lists the prompts of the conversation, oldest first.
func (l *Log) Prompts() []Prompt {
	var prompts []Prompt
	previous := ""
	for _, i := range l.path(true) {
		if e := l.entries[i]; e.kind == typeUser && !e.isResult {
			record, _ := l.read(i)
			if text, ok := PromptText(record.Result); ok {
				if _, found := l.byUUID[e.parent]; found || e.parent == "" {
					previous = e.parent
				}
				prompts = append(prompts, Prompt{e.uuid, strings.Clone(text[:min(len(text), maxPromptText)]), record.Time(), previous})
			}
		}
		previous = l.entries[i].uuid
	}
	return prompts
}

// PromptText returns the text of a record if the user typed it for the model.
// A shell command is given as "!command", and an image alone as "[image]".
func PromptText(record gjson.Result) (text string, ok bool) {
	isSet := func(field string) bool { return record.Get(field).Bool() }
	if record.Get("type").Str != typeUser || slices.ContainsFunc([]string{"isMeta", "isCompactSummary", "isSidechain", "reinOutput"}, isSet) {
		return "", false
	}
	content := record.Get("message.content")
	texts, media := []string{content.Str}, ""
	for _, block := range content.Array() {
		switch kind := block.Get("type").Str; kind {
		case "tool_result":
			return "", false
		case "image", "document":
			media = "[" + kind + "]"
		}
		texts = append(texts, block.Get("text").Str)
	}
	text = asTyped(cmp.Or(strings.TrimSpace(strings.Join(texts, "\n")), media))
	isHarness := !record.Get("rein").Exists() && slices.ContainsFunc(
		[]string{"<local-command-", "<command-", "<bash-std", "<task-notification>", "[Request interrupted by user"},
		func(prefix string) bool { return strings.HasPrefix(text, prefix) })
	return text, text != "" && !isHarness
}

// PromptsSince returns the uuids of the user's messages that were written after
// one, on any branch, and whether that one is a user's message itself.
func (l *Log) PromptsSince(uuid string) (later []string, ok bool) {
	at, ok := l.byUUID[uuid]
	if !ok || l.entries[at].kind != typeUser || l.entries[at].isResult {
		return nil, false
	}
	for _, e := range l.entries[at+1:] {
		if e.kind == typeUser && !e.isResult {
			later = append(later, e.uuid)
		}
	}
	return later, true
}

// HasUnrecordedCalls reports whether, since a record, tools have run without
// checkpoints: in Claude Code, or with checkpoints off.
func (l *Log) HasUnrecordedCalls(uuid string) bool {
	return slices.ContainsFunc(l.entries[l.byUUID[uuid]:], func(e *entry) bool { return e.isResult && (!e.ours || e.unwatched) })
}

// LastRewind returns the latest rewind that has not been taken back, unless the
// conversation has gone on since.
func (l *Log) LastRewind() (rewind Rewind, ok bool) {
	redone := 0
	for i, e := range slices.Backward(l.entries) {
		if e.uuid == "" {
			continue
		}
		record, _ := l.read(i)
		if rewind = (Rewind{}); e.kind != kindRewind || json.Unmarshal([]byte(record.Get("rewind").Raw), &rewind) != nil {
			break
		}
		if rewind.Redo {
			redone++
		} else if redone--; redone < 0 {
			return rewind, true
		}
	}
	return Rewind{}, false
}
