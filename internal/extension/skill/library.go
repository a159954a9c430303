package skill

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/memory"
)

// Config is what a library knows of its session. No function may be nil or call the library.
type Config struct {
	// Sources returns the sources as they are now, and the setting skillOverrides.
	Sources func() ([]Source, map[string]string)
	// Root is the folder in which the session started.
	Root string
	// Denies says whether the model must not be offered a skill.
	Denies func(*Skill) bool
	// Budget returns the bytes that the listing may take.
	Budget func() int
	// Loaded is told of each new catalogue, after the one before it, which may be empty.
	Loaded func(old, now *Catalog)
}

// A Library holds the skills of one conversation. It is safe for concurrent use.
type Library struct {
	config  Config
	catalog atomic.Pointer[Catalog]

	mu sync.Mutex
	// nested are the folders below Root that have been found to hold skills, and looked all that were tried.
	nested []string
	looked map[string]bool
	// waiting are the skills with paths, and active the files of those that a touch has matched.
	waiting []*Skill
	active  map[string]bool
	told    listing
	// stale is true if told may be out of date.
	stale bool
	used  uses
	due   []message.Block
}

// NewLibrary returns at once, and loads the catalogue beside the caller.
func NewLibrary(config Config) *Library {
	l := &Library{config: config, looked: map[string]bool{}, active: map[string]bool{}, told: listing{}}
	l.catalog.Store(&Catalog{})
	l.mu.Lock()
	go func() {
		defer l.mu.Unlock()
		l.load()
	}()
	return l
}

// Fork returns the library of another conversation, without a look at the disk.
func (l *Library) Fork(config Config) *Library {
	l.mu.Lock()
	defer l.mu.Unlock()
	fork := &Library{config: config, nested: slices.Clone(l.nested), looked: maps.Clone(l.looked), waiting: l.waiting, active: map[string]bool{}, told: listing{}}
	fork.catalog.Store(l.Catalog())
	return fork
}

// Catalog never waits. It is complete once any other method has returned.
func (l *Library) Catalog() *Catalog { return l.catalog.Load() }

// Complete returns the catalogue once it has been loaded.
func (l *Library) Complete() *Catalog {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Catalog()
}

// Reload looks at the disk again.
func (l *Library) Reload() *Catalog {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.load()
	return l.Catalog()
}

func (l *Library) load() {
	sources, overrides := l.config.Sources()
	if i := slices.IndexFunc(sources, func(s Source) bool { return s.Scope == Project && s.Dir == filepath.Join(l.config.Root, ".claude") }); i >= 0 {
		for _, folder := range l.nested {
			source := sources[i]
			source.Base = filepath.Join(l.config.Root, folder)
			source.Dir, source.nested = filepath.Join(source.Base, ".claude"), filepath.ToSlash(folder)
			sources = append(sources, source)
		}
	}
	now := Load(sources, overrides)
	l.waiting = slices.DeleteFunc(slices.Clone(now.Skills), func(s *Skill) bool { return len(s.Paths) == 0 })
	l.stale = true
	l.config.Loaded(l.catalog.Swap(now), now)
}

// Touched takes note that a file was read or written, which may bring the
// skills of a folder above it, and those whose paths it matches.
func (l *Library) Touched(path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.touch(path)
}

func (l *Library) touch(path string) {
	known := len(l.nested)
	rest, inside := fspath.Below(l.config.Root, path)
	// The skills that a dependency ships are for its own authors.
	inside = inside && !slices.Contains(strings.Split(filepath.ToSlash(rest), "/"), "node_modules")
	for folder := filepath.Dir(rest); inside && folder != "." && !l.looked[folder]; folder = filepath.Dir(folder) {
		l.looked[folder] = true
		if _, err := os.Stat(filepath.Join(l.config.Root, folder, ".claude", string(skills))); err == nil {
			l.nested = slices.Insert(l.nested, known, folder)
		}
	}
	if len(l.nested) > known {
		l.load()
	}
	for _, s := range l.waiting {
		if !l.active[s.Path] && memory.Covers(s.source.Base, s.Paths, path) {
			l.active[s.Path], l.stale = true, true
		}
	}
}

// offered returns the skills for the listing. Those that a touch has brought
// come first, as the likeliest to be wanted.
func (l *Library) offered() []*Skill {
	var touched, others []*Skill
	for _, s := range l.Catalog().Skills {
		switch {
		case !s.ForModel || len(s.Paths) > 0 && !l.active[s.Path] || l.config.Denies(s):
		case len(s.Paths) > 0 || s.source.nested != "":
			touched = append(touched, s)
		default:
			others = append(others, s)
		}
	}
	return append(touched, others...)
}

// Adopt starts over with a conversation that is new, resumed or rewound, and
// returns what it lacks of the listing.
func (l *Library) Adopt(history []*message.Message) []message.Block {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.told, l.used = readHistory(history)
	l.due = nil
	for _, m := range history {
		for _, b := range m.Blocks {
			if b.Kind == message.KindCall {
				l.touchAgain(gjson.GetBytes(b.Input, "file_path").Str)
			}
		}
	}
	for _, s := range l.waiting {
		if _, listed := l.told[s.Name]; listed {
			l.active[s.Path] = true
		}
	}
	return l.news()
}

func (l *Library) touchAgain(path string) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.config.Root, path)
	}
	l.touch(path)
}

// Compacted returns what a compaction has taken from the history: the listing,
// and the skills that were used, within a tenth of the window.
func (l *Library) Compacted(history []*message.Message, windowTokens int) []message.Block {
	l.mu.Lock()
	defer l.mu.Unlock()
	var held uses
	l.told, held = readHistory(history)
	return append(l.news(), l.used.again(held, 4*windowTokens/10)...)
}

func readHistory(history []*message.Message) (told listing, used uses) {
	told = listing{}
	for _, m := range history {
		for _, b := range m.Blocks {
			if m.Role == message.User && len(m.Said) == 0 {
				told.read(b)
				used = used.read(b)
			}
		}
	}
	return told, used
}

func (l *Library) news() []message.Block {
	l.stale = false
	return l.told.update(l.offered(), l.config.Budget())
}

// Drain returns what has become due: the skills that the model has called for,
// and any change to the listing.
func (l *Library) Drain() []message.Block {
	l.mu.Lock()
	defer l.mu.Unlock()
	due := l.due
	if l.due = nil; l.stale {
		due = append(due, l.news()...)
	}
	return due
}

// Used returns a skill's text as the model is to get it, and remembers it for compactions.
func (l *Library) Used(s *Skill, text string) message.Block {
	l.mu.Lock()
	defer l.mu.Unlock()
	u := use{s.Name, text}
	l.used = l.used.with(u)
	return u.block()
}

// Costs returns the tokens that each skill takes of a fresh listing, by name.
func (l *Library) Costs() map[string]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	costs := map[string]int{}
	for _, e := range fit(l.offered(), l.config.Budget()) {
		costs[e.name] = (len(e.String()) + 4) / 4
	}
	return costs
}

// InUse returns the names of the skills that the conversation has used.
func (l *Library) InUse() (names []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, u := range l.used {
		names = append(names, u.name)
	}
	return names
}
