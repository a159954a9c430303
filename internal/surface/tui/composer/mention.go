package composer

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/rein/rein/internal/core/briefing"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/surface/tui/edit"
	"github.com/rein/rein/internal/surface/tui/fuzzy"
	"github.com/rein/rein/internal/walk"
)

const (
	maxMatches = 50
	maxQuery   = 1024
	// maxListed bounds the entries read from one folder.
	maxListed = 20_000
	// staleAfter is the age at which a new mention has the files listed again.
	staleAfter = 3 * time.Second
)

// files holds the index of the project, and that of the last folder listed by itself.
type files struct{ project, folder listing }

type listing struct {
	// prefix is the folder as it was typed, or "" for the project.
	prefix string
	index  *fuzzy.Index
	made   time.Time
	busy   bool
}

type indexed struct {
	prefix string
	index  *fuzzy.Index
}

// mentionAt returns the word with an @ that the cursor is in. What starts and ends
// one is as package briefing reads it.
func mentionAt(draft edit.Draft) word {
	start := 0
	for text, value := range draft.Content.Pieces() {
		if value != nil || draft.Cursor > start+len(text) || draft.Cursor < start {
			start += len(text)
			continue
		}
		before, after := text[:draft.Cursor-start], text[draft.Cursor-start:]
		for at := len(before) - 1; at >= max(0, len(before)-maxQuery); at-- {
			if before[at] == '@' && startsMention(draft.Content.String()[:start+at]) {
				query, rest, ok := cutMention(before[at+1:], after)
				if !ok {
					break
				}
				return word{'@', start + at, draft.Cursor + rest, query}
			}
		}
		break
	}
	return word{}
}

func startsMention(before string) bool {
	r, size := utf8.DecodeLastRuneInString(before)
	return size == 0 || briefing.MayPrecedeMention(r)
}

// cutMention unquotes what lies between an @ and the cursor, and says how much
// of what follows belongs to the same word.
func cutMention(typed, after string) (query string, rest int, ok bool) {
	if query, ok = strings.CutPrefix(typed, `"`); ok {
		line, _, _ := strings.Cut(after, "\n")
		return query, strings.IndexByte(line, '"') + 1, !strings.ContainsAny(query, "\"\n")
	}
	if rest = strings.IndexFunc(after, func(r rune) bool { return briefing.EndsMention(r) || strings.ContainsRune(",;)]}", r) }); rest < 0 {
		rest = len(after)
	}
	return strings.ReplaceAll(typed, `\ `, " "), rest, !strings.ContainsFunc(strings.ReplaceAll(typed, `\ `, ""), briefing.EndsMention)
}

// spellMention returns a path as it must be written, and any closing quote apart.
func spellMention(name string) (text, closing string) {
	switch {
	case strings.HasPrefix(name, `"`):
		return spellMention("./" + name)
	case strings.Contains(name, `"`):
		return "@" + strings.ReplaceAll(name, " ", `\ `), ""
	case strings.ContainsFunc(name, briefing.EndsMention), strings.Contains(name, ",@"):
		return `@"` + name, `"`
	}
	return "@" + name, ""
}

// completeMention puts a path in the word's place. A folder stays open for what
// is in it, until it is chosen again.
func (c *Composer) completeMention(w word, name string) {
	text, closing := spellMention(name)
	if strings.HasSuffix(name, "/") && name != w.query {
		c.buffer.Replace(w.from, w.to, edit.Plain(text+closing))
		if closing != "" {
			c.buffer.Key(tea.KeyPressMsg{Code: tea.KeyLeft})
		}
		return
	}
	if strings.HasPrefix(c.buffer.Text()[w.to:], " ") {
		w.to++
	}
	c.buffer.Replace(w.from, w.to, edit.Plain(text+closing+" "))
}

func (c *Composer) locate(name string) string {
	return fspath.Abs(name, c.config.Dir, c.config.Env.Home())
}

// exists asks the disk, since an ignored file is not in the menu but can be named.
func (c *Composer) exists(name string) bool {
	_, err := os.Stat(c.locate(name))
	return name != "" && err == nil
}

// matchFiles fills the menu from the project. For a path that leads out of it,
// or into a folder that git ignores, it lists that folder.
func (c *Composer) matchFiles(fresh bool) {
	m := &c.menu
	m.items, m.waiting, m.partial = nil, false, false
	query := m.word.query
	folder, base := path.Split(query)
	var names []string
	if !isAnchored(query) {
		index := c.indexOf(&c.files.project, fresh)
		if index == nil {
			return
		}
		names = index.Search(query, maxMatches)
	}
	if len(names) == 0 && folder != "" {
		if c.files.folder.prefix != folder {
			c.files.folder = listing{prefix: folder}
		}
		index := c.indexOf(&c.files.folder, true)
		if index == nil {
			return
		}
		for _, name := range index.Search(base, maxMatches) {
			names = append(names, folder+name)
		}
		if base == "" && len(names) > 0 {
			names = slices.Insert(names, 0, folder)
		}
	}
	if exact := slices.IndexFunc(names, func(name string) bool { return name == query || name == query+"/" }); exact > 0 {
		m.items, names = []item{{name: names[exact]}}, slices.Delete(names, exact, exact+1)
	}
	for _, name := range names {
		m.items = append(m.items, item{name: name})
	}
}

// indexOf returns the index of a listing, or nil until there is one. It starts
// to make one if there is none, or to renew one that is stale.
func (c *Composer) indexOf(l *listing, renew bool) *fuzzy.Index {
	if !l.busy && (l.index == nil || renew && c.now().Sub(l.made) > staleAfter) {
		l.busy = true
		config, prefix, dir := c.config, l.prefix, c.locate(l.prefix)
		c.start(func() tea.Msg {
			if prefix == "" {
				return indexed{prefix, fuzzy.Build(context.Background(), dir, walk.Options{GitIgnore: !config.OffersIgnored, Env: config.Env}, config.Hides)}
			}
			return indexed{prefix, listFolder(dir, config.Hides)}
		})
	}
	c.menu.waiting, c.menu.partial = l.index == nil, l.index != nil && l.index.Partial
	return l.index
}

// listFolder indexes the entries of a folder. One that cannot be read has none.
func listFolder(dir string, hides func(string) bool) *fuzzy.Index {
	file, err := os.Open(dir + string(filepath.Separator)) // The separator keeps a pipe from being opened.
	if err != nil {
		return fuzzy.New(nil)
	}
	defer file.Close()
	entries, _ := file.ReadDir(maxListed)
	var names []string
	for _, entry := range entries {
		name, full, isDir := entry.Name(), filepath.Join(dir, entry.Name()), entry.IsDir()
		if hides != nil && hides(full) {
			continue
		}
		if entry.Type() == fs.ModeSymlink {
			info, err := os.Stat(full)
			isDir = err == nil && info.IsDir()
		}
		if isDir {
			name += "/"
		}
		names = append(names, name)
	}
	index := fuzzy.New(names)
	index.Partial = len(entries) == maxListed
	return index
}

func (c *Composer) finishIndex(msg indexed) {
	for _, l := range []*listing{&c.files.project, &c.files.folder} {
		if l.prefix == msg.prefix {
			*l = listing{prefix: msg.prefix, index: msg.index, made: c.now()}
		}
	}
	// A menu in which the user is choosing stays as it is.
	if m := &c.menu; m.word.mark == '@' && !m.closed && !m.moved {
		if c.matchFiles(false); m.tabbed && len(m.items) > 0 {
			c.complete()
		}
	}
}
