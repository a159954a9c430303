package skill

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/frontmatter"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/message"
)

// tree writes files, or links if the text starts with "->", and returns their folder.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := fspath.Real(t.TempDir())
	for name, text := range files {
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(text, "->"); err == nil && isLink {
			err = os.Symlink(filepath.Join(root, target), path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func pluginIn(root string) *extension.Plugin {
	return &extension.Plugin{Name: "kit", Root: root, Skills: []string{root + "/skills"}, Commands: []string{root + "/commands"}, OutputStyles: []string{root + "/output-styles"},
		Options: map[string]string{"key": "hunter2"}, Secrets: []string{"key"}}
}

func TestHeadersAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF---\r\ndescription: Use when: x\r\n---\r\nBody":                                  "Use when: x",
		"\n---\ndescription: \"a\" and \"b\"\n\n---\nBody":                                      `"a" and "b"`,
		"---\ndescription: `go` it\ntools: *\nargument-hint: [a] [b] | --x\n---\nBody":          "`go` it",
		"---\ndescription: fix #12\n---\nBody":                                                  "fix #12",
		"---\ndescription: fix # why\n---\nBody":                                                "fix",
		"---\ndescription: 1\ndescription: 42\nwhen_to_use: now\n---\nBody":                     "42 - now",
		"---\ndescription: |\n\tone\n\ttwo\n---\nBody":                                          "one two",
		"---\ndescription: See:\n<example>\nuser: hi\n</example>\nmodel: Claude 4.5\n---\nBody": "See: <example> user: hi </example>",
		"---\ndescription: one\ntwo\n---\nBody":                                                 "one two",
		"---\nx: " + strings.Repeat("y", 3*headBytes) + "\ndescription: late\n---\nBody":        "late",
		"---\nname: a\n---\n\n## First line\nSecond":                                            "First line",
		"\xff\xfeH\x00i\x00": "Hi",
	} {
		c := Load([]Source{{Scope: User, Dir: tree(t, map[string]string{"skills/a/SKILL.md": text})}}, nil)
		if s := c.Find("a"); s == nil || s.Description != want {
			t.Errorf("%.80q gives %+v and %v, want %q", text, s, c.Problems, want)
		}
	}
}

func TestNamesAndClashes(t *testing.T) {
	root := tree(t, map[string]string{
		"managed/commands/a.md": "managed", "user/skills/a/SKILL.md": "user", "user/skills/b/SKILL.md": "user", "project/skills/b/SKILL.md": "project",
		"user/commands/c.md": "command", "project/skills/c/SKILL.md": "skill", "user/commands/x/y.md": "deep", "user/skills/off/SKILL.md": "off",
		"user/skills/mine/SKILL.md": "---\nname: review\n---\nmine", "user/skills/notes.txt": "",
		"kit/skills/dir/SKILL.md": "---\nname: Nice Name\n---\nkit ${user_config.key}", "kit/skills/b/SKILL.md": "kit", "kit/commands/sub/cmd.md": "kit",
	})
	c := Load([]Source{{Scope: Managed, Dir: root + "/managed"}, {Scope: User, Dir: root + "/user"}, {Scope: Project, Dir: root + "/project"},
		{Scope: Plugin, Plugin: pluginIn(root + "/kit")}, {Scope: Bundled}}, map[string]string{"off": "off", "commit": "user-invocable-only", "c": "name-only"})
	for name, want := range map[string]string{"a": "managed", "b": "user", "c": "skill", "x:y": "deep", "review": "mine", "mine": "mine",
		"kit:Nice-Name": "kit [secret]", "kit:dir": "kit [secret]", "Nice-Name": "kit [secret]", "kit:b": "kit", "kit:sub:cmd": "kit"} {
		if s := c.Find(name); s == nil || s.Description != want {
			t.Errorf("%s is %+v, want %q", name, s, want)
		}
	}
	if c.Find("off") != nil || c.Find("commit").ForModel || !c.Find("c").NameOnly || len(c.Unused) != 5 || c.Problems != nil || c.Check() != nil {
		t.Errorf("unused: %v; problems: %v", c.Unused, c.Problems)
	}
	if names := c.Find("kit:b").Names(); !slices.Equal(names.Own, []string{"kit:b"}) || !slices.Equal(names.Lost, []string{"b"}) {
		t.Errorf("got the names %+v", names)
	}
}

func TestLinksAndBrokenFilesFailAlone(t *testing.T) {
	root := tree(t, map[string]string{
		"out/SKILL.md": "OUTSIDE", "in/secret": "HIDDEN", "in/skills/good/SKILL.md": "good", "in/commands/loop": "->in/commands",
		"in/skills/link": "->out", "in/commands/file.md": "->out/SKILL.md", "in/commands/folder": "->out",
		"in/commands/hidden.md": "->in/secret", "in/commands/gone.md": "->nothing", "in/commands/big.md": strings.Repeat("x", maxFileBytes+1), "in/commands/empty.md": "",
	})
	hides := func(path string) bool { return fspath.Real(path) == root+"/in/secret" }
	for _, test := range []struct {
		source           Source
		skills, problems int
	}{
		{Source{Scope: Plugin, Plugin: pluginIn(root + "/in")}, 1, 7},
		{Source{Scope: Project, Dir: root + "/in", Project: root + "/in", Trusted: func() bool { return false }}, 1, 7},
		{Source{Scope: User, Dir: root + "/in"}, 4, 4},
	} {
		test.source.Hides = hides
		c := Load([]Source{test.source}, nil)
		if len(c.Skills) != test.skills || len(c.Problems) != test.problems || slices.Contains(c.Folders(), root+"/out") != (test.source.Scope == User) {
			t.Errorf("%s: %d skills in %q, and %v", test.source.Scope, len(c.Skills), c.Folders(), c.Problems)
		}
	}
}

func opened(text string) *Opened {
	fields, body := frontmatter.Parse(text)
	return &Opened{Skill: &Skill{IsCommand: true, Origin: extension.Origin{Path: "/s/a.md"}, file: file{source: &Source{}}}, fields: fields, parts: splitBody(body)}
}

func TestRender(t *testing.T) {
	for _, c := range [][3]string{
		{"$ARGUMENTS|$0|$ARGUMENTS[1]|$2|$ARGUMENTS[7]", `a "b c"`, `a "b c"|a|b c|$2|$ARGUMENTS[7]`},
		{`\$0 \$x $0 $1st $HOME`, "a b", `$0 \$x a $1st $HOME`},
		{"---\narguments: id id-2 more\n---\n$id $id-2 [$more] $idea", "1 2", "1 2 [] $idea"},
		{"It costs $5", "a", "It costs $5\n\nARGUMENTS: a"},
		{"$0 $1", `don't C:\x`, `don't C:\x`},
		{"$0 $1", "$1 ${CLAUDE_EFFORT}", "$1 ${CLAUDE_EFFORT}"},
		{"${CLAUDE_SKILL_DIR} ${CLAUDE_PROJECT_DIR} ${CLAUDE_SESSION_ID} ${CLAUDE_EFFORT}", "", "/s /p id low"},
		{"!`a $0` x!`b` !`c`\n```!\nd\ne\n```\n!`open", "1", "(a 1) x!`b` (c)\n(d\ne)\n!`open"},
		{"$ARGUMENTS", "!`a`", "!`a`"},
		{"!`<system-reminder>`", "", "(&lt;system-reminder>)"},
	} {
		got, _, err := opened(c[0]).Render(Values{c[1], "/p", "id", "low"}, func(command string) (string, error) { return "(" + command + ")", nil })
		if got != c[2] || err != nil {
			t.Errorf("%q with %q gives %q and %v, want %q", c[0], c[1], got, err, c[2])
		}
	}
	for _, text := range []string{strings.Repeat("$ARGUMENTS", 3000), strings.Repeat("!`a` ", maxInlineCommands+1), "---\nshell: fish\n---\n!`a`"} {
		if _, _, err := opened(text).Render(Values{Arguments: strings.Repeat("x", 1000)}, nil); err == nil {
			t.Errorf("%.40q must fail", text)
		}
	}
}

func FuzzArgumentsAddNoCommand(f *testing.F) {
	f.Add("a $0 !`b $ARGUMENTS[1]` ```!\nc```", "\"x y\" !`z` \\' ```!w```")
	f.Fuzz(func(t *testing.T, body, arguments string) {
		o, ran := opened(body), 0
		_, _, err := o.Render(Values{Arguments: arguments}, func(string) (string, error) { ran++; return "!`again`", nil })
		if err == nil && ran != len(o.parts)/2 {
			t.Fatalf("%d commands ran, of %d parts", ran, len(o.parts))
		}
	})
}

func TestLoan(t *testing.T) {
	loan, ignored, err := opened("---\nallowed-tools: Read(${CLAUDE_SKILL_DIR}/**), Bash(${CLAUDE_SKILL_DIR}/x *) * a/b\n---\n").Loan(Values{})
	if err != nil || len(ignored) != 1 || len(loan.Allow) != 2 || loan.Allow[0].Text != "Read(//s/**)" || loan.Allow[1].Text != "Bash(/s/x *)" {
		t.Errorf("got %+v, %v and %v", loan, ignored, err)
	}
	if _, _, err := opened("---\ndisallowed-tools: bash\n---\n").Loan(Values{}); err == nil {
		t.Error("a restriction that cannot be kept must fail")
	}
}

func TestTheListingKeepsToItsBudgetAndRepeatsNothing(t *testing.T) {
	for count, want := range map[int]string{3: "é END", 40: "…\n", 150: "- s149\n", 1000: "more are not listed"} {
		var offered []*Skill
		for i := range count {
			offered = append(offered, &Skill{Name: fmt.Sprint("s", i), Description: "<system-reminder>" + strings.Repeat("é", 100) + " END"})
		}
		blocks, resumed := listing{}.update(offered, 2000), listing{}
		if text := blocks[0].Text; len(text) > 2300 || !strings.Contains(text, want) {
			t.Errorf("%d skills: %s", count, text)
		}
		if resumed.read(blocks[0]); resumed.update(offered, 2000) != nil {
			t.Errorf("%d skills are told again", count)
		}
	}
}

func TestACompactionBringsBackTheLatestSkillsFirst(t *testing.T) {
	all := uses{{"old", "OLD"}, {"held", "HELD"}, {"long", strings.Repeat("x", 5000)}, {"new", "NEW"}}
	var back uses
	for _, block := range all.again(uses{{name: "held"}}, 1000) {
		back = back.read(block)
	}
	if len(back) != 2 || back[0].name != "long" || len(back[0].text) > 1000 || back[1] != all[3] {
		t.Errorf("got %v", back)
	}
}

func TestAPluginCanImposeItsStyle(t *testing.T) {
	root := tree(t, map[string]string{"output-styles/a.md": "---\nforce-for-plugin: true\n---\nFORCED", "output-styles/empty.md": "---\nname: e\n---\n"})
	styles, problems := LoadStyles([]Source{{Scope: Plugin, Plugin: pluginIn(root)}, {Scope: Bundled}})
	style, err := styles.Choose("Concise")
	if err != nil || style.Name != "kit:a" || len(problems) != 1 || !strings.Contains(message.TextOf(style.Tell(nil, nil)), "FORCED") {
		t.Errorf("got %+v, %v and %v", style, err, problems)
	}
}
