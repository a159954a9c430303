package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// Scripts written for Claude Code pass flags that rein does not act on. The
// help lists none of them, and each is treated by what it would mean to ignore it.
type treatment int

const (
	// satisfied: what the flag asks for is already so.
	satisfied treatment = iota
	// tunes: the run goes on, with a notice.
	tunes
	// refused: to ignore the flag would lift a limit, or do another job than the one asked for.
	refused
)

// unbuiltFlags lists names as "name[/short][=|...]": "=" takes a value, "..." many.
func unbuiltFlags() map[treatment]string {
	return map[treatment]string{
		satisfied: "no-chrome await-initialize system-prompt-snapshot=",
		tunes:     "plugin-url= chrome ide brief prompt-suggestions",
		refused: "from-pr tmux " +
			"bg background cloud desktop environment= file= remote-control teleport project-config-root= plugin-dir-no-mcp=",
	}
}

const unbuilt = "unbuilt"

func defineUnbuilt(flags *pflag.FlagSet) {
	for treatment, list := range unbuiltFlags() {
		for entry := range strings.FieldsSeq(list) {
			name, short, _ := strings.Cut(strings.TrimRight(entry, "=."), "/")
			flags.StringP(name, short, "", "")
			flag := flags.Lookup(name)
			flag.Hidden, flag.Annotations = true, map[string][]string{unbuilt: {fmt.Sprint(treatment)}}
			if strings.HasSuffix(entry, "...") {
				flag.Annotations[variadic] = []string{}
			} else if !strings.HasSuffix(entry, "=") {
				flag.NoOptDefVal = "true"
			}
		}
	}
}

// checkUnbuilt returns the notices for the unbuilt flags that were given, or
// the error for one that cannot be ignored.
func checkUnbuilt(flags *pflag.FlagSet) (notices []string, err error) {
	flags.Visit(func(flag *pflag.Flag) {
		switch strings.Join(flag.Annotations[unbuilt], "") {
		case fmt.Sprint(tunes):
			notices = append(notices, fmt.Sprintf("--%s has no effect in this version of rein.", flag.Name))
		case fmt.Sprint(refused):
			err = fmt.Errorf("this version of rein does not have --%s, and will not run as if it did: remove the flag", flag.Name)
		}
	})
	return notices, err
}
