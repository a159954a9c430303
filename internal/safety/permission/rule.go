package permission

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rein/rein/internal/safety/effect"
)

// maxRuleBytes is the length of the longest rule.
const maxRuleBytes = 16 << 10

// A Source is where rules were written.
type Source struct {
	// Name is a file's path, or a flag.
	Name string
	// Anchor is the folder at which a pattern like /src starts. Empty means the
	// folder in which the session started.
	Anchor string
}

// BuiltIn is the [Source.Name] of the rules that hide the secrets which rein stores.
const BuiltIn = "rein itself"

// A Rule is Tool or Tool(specifier).
type Rule struct {
	// Text is the rule as it was written.
	Text   string
	Source Source

	tool      string
	specifier string
}

// ParseRule parses a rule that is to have a behaviour. Its error says how to mend it.
func ParseRule(text string, behavior Behavior, source Source) (Rule, error) {
	r := Rule{Text: strings.TrimSpace(text), Source: source}
	if err := r.parse(behavior); err != nil {
		return Rule{}, fmt.Errorf("the %s rule %.200q: %w", behavior, text, err)
	}
	return r, nil
}

func (r *Rule) parse(behavior Behavior) error {
	name, rest, hasSpecifier := strings.Cut(r.Text, "(")
	specifier, closed := strings.CutSuffix(rest, ")")
	r.tool, r.specifier = canonicalTool(strings.TrimSpace(name)), strings.TrimSpace(specifier)
	switch {
	case len(r.Text) > maxRuleBytes:
		return fmt.Errorf("it is longer than %d bytes", maxRuleBytes)
	case r.tool == "" || strings.ContainsFunc(r.tool, func(c rune) bool { return !isNameRune(c) }):
		return errors.New("it must be a tool's name, as in Read, or a name and a pattern, as in Bash(git diff *)")
	case hasSpecifier && !closed:
		return errors.New("it must end with )")
	case hasSpecifier && r.specifier == "":
		return fmt.Errorf("its parentheses are empty: write %s for every use of the tool", r.tool)
	case behavior == Allow && strings.Contains(r.tool, "*") && !namesOneServer(r.tool):
		return errors.New("an allow rule may use * in a tool's name only after mcp__server__")
	case behavior == Allow && isPathTool(r.tool) && strings.HasPrefix(r.specifier, "!"):
		return errors.New("only deny and ask rules can have exceptions")
	}
	if right := rightCase(r.tool); right != r.tool {
		return fmt.Errorf("tool names are case-sensitive: write %s", right)
	}
	if r.specifier == "*" && !isPathTool(r.tool) {
		r.specifier = ""
	}
	if runtime.GOOS == "windows" && isPathTool(r.tool) {
		r.specifier = fromWindows(r.specifier)
	}
	if behavior == Allow {
		return r.checkSpecifier(behavior)
	}
	return cmp.Or(r.checkPasted(), r.checkSpecifier(behavior))
}

// checkPasted finds what a word processor, a web page or a wrong encoding has put
// in a rule that restricts, which would look right and match nothing.
func (r *Rule) checkPasted() error {
	for _, c := range r.specifier {
		if c == unicode.ReplacementChar || unicode.Is(unicode.Cf, c) && !unicode.Is(unicode.Join_Control, c) {
			return fmt.Errorf("it holds %U, which is invisible or damaged: type the rule again, and save it as UTF-8", c)
		}
	}
	switch first, size := utf8.DecodeRuneInString(r.specifier); {
	case isPathTool(r.tool) && strings.ContainsRune(`"'“‘`, first) && strings.ContainsAny(r.specifier[size:], `"'”’`):
		return errors.New("its path is in quotes: leave them out, even if it has spaces")
	case effect.IsShellTool(r.tool) && slices.ContainsFunc(strings.Split(r.specifier, "*"), hasCurlyQuotes):
		return errors.New("it has curly quotes: write straight ones")
	case effect.IsShellTool(r.tool) && slices.ContainsFunc(strings.Fields(r.specifier), startsWithLongDash):
		return errors.New("it has a long dash in front of an option: write - or --")
	}
	return nil
}

// hasCurlyQuotes spares one that stands alone between stars, since that is what the rule is about.
func hasCurlyQuotes(piece string) bool {
	return strings.ContainsAny(piece, "“”‘") && utf8.RuneCountInString(piece) > 1
}

func startsWithLongDash(word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	return strings.ContainsRune("‐‑–—−", first) && size < len(word)
}

func (r *Rule) checkSpecifier(behavior Behavior) error {
	switch _, _, isParameter := r.parameter(); {
	case r.specifier == "", effect.IsShellTool(r.tool), r.tool == "Agent", r.tool == "Skill":
		return nil
	case isPathTool(r.tool):
		return checkPathPattern(r.specifier)
	case r.tool == "WebFetch" && !isParameter:
		return errors.New("write it as WebFetch(domain:example.com)")
	case r.tool == "WebFetch" && strings.HasPrefix(r.specifier, "domain:") && strings.Contains(r.specifier, "/"):
		return errors.New("name only the host, as in WebFetch(domain:example.com)")
	case behavior != Allow && !isParameter && strings.HasPrefix(r.tool, "mcp__"):
		return fmt.Errorf("write %s, or %s(parameter:value)", r.tool, r.tool)
	}
	return nil
}

func isNameRune(c rune) bool {
	return unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("_-.:*", c)
}

func namesOneServer(tool string) bool {
	server, _, hasTool := strings.Cut(strings.TrimPrefix(tool, "mcp__"), "__")
	return strings.HasPrefix(tool, "mcp__") && hasTool && server != "" && !strings.Contains(server, "*")
}

func canonicalTool(name string) string {
	switch name {
	case "Task":
		return "Agent"
	case "KillShell":
		return "TaskStop"
	}
	return name
}

// rightCase catches a deny of "bash", which would otherwise deny nothing.
func rightCase(tool string) string {
	for _, name := range []string{"Bash", "PowerShell", "Read", "Edit", "Write", "Glob", "Grep", "LSP", "NotebookEdit", "WebFetch", "WebSearch", "Agent", "Skill"} {
		if strings.EqualFold(name, tool) {
			return name
		}
	}
	return tool
}

func isReadTool(tool string) bool {
	return tool == "Read" || tool == "Grep" || tool == "Glob" || tool == "LSP"
}

func isEditTool(tool string) bool {
	return tool == "Edit" || tool == "Write" || tool == "MultiEdit" || tool == "NotebookEdit"
}
func isPathTool(tool string) bool { return isReadTool(tool) || isEditTool(tool) }

// namesTool reports whether the rule's name covers a tool. Read and Edit stand
// for every tool that reads or edits, and mcp__server for all of that server's.
func (r *Rule) namesTool(tool string) bool {
	switch {
	case r.tool == "Read":
		return isReadTool(tool)
	case r.tool == "Edit":
		return isEditTool(tool)
	case strings.HasPrefix(r.tool, "mcp__") && strings.Count(r.tool, "__") == 1 && strings.HasPrefix(tool, r.tool+"__"):
		return true
	}
	return r.tool == tool || strings.Contains(r.tool, "*") && newWildcard(r.tool).matches(tool)
}

// parameter reads the specifier as name:value.
func (r *Rule) parameter() (name, value string, ok bool) {
	name, value, ok = strings.Cut(r.specifier, ":")
	isWord := name != "" && !strings.ContainsFunc(name, func(c rune) bool { return c != '_' && c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	return name, strings.TrimSpace(value), ok && isWord
}

// SplitList splits the values of a flag such as --allowedTools at the commas
// and spaces that are not inside parentheses.
func SplitList(values ...string) []string {
	var items []string
	for _, value := range values {
		depth := 0
		items = append(items, strings.FieldsFunc(value, func(c rune) bool {
			switch c {
			case '(':
				depth++
			case ')':
				depth = max(depth-1, 0)
			}
			return depth == 0 && (c == ',' || unicode.IsSpace(c))
		})...)
	}
	return items
}

// A wildcard is a pattern in which * stands for any text, and \* for a star.
// It holds the literal pieces between the stars.
type wildcard []string

func newWildcard(pattern string) wildcard { return splitWildcard(pattern, `\`) }

func splitWildcard(pattern, escape string) wildcard {
	pieces := wildcard{""}
	for i, piece := range strings.Split(pattern, "*") {
		last := &pieces[len(pieces)-1]
		switch before, escaped := strings.CutSuffix(*last, escape); {
		case i == 0:
			*last = piece
		case escaped:
			*last = before + "*" + piece
		default:
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

func (w wildcard) isExact() bool { return len(w) == 1 }

func (w wildcard) matches(text string) bool {
	text, ok := strings.CutPrefix(text, w[0])
	if !ok || w.isExact() {
		return ok && text == ""
	}
	for _, piece := range w[1 : len(w)-1] {
		if _, text, ok = strings.Cut(text, piece); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, w[len(w)-1])
}
