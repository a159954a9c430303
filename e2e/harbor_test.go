package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"
)

// TestHarbor has the real Harbor, the program at REIN_TEST_HARBOR, run a task through the adapter.
func TestHarbor(t *testing.T) {
	harbor := os.Getenv("REIN_TEST_HARBOR")
	if harbor == "" {
		t.Skip("REIN_TEST_HARBOR is not set")
	}
	w := newWorld(t)
	fixtures, _ := filepath.Abs("testdata/harbor")
	adapter, _ := filepath.Abs("../examples/harbor")
	w.env["PYTHONPATH"], w.env["PYTHONDONTWRITEBYTECODE"], w.env["HARBOR_TELEMETRY"], w.env["LITELLM_LOCAL_MODEL_COST_MAP"] = fixtures+":"+adapter, "1", "0", "True"
	r := w.prepare(steps(bash("echo $$ > pid; exec sleep 100", "run_in_background", true), bash("until [ -s pid ]; do sleep 0.1; done")),
		"run", "--path", fixtures+"/task", "--env", "bubble:Bubble", "--agent", "rein_harbor:Rein", "--agent-kwarg", "binary="+binary,
		"--model", "anthropic/claude-sonnet-4-5", "--jobs-dir", "jobs")
	r.cmd.Path = harbor
	r.start().wait().ok()
	trials, _ := filepath.Glob(w.path("jobs/*/*/result.json"))
	if len(trials) != 1 {
		t.Fatal(r.stdout.String(), r.stderr.String())
	}
	result := gjson.Parse(w.read(trials[0]))
	if result.Get("verifier_result.rewards.reward").Num != 1 || result.Get("agent_result.cost_usd").Num == 0 || !r.model.Requests()[0].Has("don't expand $HOME") {
		t.Error(result)
	}
}
