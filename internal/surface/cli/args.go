package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// variadic marks a flag that takes every word up to the next flag.
const variadic = "variadic"

// normalise rewrites Claude Code's grammar into pflag's. A variadic flag is
// repeated for each of its words, and with -p no word is taken for a subcommand.
// AllPrompt is true if any words that there are belong to the prompt.
func normalise(root *cobra.Command, args []string) (_ []string, allPrompt bool) {
	if len(args) > 1 && args[0] == "mcp" && args[1] == "add" {
		return slices.Concat(args[:2], normaliseMCPAdd(args[2:])), false
	}
	var out, flags, words []string
	var printing bool
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			out, words = append(out, args[i:]...), append(words, args[i+1:]...)
			break
		}
		if !isFlag(arg) {
			out, words = append(out, arg), append(words, arg)
			continue
		}
		taken := []string{arg}
		switch flag := lookup(root.Flags(), arg); {
		case flag == nil:
			printing = printing || !strings.HasPrefix(arg, "--") && strings.Contains(arg, "p")
		case flag.Name == "debug" && i+1 < len(args) && isDebugFilter(args[i+1]): // Any other word is the prompt.
			i++
			taken = []string{"--debug=" + args[i]}
		case flag.NoOptDefVal != "":
			printing = printing || flag.Name == "print"
		case (flag.Name == "resume" || flag.Name == "worktree") && (i+1 == len(args) || isFlag(args[i+1])):
			taken = []string{"--" + flag.Name + "="} // Its value is optional.
		case i+1 < len(args):
			i++
			taken = append(taken, args[i])
			for flag.Annotations[variadic] != nil && i+1 < len(args) && !isFlag(args[i+1]) {
				i++
				taken = append(taken, arg, args[i])
			}
		default:
			return append(out, arg), false // It lacks its value, which pflag will say.
		}
		out, flags = append(out, taken...), append(flags, taken...)
	}
	if printing {
		return slices.Concat(flags, []string{"--"}, words), true
	}
	return append([]string{}, out...), len(words) == 0 // Given nil, cobra would read os.Args.
}

// mayAskForHelp is true of --help, and of -h alone or among other letters.
func mayAskForHelp(arg string) bool {
	return strings.HasPrefix(arg, "--help") || isFlag(arg) && arg[1] != '-' && strings.Contains(arg, "h")
}

// isFlag reports whether an argument is a flag. One with a space before any
// "=" is a prompt, such as a list that starts with a dash.
func isFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return len(arg) > 1 && arg[0] == '-' && !strings.ContainsAny(name, " \n")
}

// lookup returns the flag that an argument names in full, or nil.
func lookup(flags *pflag.FlagSet, arg string) *pflag.Flag {
	if name, long := strings.CutPrefix(arg, "--"); long {
		return flags.Lookup(name)
	}
	if len(arg) == len("-p") {
		return flags.ShorthandLookup(arg[1:])
	}
	return nil
}
