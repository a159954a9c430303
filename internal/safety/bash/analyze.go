package bash

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rein/rein/internal/fspath"
)

const (
	// maxCommand is the length in bytes of the longest command that is parsed.
	maxCommand = 1 << 20
	// maxDepth bounds the nesting of statements, expansions, wrappers and shells.
	maxDepth = 200
	// Loops, braces and variables can make a command stand for far more text
	// than it has. The analysis handles baseWork bytes of such text, and
	// workPerByte more for each byte of the command.
	baseWork    = 2 << 20
	workPerByte = 32
	// stepWork is the cost of a statement or a word, apart from its text.
	stepWork = 8
)

// Analyze parses a command as bash would and reports what it would do at place.
// It assumes a new shell, with bash's default options and no functions or
// aliases. An error means that the command does not parse.
func Analyze(command string, place Place) (*Script, error) {
	if len(command) > maxCommand {
		return nil, fmt.Errorf("the command has %d bytes, and at most %d can be checked: split it", len(command), maxCommand)
	}
	src, err := parse(command, syntax.LangBash)
	if err != nil {
		return nil, fmt.Errorf("the command is not valid bash: %w", err)
	}
	known := newFacts()
	a := analyze(src, place, known)
	if a.defers && known.count() > 0 {
		// A function or a trap may run after statements that follow it in the
		// text, so it is read again in the light of what they do.
		a = analyze(src, place, known)
	}
	return a.result(command), nil
}

// An analyzer follows a script in the order in which bash would run it, with
// what is certain about the shell at each point.
type analyzer struct {
	shell
	*facts
	place Place
	src   *source

	parts     []*Part
	opaque    string
	inherited string
	stateful  bool

	// tainted has an entry for each variable that is assigned, which is true if
	// it is given text other than a number. Evaluated holds those whose text bash
	// may evaluate. One that is both can run a command from an array subscript.
	tainted   map[string]bool
	evaluated []string
	// downloads counts the parts that fetch from the network.
	downloads int
	// defers is true if the script has code that runs at another time.
	defers bool

	depth, work, unrolled int
}

// A shell is the state that a subshell copies.
type shell struct {
	here positions
	vars *variables
	in   input
	// moved is true if this shell may have changed folder.
	moved bool
	// reading is true once the shell has begun its script.
	reading bool
	// leftAt holds the positions at which the loops around this point may have been left.
	leftAt  positions
	looping bool
	// abort is the first point of the current line at which bash may give up
	// the rest of the line, or nil.
	abort *abortPoint
	// function is the function being defined, and forked is true in a pipeline
	// or a background job within it.
	function string
	forked   bool
	// documents counts the here-documents so far within $(…) or <(…). It is nil outside them.
	documents *int
}

// Facts hold from the point at which they are found to the end of the script.
type facts struct {
	functions map[string]bool
	// arrays holds the variables that may be indexed arrays, and keyed those that
	// may be associative ones.
	arrays, keyed map[string]bool
	// pinned holds the variables whose values can no longer be followed.
	pinned map[string]bool
	// moves is true if the script changes folder at all, and roams if it may
	// do so at any moment.
	moves, roams bool
	// unusual is true if an option has changed how the shell expands words or
	// finds folders.
	unusual bool
	// crossed is true if an output descriptor may stand for a file that was opened
	// for reading. Writing to /dev/stdout would then open that file for writing.
	crossed bool
}

func newFacts() *facts {
	return &facts{functions: map[string]bool{}, arrays: map[string]bool{}, keyed: map[string]bool{}, pinned: map[string]bool{}}
}

func (f *facts) isArray(name string) bool { return f.arrays[name] || f.keyed[name] }

// count grows whenever a fact is found.
func (f *facts) count() int {
	n := len(f.functions) + len(f.arrays) + len(f.keyed) + len(f.pinned)
	for _, found := range []bool{f.moves, f.roams, f.unusual, f.crossed} {
		if found {
			n++
		}
	}
	return n
}

func newAnalyzer(place Place, known *facts, size int) *analyzer {
	place = Place{fspath.ToPosix(place.Dir), fspath.ToPosix(place.Home)}
	return &analyzer{
		shell:    shell{here: positions{{dir: place.Dir}}, vars: &variables{}},
		facts:    known,
		place:    place,
		tainted:  map[string]bool{},
		work:     baseWork + workPerByte*size,
		unrolled: 1,
	}
}

func analyze(src *source, place Place, known *facts) *analyzer {
	a := newAnalyzer(place, known, len(src.text))
	a.script(src)
	for _, name := range a.evaluated {
		// A variable that the script never sets may come from the environment.
		if tainted, assigned := a.tainted[name]; tainted || !assigned && !isLocalName(name) {
			a.hideEvaluated("the text of $" + name)
			break
		}
	}
	return a
}

func (a *analyzer) result(command string) *Script {
	s := &Script{Opaque: a.opaque, Inherited: a.inherited, Stateful: a.stateful || a.moved || a.roams, Parts: make([]Part, 0, len(a.parts)+1)}
	for _, p := range a.parts {
		p.toNative()
		s.Parts = append(s.Parts, *p)
	}
	if s.Opaque != "" && command != "" {
		text := strings.TrimSpace(command)
		s.Parts = append(s.Parts, Part{Text: text, Forms: []string{text}, ExactOnly: true})
	}
	return s
}

// hide records that a program may run that no part names. The first reason stays.
func (a *analyzer) hide(why string) {
	if a.opaque == "" {
		a.opaque = why
	}
}

func (a *analyzer) hideEvaluated(text string) {
	a.hide("bash evaluates " + brief(text) + ", which can run a command")
}

// spend reports whether the analysis can afford n more bytes of work.
func (a *analyzer) spend(n int) bool {
	if a.work -= n; a.work < 0 {
		a.hide("it expands to more than can be checked")
	}
	return a.work >= 0
}

// descend reports whether the analysis can go a level deeper. If so, the caller
// must call ascend.
func (a *analyzer) descend() bool {
	if a.depth >= maxDepth {
		a.hide("it is nested too deeply to check")
		return false
	}
	if !a.spend(stepWork) {
		return false
	}
	a.depth++
	return true
}

func (a *analyzer) ascend() { a.depth-- }

// brief shortens source text for use in a reason.
func brief(text string) string {
	const longest = 60
	end := min(len(text), longest)
	if i := strings.IndexByte(text[:end], '\n'); i >= 0 {
		end = i
	}
	if end == len(text) {
		return strings.ToValidUTF8(text, string(utf8.RuneError))
	}
	return strings.ToValidUTF8(text[:end], "") + "…"
}

// among reports whether word is in a list of words that spaces separate.
func among(word, list string) bool {
	if word == "" || strings.ContainsAny(word, " \t\n") {
		return false
	}
	for start := 0; ; start++ {
		i := strings.Index(list[start:], word)
		if i < 0 {
			return false
		}
		start += i
		if end := start + len(word); (start == 0 || isBlank(list[start-1])) && (end == len(list) || isBlank(list[end])) {
			return true
		}
	}
}
