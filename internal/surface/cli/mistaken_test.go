package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestALoneWordThatWasMeantAsASubcommandIsRefused(t *testing.T) {
	for line, want := range map[string]string{
		"update": "does not update itself", "login": "rein auth login", "--model haiku session": "rein sessions", "doctr": "rein doctor", "resume": "--resume",
		"-p update": "<nil>", "-- update": "<nil>", "update the docs": "<nil>", "-c continue": "<nil>", "test": "<nil>", "hello": "<nil>",
	} {
		root := NewCommand()
		args, _ := normalise(root, strings.Fields(line))
		if err := root.ParseFlags(args); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(checkLoneWord(root, root.Flags().Args())); !strings.Contains(got, want) {
			t.Errorf("rein %s: got %s, want %s", line, got, want)
		}
	}
}

func TestWrongArgumentsAreExplained(t *testing.T) {
	for line, want := range map[string]string{"plugin prune": `rein plugin has no subcommand "prune"`, "plugin install": "Usage: rein plugin install PLUGIN", "config a b": "Usage: rein config"} {
		if got := fmt.Sprint(checkCommandLine(strings.Fields(line))); !strings.Contains(got, want) {
			t.Errorf("rein %s: got %s, want %s", line, got, want)
		}
	}
}
