package archive

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/transcript"
)

const (
	// maxHits is how many of a session's matches are kept. The rest are counted.
	maxHits = 5
	// An excerpt has at most this many characters before and after the start of its match.
	excerptBefore, excerptAfter = 30, 130
)

// A Query says what to look for, in any case. A session must meet every part that is set.
type Query struct {
	// Text is looked for in prompts, replies, and the inputs and results of calls.
	Text string
	// File is a path, folder or glob. A relative one matches at any depth.
	File string
	// Tool narrows the search to the calls of one tool.
	Tool string
}

// A Match is a session that meets a query.
type Match struct {
	transcript.Summary
	// Hits are the first few of Count.
	Hits  []Hit
	Count int
}

// A Hit is one place that matches.
type Hit struct {
	Time time.Time `json:"time,omitzero"`
	// Where is "prompt", "reply", "receipt", a tool's name, or that and " result".
	Where   string `json:"where"`
	Excerpt string `json:"excerpt"`
}

// Search returns the sessions that match, in the order given. It covers their
// abandoned branches and subagents. The notices tell of what could not be read.
func Search(ctx context.Context, sessions []transcript.Summary, q Query) (matches []Match, notices []string, err error) {
	q = Query{fold(q.Text), strings.TrimSuffix(fold(filepath.ToSlash(q.File)), "/"), q.Tool}
	matches = make([]Match, len(sessions))
	told := make([][]string, len(sessions))
	err = inParallel(ctx, len(sessions), func(i int) {
		s := searcher{Query: q, match: Match{Summary: sessions[i]}, tools: map[string]string{}, edited: map[string]bool{}}
		told[i] = scanAll(ctx, sessions[i], s.add)
		if (q.Text == "" || s.hasText) && (q.File == "" || s.hasFile) {
			matches[i] = s.match
		}
	})
	return slices.DeleteFunc(matches, func(m Match) bool { return m.Count == 0 }), slices.Concat(told...), err
}

// fold removes differences of case, and keeps the number of characters.
func fold(s string) string {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, s)
		}
	}
	return strings.ToLower(s)
}

// A searcher applies a folded query to one session.
type searcher struct {
	Query
	match            Match
	hasText, hasFile bool
	// tools maps a call without a result to its tool.
	tools map[string]string
	// edited holds the files that tools have written by name since the last
	// receipt. Whatever else the next one lists, a command changed.
	edited map[string]bool
}

func (s *searcher) covers(tool string) bool { return s.Tool == "" || strings.EqualFold(s.Tool, tool) }

func (s *searcher) add(record transcript.Record) {
	switch record.Type {
	case typeReceipt:
		s.addReceipt(record)
	case typeAttachment:
		s.look(record, "", "prompt", queuedPrompt(record))
	case typeUser, typeAssistant:
		if record.Type == typeUser && (record.Get("isMeta").Bool() || record.Get("isCompactSummary").Bool()) {
			return
		}
		for _, block := range blocks(record.Get("message.content")) {
			s.addBlock(record, block)
		}
	}
}

func (s *searcher) addBlock(record transcript.Record, block gjson.Result) {
	switch kindOf(block) {
	case message.KindText:
		where := "reply"
		if record.Type == typeUser {
			where = "prompt"
		}
		s.look(record, "", where, block.Get("text").Str)
	case message.KindCall:
		s.addCall(record, newCall(block), block.Get("input"))
	case message.KindResult:
		id := block.Get("tool_use_id").Str
		if tool := s.tools[id]; s.Text != "" && s.covers(tool) {
			s.look(record, tool, strings.TrimSpace(tool+" result"), textOf(block.Get("content")))
		}
		delete(s.tools, id)
	}
}

func (s *searcher) addCall(record transcript.Record, call Call, input gjson.Result) {
	s.tools[call.ID] = call.Tool
	file := fileOf(input)
	if file != "" {
		file = s.absolute(record, file)
	}
	if call.Tool == "Edit" || call.Tool == "Write" || call.Tool == "NotebookEdit" {
		s.edited[file] = true
	}
	if !s.covers(call.Tool) {
		return
	}
	touches := file != "" && s.matchesFile(file)
	s.hasFile = s.hasFile || touches
	hasText := s.look(record, call.Tool, call.Tool, strings.Join(leaves(nil, input, 0), "\n"))
	if !hasText && (touches || s.Text == "" && s.File == "") {
		s.hit(record, call.Tool, excerpt(call.Subject, 0))
	}
}

func (s *searcher) addReceipt(record transcript.Record) {
	for _, change := range record.Get("receipt.files").Array() {
		name := text(change.Get("path"))
		if file := s.absolute(record, name); !s.edited[file] && (s.covers("Bash") || s.covers("PowerShell")) && s.matchesFile(file) {
			s.hasFile = true
			s.hit(record, "receipt", excerpt(text(change.Get("change"))+" "+name, 0))
		}
	}
	clear(s.edited)
}

func (s *searcher) absolute(record transcript.Record, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	} else if cwd := record.Get("cwd").Str; cwd != "" {
		return filepath.Join(cwd, path)
	}
	return filepath.Join(s.match.Dir, path)
}

func (s *searcher) matchesFile(path string) bool {
	if s.File == "" {
		return false
	}
	path = fold(filepath.ToSlash(path))
	// A name such as [id].tsx is taken as it stands before it is taken as a glob.
	isNamed, pattern := strings.HasPrefix(path+"/", s.File+"/"), s.File
	if !filepath.IsAbs(filepath.FromSlash(s.File)) {
		isNamed, pattern = strings.Contains("/"+path+"/", "/"+s.File+"/"), "**/"+s.File
	}
	matches, _ := doublestar.Match(pattern, path) // One that is not a glob has had its chance as a name.
	return isNamed || matches
}

// leaves appends the values in some JSON, decoded.
func leaves(values []string, value gjson.Result, depth int) []string {
	const maxDepth = 16
	if value.Type != gjson.JSON || depth == maxDepth {
		return append(values, value.String())
	}
	value.ForEach(func(_, member gjson.Result) bool {
		values = leaves(values, member, depth+1)
		return true
	})
	return values
}

// look records a hit if the query's text is in what a tool, or else a speaker, said.
func (s *searcher) look(record transcript.Record, tool, where, said string) bool {
	if s.Text == "" || !s.covers(tool) {
		return false
	}
	before, _, found := strings.Cut(fold(said), s.Text)
	if found {
		s.hasText = true
		s.hit(record, where, excerpt(said, utf8.RuneCountInString(before)))
	}
	return found
}

func (s *searcher) hit(record transcript.Record, where, excerpt string) {
	if s.match.Count++; len(s.match.Hits) < maxHits {
		s.match.Hits = append(s.match.Hits, Hit{record.Time(), where, excerpt})
	}
}

// excerpt returns the surroundings of the character with an index, on one line.
func excerpt(said string, at int) string {
	skipped, mark := max(at-excerptBefore, 0), ""
	if skipped > 0 {
		mark = "…"
	}
	for range skipped {
		_, size := utf8.DecodeRuneInString(said)
		said = said[size:]
	}
	shown := fmt.Sprintf("%.*s", at-skipped+excerptAfter, said)
	if len(shown) < len(said) {
		shown += "…"
	}
	return mark + strings.Join(strings.Fields(shown), " ")
}
