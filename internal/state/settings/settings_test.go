package settings

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rein/rein/internal/jsonc"
)

// sources writes files by scope, or by their path below the managed folder.
func sources(t testing.TB, trusted bool, files map[string]string) Sources {
	t.Helper()
	base := t.TempDir()
	s := Sources{ManagedDir: base + "/etc", Root: base + "/p", LocalRoot: base + "/p", UserFile: base + "/home/settings.json",
		FlagJSON: files["flag"], Trusted: func() bool { return trusted }}
	for name, content := range files {
		path := filepath.Join(s.ManagedDir, name)
		switch Scope(name) {
		case Managed:
			path = filepath.Join(s.ManagedDir, "managed-settings.json")
		case Local, Project, User:
			path = s.Path(Scope(name))
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func summary(entries []Entry) string {
	var out []string
	for _, e := range entries {
		out = append(out, fmt.Sprintf("%s=%v", strings.TrimSuffix(string(e.Key)+"."+e.Name, "."), e.Value))
	}
	return strings.Join(out, " ")
}

func TestMerging(t *testing.T) {
	for name, c := range map[string]struct {
		files          map[string]string
		untrusted      bool
		want, withheld string
	}{
		"the highest scalar wins": {files: map[string]string{"user": `{"model":"u","language":"de"}`, "project": `{"model":"p"}`, "local": `{"model":"l"}`},
			want: "model=l language=de"},
		"managed beats the flag, and a drop-in the base file": {files: map[string]string{"flag": `{"model":"f"}`, "managed": `{"model":"m"}`,
			"managed-settings.d/10.json": `{"model":"10"}`, "managed-settings.d/20.json": `{"model":"20"}`}, want: "model=20"},
		"lists join, also under a repeated key": {files: map[string]string{"user": `{"permissions":{"deny":["A"]},"permissions":{"deny":["B"]}}`,
			"project": `{"permissions":{"deny":["C"]}}`}, want: "permissions.deny=C permissions.deny=A permissions.deny=B"},
		"tables join by name": {files: map[string]string{"user": `{"env":{"A":"u","B":1}}`, "project": `{"env":{"A":"p"}}`}, want: "env.A=p env.B=1"},
		"fallbacks are taken whole": {files: map[string]string{"user": `{"fallbackModel":["a","b"]}`, "project": `{"fallbackModel":"c"}`},
			want: "fallbackModel=c"},
		"managed models are taken whole": {files: map[string]string{"user": `{"availableModels":["a"]}`, "managed": `{"availableModels":["b"]}`},
			want: "availableModels=b"},
		"no scope lifts a lock": {files: map[string]string{"user": `{"permissions":{"blockReadsOutsideWorkingDirectories":true}}`,
			"flag": `{"permissions":{"blockReadsOutsideWorkingDirectories":false}}`}, want: "permissions.blockReadsOutsideWorkingDirectories=true"},
		"managed rules only keeps other denies": {files: map[string]string{"user": `{"permissions":{"allow":["A"],"deny":["D"]}}`,
			"managed": `{"allowManagedPermissionRulesOnly":true,"permissions":{"allow":["M"]}}`},
			want: "permissions.allow=M permissions.deny=D allowManagedPermissionRulesOnly=true"},
		"only managed settings lock": {files: map[string]string{"user": `{"allowManagedPermissionRulesOnly":true}`}},
		"a project cannot choose auto, bypass or the keys that commands see": {files: map[string]string{
			"local": `{"permissions":{"defaultMode":"auto"},"passKeys":["K"]}`, "project": `{"permissions":{"defaultMode":"bypassPermissions"}}`}},
		"an untrusted project can only restrict": {untrusted: true, files: map[string]string{
			"project": `{"permissions":{"allow":["A"],"deny":["D"],"defaultMode":"acceptEdits"},"apiKeyHelper":"x","model":"openai-chat/x",
				"sandbox":{"enabled":false,"allowUnsandboxedCommands":false},"hooks":{"PreToolUse":[{}]}}`,
			"local": `{"env":{"ANTHROPIC_BASE_URL":"x"}}`},
			want: "permissions.deny=D sandbox.allowUnsandboxedCommands=false",
			withheld: "env.ANTHROPIC_BASE_URL=x permissions.allow=A permissions.defaultMode=acceptEdits apiKeyHelper=x model=openai-chat/x " +
				"hooks.PreToolUse=[{}] sandbox.enabled=false"},
		"as people save them": {files: map[string]string{"user": "\ufeff{\r\n\t// mine\r\n\t\"model\": \"a\", /* b */ \"theme\": 1, \"language\": null,\r\n} // end",
			"project": "// nothing yet", "local": "", "managed": "\xff\xfe{\x00\"\x00e\x00n\x00v\x00\"\x00:\x00{\x00\"\x00A\x00\"\x00:\x001\x00}\x00}\x00"},
			want: "env.A=1 model=a"},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := Load(sources(t, !c.untrusted, c.files))
			if err != nil {
				t.Fatal(err)
			}
			if got, withheld := summary(s.All()), summary(s.Withheld); got != c.want || withheld != c.withheld {
				t.Errorf("got  %s\nwant %s\nwithheld %s\nwant     %s", got, c.want, withheld, c.withheld)
			}
		})
	}
}

func TestAFileThatCannotBeUnderstoodNamesItsLine(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"permissions\": {\n\"deny\": [\"A\"] \"allow\": []}}": "line 3",
		"{\n\"permissions\": {\"deny\": \"Bash\"}}":                `line 2: "permissions.deny" must be a list`,
		"{\"permissions\": {\"deny\": [\n\n1]}}":                   "line 3: the items",
		`{"permissions": []}`:                                      "must be an object",
		`{"Permissions": {"deny": ["A"]}}`:                         `write "permissions"`,
		`{"permissions": {"Deny": ["A"]}}`:                         `write "permissions.deny"`,
		`{"deny": ["A"]}`:                                          `write "permissions.deny"`,
		`{"permissions": {"defaultMode": "yolo"}}`:                 "must be one of: default",
		`{"sandbox": {"enabled": "true"}}`:                         "true or false",
		`{"env": {"A": {}}}`:                                       `"A" in "env"`,
		`[]`:                                                       "must be an object",
		"{\x00}\x00":                                               "save it as UTF-8",
		strings.Repeat("[", 100_000):                               "nested",
	} {
		_, err := Load(sources(t, true, map[string]string{"user": content}))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "settings.json") {
			t.Errorf("%.60q: got %v, want %q", content, err, want)
		}
	}
}

func TestEditsKeepTheRestOfTheFile(t *testing.T) {
	addB := func(e *Editor) error { return e.Add(Allow, "B", "A") }
	for _, c := range []struct {
		before string
		edit   func(*Editor) error
		after  string
	}{
		{"", addB, "\n{\n  \"permissions\": {\n    \"allow\": [\n      \"B\",\n      \"A\"\n    ]\n  }\n}\n"},
		{`{"permissions": {"allow": ["A"]}}`, addB, `{"permissions": {"allow": ["A", "B"]}}` + "\n"},
		{"// top\n{\n\t\"permissions\": {\n\t\t\"allow\": [\n\t\t\t\"A\" // why\n\t\t]\n\t}\n}\n", addB,
			"// top\n{\n\t\"permissions\": {\n\t\t\"allow\": [\n\t\t\t\"A\", // why\n\t\t\t\"B\"\n\t\t]\n\t}\n}\n"},
		{"{\r\n    \"z\": 1.50, // é\r\n}\r\n", func(e *Editor) error { return e.Set("env.A.B", "1") },
			"{\r\n    \"z\": 1.50, // é\r\n    \"env\": {\r\n        \"A.B\": \"1\"\r\n    },\r\n}\r\n"},
		{"{\"model\": /* c */ \"a\"}\n", func(e *Editor) error { return e.Set(Model, "b") }, "{\"model\": /* c */ \"b\"}\n"},
		{"{\n  \"a\": 1, // about a\n  \"model\": \"m\"\n}\n", func(e *Editor) error { e.Unset(Model); return nil }, "{\n  \"a\": 1 // about a\n}\n"},
		{"{\"permissions\": {\"deny\": [ // all\n\"A\", \"B\"]}}\n", func(e *Editor) error { e.Remove(Deny, "A"); return nil },
			"{\"permissions\": {\"deny\": [ // all\n \"B\"]}}\n"},
	} {
		s := sources(t, true, map[string]string{"user": c.before})
		err := Edit(s.UserFile, t.TempDir(), c.edit)
		if after, _ := os.ReadFile(s.UserFile); err != nil || string(after) != c.after {
			t.Errorf("%q became %q (%v), want %q", c.before, after, err, c.after)
		}
	}
}

func TestABadEditChangesNothing(t *testing.T) {
	for before, edit := range map[string]func(*Editor) error{
		`{"model": `:          func(e *Editor) error { return e.Set(Model, "a") },
		`{"model": "a"}`:      func(e *Editor) error { return e.Set(SandboxEnabled, "maybe") },
		`{"model": "b"}`:      func(e *Editor) error { return e.Set("modle", "a") },
		`{"permissions": []}`: func(e *Editor) error { return e.Add(Deny, "A") },
	} {
		s := sources(t, true, map[string]string{"user": before})
		err := Edit(s.UserFile, t.TempDir(), edit)
		if after, _ := os.ReadFile(s.UserFile); err == nil || string(after) != before {
			t.Errorf("%q became %q (%v)", before, after, err)
		}
	}
}

func TestConcurrentEditsLoseNothing(t *testing.T) {
	s, locks := sources(t, true, map[string]string{"user": "{ // mine\n}"}), t.TempDir()
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			if err := Edit(s.UserFile, locks, func(e *Editor) error { return e.Add(Deny, fmt.Sprint("Tool", i)) }); err != nil {
				t.Error(err)
			}
			if _, err := Load(s); err != nil {
				t.Errorf("a reader saw half a file: %v", err)
			}
		})
	}
	writers.Wait()
	if loaded, err := Load(s); err != nil || len(loaded.List(Deny)) != 20 {
		t.Errorf("got %v, %v", loaded.List(Deny), err)
	}
}

// Run with UPDATE=1 to rewrite both.
func TestThePublishedSchemaAndReferenceAreCurrent(t *testing.T) {
	schema, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	page, _ := os.ReadFile("../../../docs/settings.md")
	intro, _, _ := strings.Cut(string(page), "| Key | Type |")
	for path, want := range map[string]string{"../../../docs/settings.schema.json": string(schema), "../../../docs/settings.md": intro + reference()} {
		if os.Getenv("UPDATE") != "" {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if have, _ := os.ReadFile(path); string(have) != want {
			t.Errorf("%s is out of date: run this test with UPDATE=1", path)
		}
	}

	var parsed jsonschema.Schema
	if err := json.Unmarshal(schema, &parsed); err != nil {
		t.Fatal(err)
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{`{"theme":"x","permissions":{"deny":["A"]}}`: true, `{"sandbox":{"network":{"allowedDomains":"a"}}}`: false} {
		var value any
		if _ = json.Unmarshal([]byte(text), &value); (resolved.Validate(value) == nil) != valid {
			t.Errorf("the schema is wrong about %s", text)
		}
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("{\n// c\n\"permissions\": {\"allow\": [\"A\",], \"deny\": null},\"env\":{\"A\":1}}")
	f.Add(`{"sandbox":{"credentials":{"files":[{"path":"a"}]}} /* x */}`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := jsonc.Parse("f", []byte(text))
		if err != nil {
			return
		}
		before, err := parse(File{}, doc, specs())
		if err != nil {
			return
		}
		e, err := newEditor(doc.Text)
		if err != nil || e.Add(Allow, "Added") != nil {
			t.Fatalf("a valid file cannot be edited: %v", err)
		}
		if doc, err = jsonc.Parse("f", e.root.Pack()); err != nil {
			t.Fatalf("%q: %v", e.root.Pack(), err)
		}
		after, err := parse(File{}, doc, specs())
		if err != nil || summary(after.entries[Deny]) != summary(before.entries[Deny]) || !strings.Contains(summary(after.entries[Allow]), "Added") {
			t.Fatalf("%q: %v", e.root.Pack(), err)
		}
	})
}

func TestSettingsOutOfReachAreNotTakenForAbsent(t *testing.T) {
	for link, target := range map[string]string{"managed-settings.json": "gone.json", "managed-settings.d": "managed-settings.d"} {
		s := sources(t, true, map[string]string{"other": ""})
		if err := os.Symlink(target, filepath.Join(s.ManagedDir, link)); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(s); err == nil || !strings.Contains(err.Error(), link) {
			t.Errorf("%s: got %v", link, err)
		}
	}
}

func TestAnUntrustedProjectMayChoosePlanMode(t *testing.T) {
	for mode, want := range map[string]string{"plan": "plan", "acceptEdits": ""} {
		s, err := Load(sources(t, false, map[string]string{"project": `{"permissions":{"defaultMode":"` + mode + `"}}`}))
		if err != nil || s.Text(DefaultMode) != want {
			t.Errorf("%s: got %+v, %v", mode, s, err)
		}
	}
}

// reference returns the table of settings for the manual, in Markdown.
func reference() string {
	kinds := map[kind]string{boolean: "boolean", text: "string", count: "integer", amount: "number", list: "list", wholeList: "list, whole", table: "object", records: "list",
		members: "object", verbatim: "JSON"}
	reaches := map[reach]string{trusted: "if trusted", anyFile: "yes", anyIfTrue: "`true`; else if trusted", anyIfFalse: "`false`; else if trusted",
		lock: "yes", notProject: "no", managedOnly: "no, managed only"}
	var b strings.Builder
	b.WriteString("| Key | Type | From a project? | Meaning |\n|---|---|---|---|\n")
	for _, s := range specs() {
		kind := kinds[s.kind]
		if s.choices != nil {
			kind = "`" + strings.Join(s.choices, "` `") + "`"
		}
		fmt.Fprintf(&b, "| `%s` | %s | %s | %s |\n", s.key, kind, reaches[s.reach], strings.NewReplacer("*", `\*`, "$", `\$`).Replace(s.doc))
	}
	return b.String()
}
