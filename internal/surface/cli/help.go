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
  rein -p "PROMPT" [flags]     print the answer and exit`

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
	if !cmd.HasParent() {
		fmt.Fprintf(out, "\n%s\n", cmd.Long)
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
	for _, flag := range Flags(cmd) {
		if flag.Heading != heading {
			heading = flag.Heading
			fmt.Fprintf(out, "\n%s:\n", heading)
		}
		printFlag(out, flag)
	}
	if !cmd.HasParent() {
		fmt.Fprint(out, closing)
	}
}

// A Flag is a flag as the help and the man page show it.
type Flag struct {
	Heading string
	// Names is as in "-r, --resume", and Value as in "SESSION", "DIRS..." or "".
	Names, Value string
	Usage        string
}

// Flags returns the flags that a command's help lists.
func Flags(cmd *cobra.Command) (listed []Flag) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" && cmd.HasParent() {
			return
		}
		f := Flag{Heading: cmp.Or(cmd.Annotations[flag.Name], "Flags"), Names: "--" + flag.Name}
		f.Value, f.Usage = pflag.UnquoteUsage(flag)
		f.Usage = strings.TrimPrefix(f.Usage, f.Value+": ")
		if flag.Shorthand != "" {
			f.Names = "-" + flag.Shorthand + ", " + f.Names
		}
		if flag.Annotations[variadic] != nil {
			f.Value += "..."
		}
		listed = append(listed, f)
	})
	return listed
}

func printFlag(out io.Writer, flag Flag) {
	line := strings.TrimRight("  "+flag.Names+" "+flag.Value, " ")
	for i, word := range strings.Fields(flag.Usage) {
		if i == 0 && len(line) >= helpIndent || len(line)+1+len(word) > helpWidth {
			fmt.Fprintln(out, line)
			line = ""
		}
		line = fmt.Sprintf("%-*s %s", helpIndent-1, line, word)
	}
	fmt.Fprintln(out, line)
}
