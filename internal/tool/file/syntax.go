package file

import (
	"encoding/json"
	"errors"
	"fmt"
	goparser "go/parser"
	"go/token"
	"io"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"

	"github.com/rein/rein/internal/phrase"
)

const (
	maxParsedBytes = 4 << 20
	// The parsers of shell and of JSON with comments recurse without a limit of
	// their own, and a stack overflow cannot be recovered from.
	maxJSONCBytes = 512 << 10
	maxNesting    = 10_000
)

// A grammar is one way in which a file may be well formed.
type grammar struct {
	name  string
	parse func(text string) error
	limit int // on the size of text
}

// guardSyntax refuses a change after which a file no longer parses. The note
// says if the file could not be checked.
func guardSyntax(path, before, after string) (note string, err error) {
	for _, g := range grammarsOf(path, after) {
		if max(len(before), len(after)) > g.limit {
			return fmt.Sprintf("Its syntax was not checked, as it is over %s.", phrase.Size(int64(g.limit))), nil
		}
		fault := g.parse(after)
		if fault == nil {
			break
		}
		if g.parse(before) == nil {
			return "", refusef("This change would break the %s syntax of %s, so the file was left as it was: %.500s%s\n"+
				"Correct it, and make parts that depend on each other in one call.", g.name, path, fault.Error(), quoteFault(after, fault))
		}
	}
	return "", nil
}

// grammarsOf lists the grammars that a file may follow, the strictest first.
func grammarsOf(path, text string) []grammar {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".go":
		return []grammar{{"Go", parseGo, maxParsedBytes}}
	case ".json", ".jsonc", ".ipynb":
		if allowsComments(path) {
			return []grammar{{"JSON", parseJSONC, maxJSONCBytes}}
		}
		return []grammar{{"JSON", parseJSON, maxFileBytes}, {"JSON", parseJSONC, maxJSONCBytes}}
	case ".yaml", ".yml":
		// Helm's and Ansible's templates are YAML only once they are filled in.
		if strings.Contains(filepath.ToSlash(path), "/templates/") && (strings.Contains(text, "{{") || strings.Contains(text, "{%")) {
			return nil
		}
		return []grammar{{"YAML", parseYAML, maxParsedBytes}}
	}
	if isShellScript(path, text) {
		return []grammar{{"shell", parseShell, maxParsedBytes}}
	}
	return nil
}

// allowsComments reports whether the programs that read a JSON file are known
// to take comments and trailing commas.
func allowsComments(path string) bool {
	name, folder := strings.ToLower(filepath.Base(path)), filepath.Base(filepath.Dir(path))
	for _, prefix := range []string{"tsconfig", "jsconfig", "devcontainer.", ".devcontainer.", ".eslintrc", "deno.", "turbo."} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return strings.HasSuffix(name, ".jsonc") || folder == ".vscode" || folder == ".zed"
}

// isShellScript goes by the shebang if there is one: zsh, for one, has a grammar of its own.
func isShellScript(path, text string) bool {
	shebang, ok := strings.CutPrefix(text, "#!")
	if !ok {
		return filepath.Ext(path) == ".sh" || filepath.Ext(path) == ".bash"
	}
	shebang, _, _ = strings.Cut(shebang, "\n")
	for word := range strings.FieldsSeq(shebang) {
		if program := filepath.Base(word); program != "env" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			return program == "sh" || program == "bash" || program == "dash" || program == "ash"
		}
	}
	return false
}

func parseGo(text string) error {
	_, err := goparser.ParseFile(token.NewFileSet(), "", text, goparser.SkipObjectResolution)
	return atLine(err)
}

func parseShell(text string) error {
	_, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(shallowReader{strings.NewReader(text)}, "")
	if _, positioned := errors.AsType[syntax.ParseError](err); positioned {
		return atLine(err)
	}
	return err
}

// A shallowReader fails when it is called from deep in the stack. Counting
// brackets would not do for shell, which nests in many other ways.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	if runtime.Callers(maxNesting, make([]uintptr, 1)) > 0 {
		return 0, errors.New("it is nested too deeply")
	}
	return r.Reader.Read(p[:min(len(p), 1<<10)])
}

// atLine words an error that starts with "line:column".
func atLine(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %w", err)
}

func parseJSON(text string) error {
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+strings.Count(text[:max(0, fault.Offset-1)], "\n"), err)
	}
	return err
}

func parseJSONC(text string) error {
	if err := checkNesting(text); err != nil {
		return err
	}
	_, err := hujson.Parse([]byte(text + "\n")) // A comment must end in a line end.
	return err
}

// parseYAML stops at nodes, in which aliases are not expanded.
func parseYAML(text string) error {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		if err := decoder.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func checkNesting(text string) error {
	depth := 0
	for _, b := range []byte(text) {
		switch b {
		case '(', '[', '{':
			if depth++; depth > maxNesting {
				return fmt.Errorf("brackets are nested over %d deep", maxNesting)
			}
		case ')', ']', '}':
			depth = max(0, depth-1)
		}
	}
	return nil
}

// quoteFault shows the lines around the one that an error names, since the
// model cannot read a text that was never written.
func quoteFault(text string, fault error) string {
	found := regexp.MustCompile(`line (\d+)`).FindStringSubmatch(fault.Error())
	if found == nil {
		return ""
	}
	lines := strings.Split(text, "\n")
	line, _ := strconv.Atoi(found[1]) // A number out of range is clamped.
	line = min(line, len(lines))
	first := max(1, line-quotedContext)
	return "\nIt would have read:\n" + quote(lines[first-1:min(len(lines), line+quotedContext)], first)
}
