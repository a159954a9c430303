package frontmatter

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein/internal/textfile"
)

func header(text string) Fields {
	fields, _ := Parse("---\n" + text + "\n---\nbody")
	return fields
}

func TestParse(t *testing.T) {
	for _, c := range []struct{ name, text, value, body string }{
		{"plain", "---\na: 1\n---\nbody\n---\nmore", "1", "body\n---\nmore"},
		{"CRLF", "---\r\na: x: y\r\n---\r\nbody\r\n", "x: y", "body\n"},
		{"blank lines and spaces", "\n\n--- \na: 1\n\n---\t\nbody", "1", "body"},
		{"indented, and no YAML", "---\n  b: 1\n\n  a: x: y\n---\nbody", "x: y", "body"},
		{"longer rules, and other spaces", "\u00a0----\u00a0\na: 1\n----\nbody", "1", "body"},
		{"an indented rule closes", "---\na: 1\n  ---\n\n# Title\n---\nmore", "1", "\n# Title\n---\nmore"},
		{"or is part of a value", "---\nb: |\n  ---\n  x\n  ---\na: 1\n---\nbody", "1", "body"},
		{"no body", "---\na: 1\n---", "1", ""},
		{"empty", "---\n---\nbody", "", "body"},
		{"none", "a: 1\n---\n", "", "a: 1\n---\n"},
		{"never closed", "---\na: 1\nbody", "", "---\na: 1\nbody"},
		{"a banner", "-----\nIMPORTANT: keep this\n-----\nbody", "", "-----\nIMPORTANT: keep this\n-----\nbody"},
		{"prose between rules", "---\nKeep this.\n---\nbody", "", "---\nKeep this.\n---\nbody"},
	} {
		if fields, body := Parse(c.text); fields.Text("a") != c.value || body != c.body {
			t.Errorf("%s: got %q and %q", c.name, fields.Text("a"), body)
		}
	}
}

func TestAHeaderThatIsNotReadIsAFault(t *testing.T) {
	for text, want := range map[string]error{
		"---\nname: a\nbody": ErrUnclosed,
		"---\na: " + strings.Repeat("x", maxHeaderBytes) + "\n---\n": ErrUnclosed,
		"# Title\n\n---\nname: a\n---\nbody":                         ErrLate,
		"# Title\n\n---\nNote: a\n":                                  nil,
		"-----\nNote: a\n":                                           nil,
		"A post starts with:\n```yaml\n---\ntitle: a\n---\n```":      nil,
		"```markdown\n---\nname: a\n---\n```":                        ErrLate,
		"---\nProse.":                                                nil,
	} {
		if fields, _ := Parse(text); !errors.Is(fields.Fault, want) {
			t.Errorf("%.40q gives %v, want %v", text, fields.Fault, want)
		}
	}
}

func TestNoDeniedToolIsLost(t *testing.T) {
	got := header("x: &x A\ndisallowed-tools: B\ndisallowed_tools: [C]\ndisallowedTools: *x\nDisallowed-Tools:\n  - D(a b)").Denied()
	if slices.Sort(got); !slices.Equal(got, []string{"A", "B", "C", "D(a b)"}) {
		t.Errorf("got %q", got)
	}
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"a: [x] [y] | --z":         "[x] [y] | --z",
		"a: [x]":                   "[x]",
		"a: Use when: it fails":    "Use when: it fails",
		"a: `go` does it":          "`go` does it",
		`a: "x" and "y"`:           `"x" and "y"`,
		"a: fix #12":               "fix",
		"a: “x”":                   "x",
		"a: “x” or “y”":            "“x” or “y”",
		"a: 007":                   "007",
		"a:":                       "",
		"A : one":                  "one",
		"a:one":                    "one",
		"a: one\na: two":           "two",
		"b: &x one\na: *x":         "one",
		"a: >\n  one\n  two":       "one two",
		"b: [\na: |\n\tone\n\ttwo": "one\ntwo",
		"b: *\na: 'it''s'":         "it's",
		"a: See:\n<example>\nuser: hi\n</example>\nb: 1": "See:\n<example>\nuser: hi\n</example>",
		"b: x: an <example> tag\na: 1":                   "1",
	} {
		if got := header(text).Text("a"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestList(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n  - \"**/*.go\"\n  - x y":      "**/*.go|x y",
		"a:\n  - **/*.go # why\n  - '*.ts'": "**/*.go|*.ts",
		"a:\n- *.go\n# no\n- x\nb: 1":       "*.go|x",
		"a:\n\t- x\n\t- y":                  "x|y",
		"a:\n  - {x,y}\n  - !z":             "{x,y}|!z",
		"a: src/*.{ts,tsx}, lib/**":         "src/*.{ts,tsx}|lib/**",
		"a: {x,y}/**":                       "{x,y}/**",
		"a: [*.go, *.ts]":                   "*.go|*.ts",
		"a: [\n  *.go,\n  *.ts\n]":          "*.go|*.ts",
		`a: "x", "y"`:                       "x|y",
		"a: “x”":                            "x",
		"a: []":                             "",
		"a:\n  -\n  - x":                    "x",
	} {
		if got := strings.Join(header(text).List("a"), "|"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
	if got := header("tools: Read Bash(git add, rm *), *").Words("tools"); !slices.Equal(got, []string{"Read", "Bash(git add, rm *)", "*"}) {
		t.Errorf("got the words %q", got)
	}
}

func TestBoolHasAndDecode(t *testing.T) {
	fields := header("a: Yes\nb: 0\nc: maybe\nempty:\nbad: [\nmaxTurns: 3\nhooks:\n  Stop: [x]")
	if !fields.Bool("a", false) || fields.Bool("b", true) || !fields.Bool("c", true) || !fields.Has("empty") || fields.Has("d") || !fields.Has("maxTurns") {
		t.Errorf("got %+v", fields)
	}
	var hooks map[string][]string
	if err := fields.Decode("hooks", &hooks); err != nil || !slices.Equal(hooks["Stop"], []string{"x"}) {
		t.Errorf("got %v, %v", hooks, err)
	}
	if fields.Decode("bad", &hooks) == nil || fields.Decode("missing", &hooks) != nil {
		t.Error("only a value that is not YAML is an error")
	}
}

func allOf(fields Fields) map[string]field {
	if fields.all == nil {
		return nil
	}
	return fields.all()
}

func FuzzSimpleFieldsAgreeWithYAML(f *testing.F) {
	for _, seed := range []string{"a: One, [two]\nb: \"x: y\"\nc:\n  d: e", "a: null\nb: 'x'\n\"c\": d", "a: x\n  y\n# no\nb: é #1", "a: \"x\nb: y\"", "a  ::"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		fields := header(text)
		slow := Fields{all: fields.all}
		for key := range allOf(fields) {
			if !fields.Has(key) || fields.Prose(key) != slow.Prose(key) || !slices.Equal(fields.List(key), slow.List(key)) {
				t.Fatalf("%q is %q, but %q to YAML", key, fields.Prose(key), slow.Prose(key))
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("---\na: [x] [y]\nb:\n  - *.go\n---\nbody")
	f.Add("---\na: &a [*a]\nb: <example>\nuser: x\n</example>\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		fields, body := Parse(text)
		if !strings.HasSuffix(textfile.Unix(text), body) {
			t.Fatalf("the body %q is not the end of the text", body)
		}
		for key := range allOf(fields) {
			var value any
			_ = fields.Decode(key, &value)
			if slices.Contains(fields.List(key), "") || slices.Contains(fields.Words(key), "") {
				t.Fatalf("%q has an empty item", key)
			}
		}
	})
}
