package permission

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

const globCharacters = `*?[{\`

// A pathRule is a Read(...) or Edit(...) rule: a gitignore pattern below a folder.
type pathRule struct {
	*Rule
	// pattern is one reading of the rule's specifier.
	pattern string
	// folders are the literal start of the pattern, as written and with links
	// resolved. Each ends in a slash.
	folders []string
	// glob is the rest. If it is empty, the rule names the folder itself.
	glob string
	// needle is text that every match holds, which is cheaper to look for.
	needle string
	// coversBelow is true if all that lies below a match matches too.
	coversBelow bool
	// exceptions are the !patterns that follow the rule in its own list.
	exceptions []*pathRule
	twins      twins
}

func checkPathPattern(specifier string) error {
	if !doublestar.ValidatePattern(strings.TrimPrefix(specifier, "!")) {
		return errors.New(`its pattern has an unclosed [ or {, or ends in \: put \ before a bracket that is part of a name`)
	}
	return nil
}

// newPathRule compiles a pattern. One that restricts is read as widely as it
// can be meant, and [folded]; one that allows, as narrowly.
func newPathRule(rule *Rule, pattern string, restricts bool, at Places, disk Disk) *pathRule {
	reading := pattern
	folder, pattern, anyDepth := anchor(pattern, rule.Source, restricts, at)
	var segments []string
	if pattern = path.Clean(pattern); pattern != "." {
		segments = strings.Split(pattern, "/")
	}
	if anyDepth {
		segments = slices.Insert(segments, 0, "**")
	}
	for len(segments) > 0 && !strings.ContainsAny(segments[0], globCharacters) {
		folder, segments = filepath.Join(folder, segments[0]), segments[1:]
	}
	r := &pathRule{Rule: rule, pattern: reading, glob: strings.Join(segments, "/"), twins: at.twins(restricts)}
	r.coversBelow = restricts || len(segments) == 0 || !strings.ContainsAny(segments[len(segments)-1], "*?[")
	for _, f := range slices.Compact([]string{folder, disk.Resolve(folder)}) {
		r.folders = append(r.folders, strings.TrimSuffix(slashed(f, restricts), "/")+"/")
	}
	if restricts {
		r.glob = folded(r.glob)
	}
	if !strings.ContainsAny(r.glob, `[{\`) {
		for piece := range strings.FieldsFuncSeq(r.glob, func(c rune) bool { return c == '*' || c == '?' || c == '/' }) {
			if len(piece) > len(r.needle) {
				r.needle = piece
			}
		}
	}
	return r
}

// anchor splits a pattern into the folder at which it starts and the rest.
func anchor(pattern string, source Source, restricts bool, at Places) (folder, rest string, anyDepth bool) {
	switch {
	case strings.HasPrefix(pattern, "//"):
		rest = strings.TrimLeft(pattern, "/")
		if drive, below, _ := strings.Cut(rest, "/"); filepath.VolumeName(at.Root) != "" && len(drive) == 1 {
			return drive + `:\`, below, false
		}
		return filepath.VolumeName(at.Root) + string(filepath.Separator), rest, false
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		return at.Home, "." + pattern[1:], false
	case strings.HasPrefix(pattern, "/") && source.Anchor != "":
		return source.Anchor, "." + pattern, false
	case strings.HasPrefix(pattern, "/"):
		return at.Root, "." + pattern, false
	}
	name := path.Clean(pattern)
	if restricts {
		name = strings.TrimSuffix(name, "/**")
	}
	isBareName := !strings.Contains(name, "/") && name != "." && name != ".."
	return at.Root, pattern, isBareName && (restricts || !strings.HasPrefix(pattern, "./"))
}

// slashed returns a path in the form in which rules match it.
func slashed(file string, fold bool) string {
	if fold {
		file = folded(file)
	}
	return filepath.ToSlash(file)
}

// folded gives one spelling to names that look alike, or that macOS takes for
// one: in another case, with accents composed or not, or with a non-breaking space.
func folded(name string) string {
	return strings.ReplaceAll(strings.ToLower(norm.NFC.String(name)), "\u00a0", " ")
}

func (r *pathRule) matchesAsWritten(file string) bool {
	if !strings.Contains(file, r.needle) {
		return false
	}
	for _, folder := range r.folders {
		rest, below := strings.CutPrefix(file, folder)
		if !below && file != folder[:len(folder)-1] {
			continue
		}
		if r.glob == "" || r.glob == "**" || below && (doublestar.MatchUnvalidated(r.glob, rest) ||
			r.coversBelow && doublestar.MatchUnvalidated(r.glob+"/**", rest)) {
			return !slices.ContainsFunc(r.exceptions, func(e *pathRule) bool { return e.matches(file) })
		}
	}
	return false
}

func (r *pathRule) mayMatchBelowAsWritten(folder string) bool {
	folder = strings.TrimSuffix(folder, "/") + "/"
	return slices.ContainsFunc(r.folders, func(f string) bool { return strings.HasPrefix(f, folder) || strings.HasPrefix(folder, f) })
}

// pathRules are the rules of one behaviour for reading, or for editing.
type pathRules struct {
	restricts bool
	rules     []*pathRule
}

func (p *pathRules) add(rule *Rule, at Places, disk Disk) {
	pattern, isException := strings.CutPrefix(rule.specifier, "!")
	if p.restricts && at.OwnHome != "" && strings.HasPrefix(pattern, "~/") { // It may lead into the project, and so into its copy.
		own := *rule
		own.specifier = strings.Replace(rule.specifier, "~", "/"+filepath.ToSlash(at.OwnHome), 1)
		p.add(&own, at, disk)
	}
	r := newPathRule(rule, pattern, p.restricts, at, disk)
	if !isException {
		p.rules = append(p.rules, r)
		if p.restricts {
			for _, other := range otherReadings(pattern) {
				p.rules = append(p.rules, newPathRule(rule, other, true, at, disk))
			}
		}
		return
	}
	exceptions := []*pathRule{r}
	for _, plain := range plainReadings(pattern) {
		exceptions = append(exceptions, newPathRule(rule, plain, true, at, disk))
	}
	// An exception binds only its own file's rules: a project cannot lift the user's.
	for _, earlier := range p.rules {
		if earlier.Source == rule.Source {
			earlier.exceptions = append(earlier.exceptions, exceptions...)
		}
	}
}

// otherReadings returns what else the writer of a rule that restricts may well mean.
func otherReadings(pattern string) []string {
	readings := append([]string{pattern}, plainReadings(pattern)...)
	// "/etc/x" is relative to its source, but could be the real /etc/x.
	if len(pattern) > 1 && pattern[0] == '/' && !strings.ContainsAny(pattern[1:2], "/*?[{") {
		for _, reading := range readings {
			readings = append(readings, "/"+reading)
		}
	}
	return readings[1:]
}

// plainReadings returns the patterns in which brackets, and then braces too, stand
// for themselves: folders have names such as [id] and {{name}}.
func plainReadings(pattern string) []string {
	if !strings.ContainsAny(pattern, "[{") || strings.Contains(pattern, `\`) {
		return nil
	}
	brackets := strings.NewReplacer("[", `\[`, "]", `\]`).Replace(pattern)
	return slices.Compact([]string{pattern, brackets, strings.NewReplacer("{", `\{`, "}", `\}`).Replace(brackets)})[1:]
}

// first returns a rule that matches any of the paths, or nil.
func (p *pathRules) first(files ...string) *Rule {
	if len(p.rules) == 0 {
		return nil
	}
	for _, file := range files {
		file = slashed(file, p.restricts)
		// The rules share their twins, and a search asks about every file.
		original, _ := p.rules[0].twins.of(file)
		for _, r := range p.rules {
			if original == "" && r.matchesAsWritten(file) || original != "" && r.matches(file) {
				return r.Rule
			}
		}
	}
	return nil
}

func (p *pathRules) mayMatchBelow(folder string) bool {
	folder = slashed(folder, p.restricts)
	return slices.ContainsFunc(p.rules, func(r *pathRule) bool { return r.mayMatchBelow(folder) })
}

// namesSecret reports whether a rule covers a file for secrets on purpose, as
// .env* and ~/.ssh/** do, rather than along with all that lies beside it.
func (p *pathRules) namesSecret(file string) bool {
	file = slashed(file, p.restricts)
	return slices.ContainsFunc(p.rules, func(r *pathRule) bool {
		return r.matches(file) && (holdsSecrets("/"+r.specifier) || !r.matches(path.Join(path.Dir(file), "any-other-file")))
	})
}
