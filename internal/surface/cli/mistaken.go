package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

// checkLoneWord refuses a prompt of one word that was meant as a subcommand:
// the model would take "update" for a task. After -p or "--", any word is a prompt.
func checkLoneWord(root *cobra.Command, words []string) error {
	if len(words) != 1 || root.ArgsLenAtDash() >= 0 {
		return nil
	}
	if advice := adviceFor(root, words[0]); advice != "" {
		return fmt.Errorf("rein has no subcommand %q: %s. To send that word as a prompt, put -- before it", words[0], advice)
	}
	return nil
}

// adviceFor knows Claude Code's subcommands, common guesses and slips of the keyboard.
func adviceFor(root *cobra.Command, word string) string {
	switch word {
	case "login", "logout":
		return "use rein auth " + word
	case "setup-token":
		return "store an API key with rein auth login"
	case "version":
		return "use rein --version"
	case "resume", "continue":
		if !root.Flags().Changed("continue") && !root.Flags().Changed("resume") { // With either, it is an ordinary prompt.
			return "use rein --" + word
		}
	case "update", "upgrade", "install":
		return "it does not update itself, so install a new version as you did this one"
	case "agents":
		return "use /agents in a session, or rein serve for sessions in the background"
	case "import", "purge", "gateway", "ultrareview", "attach", "respawn":
		return "rein --help lists those that it has"
	}
	const shortestSlip = 5 // Shorter words are too often near a subcommand by chance.
	root.SuggestionsMinimumDistance = 1
	if near := root.SuggestionsFor(word); len(near) > 0 && len(word) >= shortestSlip {
		return "you may mean rein " + near[0]
	}
	return ""
}
