package powershell

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var mutants = flag.Int("mutants", 3000, "how many mutated scripts to compare with PowerShell's own parser")

// samples are scripts that the parser must understand.
func samples() []string {
	return []string{
		`git commit -m "it's $name" -q; del 'a''b' c` + "` d", `gci -Path:a,b -Recurse | ? { $_.Name -like '*.go' -and -not $x } | % { rm $_.FullName }`,
		"a `\n b |\n c\n | d && e ||\n f", `if (a) { b } elseif ($x -eq 1) { c } else { d }`, `foreach ($f in gci a) { b $f > c 2>&1 }`,
		`for ($i = 0; $i -lt 3; $i++) { a }; while (b) { break }; do { c } until (d)`, `try { a } catch { b } finally { c }`,
		`$x = a b; $y += @(c; d); $env:Z = "$(e 'f') g"`, `$h = @{ a = b 1; 'c' = { d } }; [pscustomobject]@{ e = (f).Count }`,
		"a @'\nb $(c)\n'@ d; e @\"\n$(f)\n\"@", "a <# b #> c # d\ne", `& 'a b' c; . ./d.ps1 e; & { f }; .\g.exe -h.i`, `7z x a.7z; 1..3 | a; 2 + (b)`,
		`a $HOME/b ${env:C}d $e.F $g[0] (h).Trim() *>> i`, `return a; throw "b $(c)"; exit (d)`, `[math]::Round((a).B / 1mb, 2); [int](c)`,
		"a ‘b’ “c $(d)” –e", `a --b=c -d"e" f@g h#i -- -j`, `a -b: c -d:$false @e`,
	}
}

// mutated returns a sample with pieces put in, taken out and brought from others.
func mutated(r *rand.Rand, all []string) string {
	pieces := strings.Split("' \" ` $ ( ) { } [ ] @ # ; | & , . : - > < = \n \r \t \u00a0 \u2028 ’ ” – $( @( <# #> @' '@ :: ? % ! + * / \\ 1 e zap (zap) ;zap if -not $x --%", " ")
	pieces = append(pieces, " ", " ", " zap ")
	script := []rune(all[r.IntN(len(all))])
	for range 1 + r.IntN(3) {
		at := r.IntN(len(script) + 1)
		switch other := []rune(all[r.IntN(len(all))]); r.IntN(5) {
		case 0:
			script = slices.Delete(script, at, min(len(script), at+1+r.IntN(4)))
		case 1:
			script = append(script[:at], other[r.IntN(len(other)):]...)
		default:
			script = slices.Insert(script, at, []rune(pieces[r.IntN(len(pieces))])...)
		}
	}
	return string(script)
}

// A reading is what PowerShell's own parser finds in a script.
type reading struct {
	Invalid bool
	// Commands holds the words of each, with null for one that is not constant.
	Commands [][]*string
	// Outputs counts the redirections to files.
	Outputs        int
	Methods, Types []string
}

type parameter struct {
	Names    []string
	Switch   bool
	Position int
}

type answers struct {
	Readings []reading
	Aliases  map[string]string
	Cmdlets  map[string][]parameter
}

func askPowerShell(t *testing.T, scripts, cmdlets []string) (a answers) {
	t.Helper()
	if _, err := exec.LookPath("pwsh"); err != nil {
		t.Skip("pwsh is not installed")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 9*time.Minute)
	defer cancel()
	question, _ := json.Marshal(map[string]any{"scripts": scripts, "cmdlets": cmdlets})
	cmd := exec.CommandContext(ctx, "pwsh", "-NoProfile", "-NonInteractive", "-File", "testdata/oracle.ps1")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LANG=C.UTF-8", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off"}
	cmd.Stdin, cmd.Stderr = bytes.NewReader(question), os.Stderr
	out, err := cmd.Output()
	if err != nil || json.Unmarshal(out, &a) != nil || len(a.Readings) != len(scripts) {
		t.Fatalf("%v: %.500s", err, out)
	}
	return a
}

func TestAgainstPowerShellItself(t *testing.T) {
	all, r := samples(), rand.New(rand.NewPCG(1, 2))
	for _, script := range all {
		if doubt := parse(script, 0).doubt; doubt != "" {
			t.Errorf("%q: %s", script, doubt)
		}
	}
	// What is doubted is never allowed, so only the rest must be right.
	scripts := slices.Clone(all)
	for len(scripts) < *mutants {
		if script := mutated(r, all); parse(script, 0).doubt == "" {
			scripts = append(scripts, script)
		}
	}
	cmdlets := strings.Fields(`get-childitem get-item test-path resolve-path get-content select-string get-filehash import-csv set-location
		push-location set-content add-content clear-content out-file tee-object new-item remove-item copy-item move-item rename-item write-output
		write-host where-object sort-object select-object foreach-object measure-object group-object format-table format-list out-string
		convertto-json convertfrom-json get-date start-sleep invoke-expression start-process invoke-item`)
	truth := askPowerShell(t, scripts, cmdlets)
	for i, script := range scripts {
		if actual := truth.Readings[i]; !actual.Invalid { // Of a script that is not valid, nothing runs.
			compareReading(t, script, actual)
		}
	}
	for alias, command := range truth.Aliases {
		if got := surely(alias, false); got != command {
			t.Errorf("%s is %s, and not %s", alias, command, got)
		}
	}
	for _, name := range cmdlets {
		compareParameters(t, name, truth.Cmdlets[name])
	}
}

func compareReading(t *testing.T, script string, actual reading) {
	var ours [][]word
	outputs := 0
	for _, s := range parse(script, 0).steps {
		if outputs += len(s.outputs); len(s.words) > 0 {
			ours = append(ours, s.words)
		}
	}
	for _, theirs := range actual.Commands {
		i := slices.IndexFunc(ours, func(words []word) bool {
			return slices.EqualFunc(words, theirs, func(w word, value *string) bool {
				return !w.isKnown() || value != nil && *value == w.text
			})
		})
		if i < 0 {
			words, _ := json.Marshal(theirs)
			t.Errorf("%q: the command %s is missed or misread", script, words)
			return
		}
	}
	if outputs < actual.Outputs {
		t.Errorf("%q: a redirection is missed", script)
	}
	for _, name := range slices.Concat(actual.Methods, actual.Types) {
		if !among(strings.TrimSuffix(strings.ToLower(name), "[]"), plainMethods+" "+plainTypes) {
			t.Errorf("%q: %s is missed", script, name)
		}
	}
}

// compareParameters checks that each name, alias and abbreviation is either not known, or known rightly.
func compareParameters(t *testing.T, name string, actual []parameter) {
	known, _ := cmdletNamed(name)
	if len(actual) == 0 {
		t.Errorf("PowerShell has no %s", name)
	}
	means := func(lead, written string, exactly bool) bool {
		return slices.ContainsFunc(actual, func(p parameter) bool {
			return slices.Contains(p.Names, lead) && slices.ContainsFunc(p.Names, func(n string) bool {
				return n == written || !exactly && strings.HasPrefix(n, written)
			})
		})
	}
	for _, p := range actual {
		for _, spelling := range p.Names {
			lead, takesValue := known.usage.find(spelling)
			if lead != "" && (takesValue == p.Switch || !means(lead, spelling, true) && lead != "filepath" && lead != "path") {
				t.Errorf("%s -%s is taken for -%s, with a value: %v", name, spelling, lead, takesValue)
			}
			if at := strings.Index(string(known.usage), lead+"="); lead == spelling && at >= 0 {
				if n, err := strconv.Atoi(string(known.usage + " ")[at+len(lead)+1:][:1]); err == nil && n != p.Position+1 {
					t.Errorf("%s -%s is at %d, and not at %d", name, lead, p.Position+1, n)
				}
			}
		}
	}
}
