package cli

import (
	"fmt"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/transcript"
)

type sessionJSON struct {
	ID          string    `json:"id"`
	Name        string    `json:"name,omitempty"`
	FirstPrompt string    `json:"first_prompt"`
	Dir         string    `json:"cwd"`
	Branch      string    `json:"git_branch,omitempty"`
	Modified    time.Time `json:"modified"`
	Size        int64     `json:"size"`
	Path        string    `json:"path"`
}

func describeSession(s transcript.Summary) sessionJSON {
	return sessionJSON{s.ID, s.Name, s.FirstPrompt, s.Dir, s.Branch, s.Modified.UTC(), s.Size, s.Path}
}

func newListCommand() *cobra.Command {
	var all, asJSON bool
	var limit uint
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List this folder's sessions, the latest first",
		Args:    cobra.NoArgs,
		RunE: browsing(func(b browser, _ []string) error {
			scope := b.Root
			if all {
				scope = ""
			}
			found := transcript.List(b.Home, scope)
			shown := firstOf(found, limit)
			switch {
			case asJSON:
				described := []sessionJSON{}
				for _, s := range shown {
					described = append(described, describeSession(s))
				}
				return printSafeJSON(b.out, described)
			case len(found) == 0 && all:
				b.tell("There are no sessions in " + b.Home.Projects() + ".")
			case len(found) == 0:
				b.tell("No session has started in " + b.Root + ". For those of every folder, run: rein sessions --all")
			default:
				b.printSessions(shown, all)
			}
			if len(shown) < len(found) {
				b.tell(fmt.Sprintf("These are the latest %d of %d sessions.", len(shown), len(found)))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "List the sessions of every folder")
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print the list as JSON")
	defineLimit(cmd, &limit, 0, "sessions")
	return cmd
}

func (b browser) printSessions(sessions []transcript.Summary, withFolders bool) {
	const idAndTime = len("01234567-0123-0123-0123-0123456789ab  " + toTheMinute + "  ")
	used, heading := idAndTime, ""
	folders := make([]string, len(sessions))
	for i, s := range sessions {
		if withFolders {
			folders[i], heading = b.short(s.Dir)+"\t", "FOLDER\t"
			used = max(used, idAndTime+utf8.RuneCountInString(folders[i])+1)
		}
	}
	table := tabwriter.NewWriter(b.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "ID\tLAST ACTIVE\t%sABOUT\n", heading)
	for i, s := range sessions {
		fmt.Fprintf(table, "%s\t%s\t%s%s\n", plain.Line(s.ID, wholeLine), localTime(s.Modified, toTheMinute), folders[i], b.fit(about(s), used))
	}
	table.Flush()
}

// about returns a session's name, if it has one, and its first prompt.
func about(s transcript.Summary) string {
	if s.Name != "" {
		return "[" + s.Name + "] " + s.FirstPrompt
	}
	return archive.Title(s)
}
