package prompt

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/textfile"
)

// A project is looked at no further than this.
const (
	maxEntries       = 2000
	maxManifestBytes = 256 << 10
)

// A toolchain is what one manifest says of a project. Every word is rein's own, so no file can add to the prompt.
type toolchain struct{ language, build, test string }

// A survey is a look at the top of a project.
type survey struct {
	dir   string
	names []string
	hides func(path string) bool
}

// Project returns a sentence for each toolchain that the manifests in a folder show. It runs
// nothing, and reads no file that hides reports.
func Project(dir string, hides func(path string) bool) (facts []string) {
	for _, t := range (survey{dir, list(dir), hides}).toolchains() {
		var commands []string
		if t.build != "" {
			commands = append(commands, "build with `"+t.build+"`")
		}
		if t.test != "" {
			commands = append(commands, "test with `"+t.test+"`")
		}
		facts = append(facts, strings.TrimSuffix("Project, by its files: "+t.language+"; "+strings.Join(commands, ", "), "; ")+".")
	}
	return facts
}

// Files returns a sentence that names what a folder holds, for a model that would rather guess than look.
func Files(dir string, hides func(path string) bool) string {
	const most = 30
	names := slices.DeleteFunc(list(dir), func(name string) bool { return name[0] == '.' || hides(filepath.Join(dir, name)) })
	if slices.Sort(names); len(names) > most {
		names = append(names[:most], "and more")
	}
	return "In the working folder: " + cmp.Or(plain.Line(strings.Join(names, ", "), 600), "nothing") + "."
}

func list(dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(maxEntries) // What could be listed will do.
	return names
}

func (s survey) toolchains() (found []toolchain) {
	for _, kind := range []struct {
		manifests []string
		describe  func() toolchain
	}{
		{[]string{"go.mod", "go.work"}, fixed("Go", "go build ./...", "go test ./...")},
		{[]string{"Cargo.toml"}, fixed("Rust", "cargo build", "cargo test")},
		{[]string{"package.json"}, s.node},
		{[]string{"deno.json", "deno.jsonc"}, fixed("TypeScript on Deno", "", "deno test")},
		{[]string{"pyproject.toml", "setup.py", "requirements.txt", "pytest.ini", "tox.ini", "*.py"}, s.python},
		{[]string{"pom.xml"}, func() toolchain { return s.wrapped("Java", "mvnw", "mvn", "compile") }},
		{[]string{"build.gradle", "build.gradle.kts"}, func() toolchain { return s.wrapped("Java or Kotlin", "gradlew", "gradle", "assemble") }},
		{[]string{"CMakeLists.txt"}, fixed("C or C++", "cmake -B build && cmake --build build", "ctest --test-dir build")},
		{[]string{"*.sln", "*.slnx", "*.csproj"}, fixed("C#", "dotnet build", "dotnet test")},
		{[]string{"Gemfile"}, s.ruby},
		{[]string{"composer.json"}, fixed("PHP", "", pick(s.has("phpunit.xml", "phpunit.xml.dist"), "vendor/bin/phpunit"))},
		{[]string{"Package.swift"}, fixed("Swift", "swift build", "swift test")},
		{[]string{"mix.exs"}, fixed("Elixir", "mix compile", "mix test")},
		{[]string{"build.zig"}, fixed("Zig", "zig build", "zig build test")},
		{[]string{"Makefile", "GNUmakefile", "makefile"}, s.makefile},
	} {
		if s.has(kind.manifests...) {
			found = append(found, kind.describe())
		}
	}
	return found
}

func fixed(language, build, test string) func() toolchain {
	return func() toolchain { return toolchain{language, build, test} }
}

func pick(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// has reports whether the folder has one of some names, which may start with a star.
func (s survey) has(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		suffix, isPattern := strings.CutPrefix(pattern, "*")
		return slices.ContainsFunc(s.names, func(name string) bool { return name == pattern || isPattern && strings.HasSuffix(name, suffix) })
	})
}

// read returns the starts of those files that are regular and may be read.
func (s survey) read(names ...string) (text string) {
	for _, name := range names {
		path := filepath.Join(s.dir, name)
		if !s.has(name) || s.hides(path) {
			continue
		}
		if data, err := textfile.Head(path, maxManifestBytes); err == nil {
			data, _ = textfile.Decode(data) // It is only searched.
			text += "\n" + string(data)
		}
	}
	return text
}

func (s survey) node() toolchain {
	t, manager := toolchain{language: "JavaScript"}, "npm"
	if s.has("tsconfig.json") {
		t.language = "TypeScript"
	}
	for _, lock := range [][2]string{{"yarn.lock", "yarn"}, {"pnpm-lock.yaml", "pnpm"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}} {
		if s.has(lock[0]) {
			manager = lock[1]
		}
	}
	scripts := gjson.Get(s.read("package.json"), "scripts")
	test := scripts.Get("test").Str
	t.build = pick(scripts.Get("build").Exists(), manager+" run build")
	t.test = pick(test != "" && !strings.Contains(test, "no test specified"), manager+pick(manager == "bun", " run")+" test")
	return t
}

func (s survey) python() toolchain {
	t := toolchain{language: "Python"}
	runner := pick(s.has("uv.lock"), "uv run ") + pick(s.has("poetry.lock") && !s.has("uv.lock"), "poetry run ")
	hasTests := slices.ContainsFunc(s.names, func(name string) bool { return strings.HasPrefix(name, "test_") && strings.HasSuffix(name, ".py") })
	switch {
	case s.has("pytest.ini", "conftest.py") || strings.Contains(s.read("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"), "pytest"):
		t.test = runner + "python3 -m pytest"
	case s.has("manage.py"):
		t.test = runner + "python3 manage.py test"
	case hasTests:
		t.test = runner + "python3 -m unittest"
	}
	return t
}

func (s survey) ruby() toolchain {
	if s.has(".rspec", "spec") {
		return toolchain{"Ruby", "", "bundle exec rspec"}
	}
	return toolchain{"Ruby", "", pick(s.has("Rakefile"), "bundle exec rake test")}
}

// wrapped is a build tool that a project may ship a script for.
func (s survey) wrapped(language, script, program, build string) toolchain {
	if s.has(script) {
		program = "./" + script
	}
	return toolchain{language, program + " " + build, program + " test"}
}

func (s survey) makefile() toolchain {
	text := s.read("GNUmakefile", "makefile", "Makefile")
	t := toolchain{language: "a Makefile", build: "make" + pick(strings.Contains(text, "\nbuild:"), " build")}
	for _, target := range []string{"check", "test"} {
		if strings.Contains(text, "\n"+target+":") {
			t.test = "make " + target
		}
	}
	return t
}
