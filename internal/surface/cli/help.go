package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const introduction = `rein is a coding agent: it reads, edits and tests your code with any model.

Usage:
  rein [flags] ["PROMPT"]      converse in the terminal
  rein -p "PROMPT" [flags]     print the answer and exit

Examples:
  rein demo
  rein -p "Why does TestLogin fail?"
  rein -p "Fix the failing test" --allowedTools Edit 'Bash(go test *)'
  rein -c -p /context
  git diff | rein -p "Review this" --model sonnet --output-format json

Reading the project needs no permission. For edits and other commands rein asks.
With -p it cannot, so they need a rule or a mode; a run that lacked one ends by
printing the rule to add.`

const closing = `
Models:
  Anthropic      ANTHROPIC_API_KEY, and ANTHROPIC_BASE_URL for a gateway
  openai/, gemini/, openrouter/, deepseek/, bedrock/, vertex/
                 the provider's usual variables, or rein auth login
  openai-chat/   OPENAI_API_KEY, and OPENAI_BASE_URL for any compatible server
  ollama/, llamacpp/, lmstudio/, vllm/
                 local servers; with no key, rein finds one by itself

Exit codes: 0 success, 1 failure, 130 interrupted, 143 terminated.
`

const (
	helpWidth  = 80
	helpIndent = 32
)

// printHelp prints a command's flags under the headings that they were defined with.
func printHelp(cmd *cobra.Command, _ []string) {
	out := cmd.OutOrStdout()
	if cmd.HasParent() {
		fmt.Fprintf(out, "%s\n\nUsage:\n  %s\n", strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)), cmd.UseLine())
	} else {
		fmt.Fprintln(out, introduction)
	}
	if cmd.HasExample() {
		fmt.Fprintf(out, "\nExamples:\n%s\n", cmd.Example)
	}
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintln(out, "\nCommands:")
	}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			fmt.Fprintf(out, "  %-14s %s\n", sub.Name(), sub.Short)
		}
	}
	var heading string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" && cmd.HasParent() {
			return
		}
		if next := cmp.Or(cmd.Annotations[flag.Name], "Flags"); next != heading {
			heading = next
			fmt.Fprintf(out, "\n%s:\n", heading)
		}
		printFlag(out, flag)
	})
	if !cmd.HasParent() {
		fmt.Fprint(out, closing)
	}
}

func printFlag(out io.Writer, flag *pflag.Flag) {
	value, usage := pflag.UnquoteUsage(flag)
	if rest, ok := strings.CutPrefix(usage, value+": "); ok {
		usage = rest
	}
	line := strings.TrimRight("  --"+flag.Name+" "+value, " ")
	if flag.Shorthand != "" {
		line = "  -" + flag.Shorthand + "," + line[1:]
	}
	if flag.Annotations[variadic] != nil {
		line += "..."
	}
	for i, word := range strings.Fields(usage) {
		if i == 0 && len(line) >= helpIndent || len(line)+1+len(word) > helpWidth {
			fmt.Fprintln(out, line)
			line = ""
		}
		line = fmt.Sprintf("%-*s %s", helpIndent-1, line, word)
	}
	fmt.Fprintln(out, line)
}
