package role

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/frontmatter"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/plain"
)

// source returns a folder whose agents are some files.
func source(t testing.TB, scope string, files map[string]string) skill.Source {
	t.Helper()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for name, text := range files {
		path := filepath.Join(dir, "agents", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s := skill.Source{Scope: scope, Dir: dir}
	if scope == skill.Plugin {
		s.Plugin = &extension.Plugin{Name: "kit", Root: dir, Agents: []string{filepath.Join(dir, "agents")}, Options: map[string]string{"key": "SECRET"}, Secrets: []string{"key"}}
	}
	return s
}

func agent(name, more string) string {
	return "---\nname: " + name + "\ndescription: When\n" + more + "\n---\nHow\n"
}

func loadOne(t *testing.T, text string) *Catalog {
	t.Helper()
	return Load([]skill.Source{source(t, skill.User, map[string]string{"file.md": text})}, nil)
}

func fromFlag(text string) ([]*Role, error) {
	doc, err := jsonc.Parse("--agents", []byte(text))
	if err != nil {
		return nil, err
	}
	return ParseFlag(doc, "--agents")
}

// same compares all but the origin.
func same(t *testing.T, got *subagent.Definition, want subagent.Definition) {
	t.Helper()
	whole := *got
	whole.Prompt, _ = got.SystemPrompt()
	if whole.Scope, whole.Path, whole.ReadPrompt = "", "", nil; !reflect.DeepEqual(whole, want) {
		t.Errorf("got  %#v\nwant %#v", whole, want)
	}
}

const everyField = `tools: Read, Bash, Task(a, b), mcp__db__*
disallowedTools: [Write, mcp__*]
model: openai/big
effort: High
permissionMode: acceptedits
maxTurns: 7
background: yes
isolation: worktree
color: Red
skills:
  - lint
  - kit:ship
memory: project
omitClaudeMd: true
initialPrompt: Fix #12
hooks:
  Stop: [{hooks: [{type: command, command: check}]}]
mcpServers:
  - github
  - db: {command: serve}
version: 3`

func withEveryField() subagent.Definition {
	return subagent.Definition{Name: "all", Description: "When", Prompt: "How", Tools: []string{"Read", "Bash", "Agent", "mcp__db"}, Agents: []string{"a", "b"},
		DisallowedTools: []string{"Write", "mcp__*"}, Model: "openai/big", Effort: "high", Mode: "acceptEdits", MaxTurns: 7, Background: true, Isolation: "worktree",
		Color: "red", Skills: []string{"lint", "kit:ship"}, Memory: "project", NoInstructions: true, InitialPrompt: "Fix #12",
		Hooks: json.RawMessage(`{"Stop":[{"hooks":[{"command":"check","type":"command"}]}]}`), Servers: []string{"github"}, OwnServers: json.RawMessage(`{"db":{"command":"serve"}}`)}
}

func TestEveryFieldIsReadFromAFileAndFromJSON(t *testing.T) {
	given, err := fromFlag(`{"all": {"description": "When", "prompt": "How", "tools": ["Read", "Bash", "Agent(a, b)", "mcp__db"], "disallowedTools": "Write, mcp__*",
		"model": "openai/big", "effort": "high", "permissionMode": "acceptEdits", "maxTurns": 7, "background": true, "isolation": "worktree", "color": "red",
		"skills": ["lint", "kit:ship"], "memory": "project", "omitClaudeMd": true, "initialPrompt": "Fix #12", "unknown": 1, // A comment.
		"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "check"}]}]}, "mcpServers": ["github", {"db": {"command": "serve"}}]}}`)
	if err != nil {
		t.Fatal(err)
	}
	text := agent("all", everyField)
	for _, c := range []*Catalog{Load(nil, given), loadOne(t, text), loadOne(t, "\uFEFF\n"+strings.ReplaceAll(text, "\n", " \r\n"))} {
		if same(t, c.Definitions[0], withEveryField()); c.Problems != nil || c.Notes != nil {
			t.Errorf("got %v and %v", c.Problems, c.Notes)
		}
	}
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	type d = subagent.Definition
	for _, c := range []struct {
		header, note string
		want         d
	}{
		{"description: Use when: it breaks, or #12 does\ntools: Read Grep", "", d{Description: "Use when: it breaks, or #12 does", Tools: []string{"Read", "Grep"}}},
		{"description: Use it.\n<example>\nuser: hi\nmodel: x\n</example>\ntools: Read", "", d{Description: "Use it.\n<example>\nuser: hi\nmodel: x\n</example>", Tools: []string{"Read"}}},
		{`description: One\nTwo`, "", d{Description: "One\nTwo"}},
		{`description: "a" and "b"`, "", d{Description: `"a" and "b"`}},
		{"description: 12\nmodel: Sonnet", "", d{Description: "12", Model: "sonnet"}},
		{"disallowedTools:\u00a0Write,\u00a0Edit", "", d{DisallowedTools: []string{"Write", "Edit"}}},
		{"tools: *", "", d{}},
		{"tools: Read, *", "", d{}},
		{"tools: All tools\nmodel: inherit", "", d{}},
		{"tools: []", "", d{Tools: []string{}}},
		{"tools:", "", d{Tools: []string{}}},
		{"tools: ['codebase', 'edit/editFiles', Read]", "", d{Tools: []string{"codebase", "edit/editFiles", "Read"}}},
		{"tools: Bash(git diff *), Bash(git log *)", "the whole tool", d{Tools: []string{"Bash"}}},
		{"disallowed-tools: Bash(rm *)", "the whole tool", d{DisallowedTools: []string{"Bash"}}},
		{"allowed-tools: Read", "write tools", d{}},
		{"model: Claude Sonnet 4.5", "not a model's id", d{}},
		{"permissionMode: manual", "", d{Mode: "default"}},
		{"permissionMode: ask", "choose one of default", d{}},
		{"maxTurns: many", "a whole number", d{}},
		{"background: sometimes", "true or false", d{}},
		{"memory: true", "choose one of user", d{}},
		{"mcpServers: a, b", "", d{Servers: []string{"a", "b"}}},
		{"mcpServers:\n  db:\n    command: serve", "", d{OwnServers: json.RawMessage(`{"db":{"command":"serve"}}`)}},
	} {
		t.Run(c.header, func(t *testing.T) {
			catalog := loadOne(t, agent("My Agent", c.header))
			if c.want.Name, c.want.Prompt = "My Agent", "How"; c.want.Description == "" {
				c.want.Description = "When"
			}
			same(t, catalog.Definitions[0], c.want)
			if notes := fmt.Sprint(catalog.Notes); !strings.Contains(notes, c.note) || c.note == "" && catalog.Notes != nil {
				t.Errorf("got the notes %s, want %q", notes, c.note)
			}
		})
	}
}

func TestAFileThatDefinesNothingSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		"---\ndescription: When\n---\nHow":   "no name",
		"---\nname: a\n---\nHow":             "no description",
		"---\nname: a\ntools: Read\nHow":     "never closed",
		agent("fork", ""):                    "a copy of the caller",
		agent("a:b", ""):                     "colon",
		agent("a", "hooks: guard.sh"):        "hooks must be",
		agent("a", "hooks:\n  Stop: [{a"):    "hooks must be",
		agent("a", "mcpServers: [[nested]]"): "mcpServers must be",
	} {
		c := loadOne(t, text)
		if _, err := c.Find("file"); len(c.Definitions) != len(builtIn()) || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if c := loadOne(t, "# Our agents"); c.Problems != nil || len(c.Notes) != 1 {
		t.Errorf("a file of prose gives %v and %v", c.Problems, c.Notes)
	}
	for text, want := range map[string]string{
		`[]`:                             "must be an object",
		`{"description": "When"}`:        "is not an agent",
		`{"a": {"description": "When"}}`: `no "prompt"`,
		`{"a": {"prompt": "How"}}`:       "no description",
		`{"a": {"tools": {"Read": 1}}}`:  "cannot be a JSON object",
		`{"a": {"prompt": ["How"]}}`:     "cannot be a JSON array",
	} {
		if _, err := fromFlag(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestTheOrderOfClashes(t *testing.T) {
	files := map[string]string{"deep/any.md": agent("Explore", "")}
	user, near, far, managed := source(t, skill.User, files), source(t, skill.Project, files), source(t, skill.Project, files), source(t, skill.Managed, files)
	given, _ := fromFlag(`{"Explore": {"description": "When", "prompt": ""}}`)
	for _, c := range []struct {
		sources  []skill.Source
		given    []*Role
		want     string
		shadowed int
	}{
		{[]skill.Source{managed, user, near, far}, given, managed.Dir, 4},
		{[]skill.Source{user, near, far}, given, "--agents", 3},
		{[]skill.Source{user, near, far}, nil, near.Dir, 2},
		{[]skill.Source{user}, nil, user.Dir, 0},
	} {
		catalog := Load(c.sources, c.given)
		if d, _ := catalog.Find("Explore"); !strings.HasPrefix(d.Path, c.want) || len(catalog.Notes) != c.shadowed || len(catalog.Definitions) != len(builtIn()) {
			t.Errorf("got %s and %v, want %s", d.Path, catalog.Notes, c.want)
		}
	}
}

func TestAPluginsAgents(t *testing.T) {
	kit := source(t, skill.Plugin, map[string]string{
		"a.md":        agent("all", everyField),
		"db/other.md": "---\nname: tuner\ndescription: When\n---\nSee ${CLAUDE_PLUGIN_ROOT} ${user_config.key}",
		"bare.md":     "# Helps out\nHow",
		"README.md":   "About these agents",
	})
	c := Load([]skill.Source{kit}, nil)
	want := withEveryField()
	want.Name, want.Mode, want.Hooks, want.Servers, want.OwnServers = "kit:all", "", nil, nil, nil
	same(t, c.Definitions[0], want)
	same(t, c.Definitions[1], subagent.Definition{Name: "kit:bare", Description: "Helps out", Prompt: "# Helps out\nHow"})
	same(t, c.Definitions[2], subagent.Definition{Name: "kit:db:tuner", Description: "When", Prompt: "See " + kit.Dir + " [secret]"})
	if d, _ := c.Find("Tuner"); d != c.Definitions[2] || len(c.Definitions) != 3+len(builtIn()) || !strings.Contains(fmt.Sprint(c.Notes), "ignored in a plugin") {
		t.Errorf("got %v of %d, and %v", d, len(c.Definitions), c.Notes)
	}
}

func TestAnUntrustedFolderGivesOnlyProseAndLimits(t *testing.T) {
	project := source(t, skill.Project, map[string]string{"a.md": agent("all", everyField), "b.md": agent("planner", "permissionMode: plan\nmodel: haiku")})
	project.Project, project.Trusted = project.Dir, func() bool { return false }
	outside := source(t, skill.User, map[string]string{"c.md": agent("outsider", "")})
	if err := os.Symlink(filepath.Join(outside.Dir, "agents", "c.md"), filepath.Join(project.Dir, "agents", "c.md")); err != nil {
		t.Skip(err)
	}
	c := Load([]skill.Source{project}, nil)
	want := withEveryField()
	want.Mode, want.Hooks, want.OwnServers, want.Model, want.Memory, want.InitialPrompt = "", nil, nil, "", "", ""
	same(t, c.Definitions[0], want)
	same(t, c.Definitions[1], subagent.Definition{Name: "planner", Description: "When", Prompt: "How", Mode: "plan", Model: "haiku"})
	if len(c.Withheld) != 6 || !strings.Contains(fmt.Sprint(c.Problems), skill.ErrLeavesProject.Error()) {
		t.Errorf("got %v and %v", c.Withheld, c.Problems)
	}
}

func FuzzDefinition(f *testing.F) {
	f.Add(agent("all", everyField))
	f.Add(`{"a": {"description": "When", "prompt": "How", "tools": "Read", "mcpServers": {"a": {}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		roles, _ := fromFlag(text)
		fields, body := frontmatter.Parse(text)
		if r, err := readFile(skill.AgentFile{Fields: fields, Body: func() (string, error) { return body, nil }, Trusted: func() bool { return false }}); err == nil {
			if roles = append(roles, r); r.Hooks != nil || r.OwnServers != nil || r.Memory != "" || !slices.Contains([]string{"", "plan"}, r.Mode) {
				t.Errorf("without trust: %+v", r)
			}
		}
		for _, r := range roles {
			if shown := r.Name + r.Description + r.Model + r.Color; r.Name == "" || plain.Text(shown) != shown {
				t.Errorf("not safe to print: %q", shown)
			}
		}
	})
}

func BenchmarkLoad500(b *testing.B) {
	files := map[string]string{}
	for i := range 500 {
		files[fmt.Sprint(i, ".md")] = agent(fmt.Sprint("agent-", i), "tools: Read, Grep, Bash\nmodel: sonnet") + strings.Repeat("A line of its system prompt, as long as most.\n", 150)
	}
	sources := []skill.Source{source(b, skill.User, files)}
	b.ReportAllocs()
	for b.Loop() {
		Load(sources, nil)
	}
}
