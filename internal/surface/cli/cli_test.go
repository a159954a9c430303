package cli

import (
	"strings"
	"testing"
)

func TestSubcommandsAreBuiltUnlessASessionPlainlyStarts(t *testing.T) {
	for line, want := range map[string]bool{
		"": false, "-p sessions": false, "--model haiku -c": false, "--allowedTools Edit doctor": false,
		"sessions": true, "--bare doctor": true, "fix it": true, "--help": true, "-p x -h": true, "-ph": true, "help": true, "__complete s": true,
	} {
		if got := commandFor(strings.Fields(line)).HasSubCommands(); got != want {
			t.Errorf("rein %s: subcommands are built: %v, want %v", line, got, want)
		}
	}
}
