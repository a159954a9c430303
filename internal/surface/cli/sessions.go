package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/transcript"
)

const (
	// wholeLine is the width of a line that only a freak input should reach.
	wholeLine = 2000
	// pipedWidth is the width of output that does not go to a terminal.
	pipedWidth = 160
)

func newSessionsCommand() *cobra.Command {
	cmd := newListCommand()
	cmd.Use, cmd.Aliases, cmd.Short = "sessions", nil, "List, read, search, export and remove stored sessions"
	cmd.Long = `List, read, search, export and remove stored sessions, Claude Code's included.
A SESSION is an id, the first four or more characters of one, or a name.
With no command, this folder's sessions are listed.`
	cmd.Example = `  rein sessions show --audit
  rein sessions search "rate limit" --file '*.go'
  rein sessions export -o session.html
  rein sessions cost --by model --since 7d`
	cmd.AddCommand(newListCommand(), newShowCommand(), newSearchCommand(), newExportCommand(), newRemoveCommand(), newCostCommand(), newHistoryCommand())
	return cmd
}

// browsing adapts a command that reads stored sessions, which works even if the
// settings are broken. What it prints is buffered, so that a failed write is reported.
func browsing(run func(b browser, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		workspace, err := setup.FindWorkspace(setup.Flags{Env: os.Environ()})
		if err != nil {
			return err
		}
		b := browser{cmd, workspace, bufio.NewWriter(cmd.OutOrStdout()), pipedWidth}
		if width := stream(os.Stdout).Width; width > 0 {
			b.width = width
		}
		err = run(b, args)
		if flushErr := b.out.Flush(); err == nil {
			return flushErr
		}
		return err
	}
}

type browser struct {
	cmd *cobra.Command
	*setup.Workspace
	out   *bufio.Writer
	width int
}

// tell prints notices on standard error, after the output so far.
func (b browser) tell(notices ...string) {
	const most = 10
	b.out.Flush() // It keeps any error for the last flush.
	for _, notice := range notices[:min(len(notices), most)] {
		warn(notice)
	}
	if len(notices) > most {
		warn(fmt.Sprintf("There are %d more notices like these.", len(notices)-most))
	}
}

// fit returns text on one line, in the room that is left after used columns.
func (b browser) fit(text string, used int) string {
	const narrowest = 24
	return plain.Line(text, max(b.width-used, narrowest))
}

// find returns the session that an argument names or, given none, this folder's latest.
func (b browser) find(args []string) (transcript.Summary, error) {
	if len(args) > 0 {
		return explainMissing(transcript.Find(b.Home, b.Root, args[0]))
	}
	if s, ok := transcript.Latest(b.Home, b.Root); ok {
		return s, nil
	}
	return transcript.Summary{}, fmt.Errorf("no session has started in %s: name one from `rein sessions --all`", b.Root)
}

func explainMissing(s transcript.Summary, err error) (transcript.Summary, error) {
	if errors.Is(err, transcript.ErrNotFound) {
		err = fmt.Errorf("%w. Give a name, or four or more characters of an id, from `rein sessions --all`", err)
	}
	return s, err
}

// read opens a session for use, and afterwards tells of any damage that was met.
func (b browser) read(args []string, use func(*archive.Session) error) error {
	summary, err := b.find(args)
	if err != nil {
		return err
	}
	session, err := archive.Open(summary)
	if err != nil {
		return err
	}
	defer session.Close()
	err = use(session)
	b.tell(session.Notices()...)
	return err
}

// short writes a folder under the user's home with a tilde.
func (b browser) short(dir string) string {
	return plain.Line(fspath.Tilde(dir, b.Flags.Env.Home()), wholeLine)
}

func localTime(t time.Time, layout string) string {
	if t.IsZero() {
		return fmt.Sprintf("%-*s", len(layout), "-")
	}
	return t.Local().Format(layout)
}

const toTheMinute = "2006-01-02 15:04"

// printSafeJSON also escapes the characters that JSON allows and a terminal would obey.
func printSafeJSON(out io.Writer, v any) error {
	var data bytes.Buffer
	if err := printJSON(&data, v); err != nil {
		return err
	}
	safe := make([]byte, 0, data.Len())
	for _, r := range data.String() {
		if r > '~' && plain.Text(string(r)) != string(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	_, err := out.Write(safe)
	return err
}

// orEmpty makes a nil slice an empty array in JSON.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

// defineLimit adds --limit. Zero means all.
func defineLimit(cmd *cobra.Command, limit *uint, usual uint, things string) {
	usage := fmt.Sprintf("Show at most `N` %s", things)
	if usual > 0 {
		usage += fmt.Sprintf(" (%d); 0 shows all", usual)
	}
	cmd.Flags().UintVar(limit, "limit", usual, usage)
}

func firstOf[T any](list []T, limit uint) []T {
	if limit == 0 || limit >= uint(len(list)) {
		return list
	}
	return list[:limit]
}
