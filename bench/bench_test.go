//go:build linux || darwin

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// TestMain lets the tests run this binary as the benchmark, which starts itself again.
func TestMain(m *testing.M) {
	if os.Getenv("REIN_TEST_AS_BENCH") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func bench(t *testing.T, args ...string) (stdout, stderr string, err error) {
	var out, errs strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "REIN_TEST_AS_BENCH=1"), &out, &errs
	err = cmd.Run()
	return out.String(), errs.String(), err
}

func TestOnRein(t *testing.T) {
	t.Parallel()
	agents, err := findAgents(t.Context(), []string{"rein", "floor"}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Run("beside the floor", func(t *testing.T) { checkComparison(t, agents[0], agents[1]) })
	for _, s := range subjects {
		t.Run(s.name, func(t *testing.T) { checkSubject(t, s, agents[0]) })
	}
}

func checkSubject(t *testing.T, s subject, rein agent) {
	t.Parallel()
	if s.sizes = []int{min(s.sizes[0], 100)}; strings.HasSuffix(s.name, "steps") {
		s.sizes = []int{2, 20}
	}
	_, rows, err := measureSizes(t.Context(), s, rein, 1, t.TempDir())
	if err != nil || slices.Min(rows[0]) <= 0 {
		t.Fatal(rows, err)
	}
	var result table
	addSizes(&result, s, "rein", rows)
	// Each request holds the history, so the bytes grow faster than the requests do.
	if row := result.find("steps 20 (rein)"); s.name == "steps" && !(row[len(row)-1] > 21/3) {
		t.Errorf("ten times the steps give %v", row)
	}
}

func checkComparison(t *testing.T, rein, floor agent) {
	t.Parallel()
	stdout, stderr, err := bench(t, "--runs=1", "--steps=3", "--json", "rein="+rein.binary, "floor="+floor.binary)
	var rows map[string]map[string]float64
	if err != nil || json.Unmarshal([]byte(stdout), &rows) != nil {
		t.Fatalf("%v\n%s%s", err, stdout, stderr)
	}
	for _, name := range []string{"rein", "floor", "rein / floor"} {
		if len(rows[name]) != 6 {
			t.Errorf("%s has the figures %v", name, rows[name])
		}
		for column, value := range rows[name] {
			if value <= 0 {
				t.Errorf("%s of %s is %v", column, name, value)
			}
		}
	}
	if ratio := rows["rein / floor"]["prompt tokens"]; ratio < 10 {
		t.Errorf("rein's first request is only %v times the floor's", ratio)
	}
}

func TestBadInputIsExplained(t *testing.T) {
	t.Parallel()
	for arg, want := range map[string]string{
		"--runs=0":    "at least 1",
		"aider":       "Use one of: claude codex",
		"pi=/no/such": "as pi=BINARY",
		"rein=false":  "rein failed: exit status 1",
		"rein=true":   "it made 0 requests in place of 2",
	} {
		if stdout, stderr, err := bench(t, arg); err == nil || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: %v\n%s%s", arg, err, stdout, stderr)
		}
	}
}

func TestThePeakIsNotInheritedFromTheBenchmark(t *testing.T) {
	t.Parallel()
	ballast := bytes.Repeat([]byte{1}, 64<<20)
	process, _, err := launch(exec.Command("true"))
	if err != nil {
		t.Fatal(err)
	}
	state, err := process.Wait()
	if err != nil {
		t.Fatal(err)
	}
	if peak := peakBytes(state); peak <= 0 || peak > 16<<20 {
		t.Errorf("true peaked at %d bytes", peak)
	}
	runtime.KeepAlive(ballast)
}
