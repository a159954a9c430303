package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/setup/report"
	"github.com/rein/rein/internal/state/rewind"
	"github.com/rein/rein/internal/state/transcript"
)

func newRewindCommand() *cobra.Command {
	var request rewind.Request
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "rewind [SESSION [PROMPT]]",
		Short: "Undo what the agent did, in files and conversation",
		Long: `Takes a session back to just before a prompt: the files that its edits and
commands changed, and the conversation. A file that you have changed since is
shown as a conflict and left alone, and rein then exits with 1.

SESSION is an id or a name; the default is this folder's latest. PROMPT is a
number or uuid from rein sessions show; the default is the last.`,
		Example: `  rein rewind --diff          preview undoing the last prompt
  rein rewind                 undo it
  rein rewind --redo          take that back
  rein rewind my-name 2 --files`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			args = append(args, "", "")
			request.Prompt, request.Preview = args[1], request.Preview || request.Diff
			return runRewind(cmd, setup.Flags{Env: os.Environ(), Bare: true}, args[0], request, asJSON)
		},
	}
	in := section(cmd, "Flags")
	in.flag(&request.Preview, "dry-run", "n", "Show what would happen, and change nothing")
	in.flag(&request.Diff, "diff", "", "The same, with a diff of each file")
	in.flag(&request.KeepConversation, "files", "", "Undo only the files")
	in.flag(&request.KeepFiles, "conversation", "", "Undo only the conversation")
	in.flag(&request.Redo, "redo", "", "Reverse the last rewind")
	in.flag(&request.Force, "force", "", "Overwrite the conflicts too; --redo brings them back")
	in.flag(&asJSON, "json", "", "Print the report as JSON")
	cmd.MarkFlagsMutuallyExclusive("files", "conversation", "redo")
	return cmd
}

// runRewindFiles is Claude Code's spelling of rein rewind --files.
func (f *runFlags) runRewindFiles(cmd *cobra.Command, words []string) error {
	if f.options.Resume == "" && !f.options.Continue || len(words) > 0 || f.rewindFiles == "" || f.options.Fork {
		return errors.New("--rewind-files takes a prompt's uuid, needs --resume or --continue, and goes with neither a prompt nor --fork-session")
	}
	flags := f.resolve(cmd)
	flags.Bare = true // No hook would run.
	return runRewind(cmd, flags, f.options.Resume, rewind.Request{Prompt: f.rewindFiles, KeepConversation: true}, f.output.Format != "text")
}

func runRewind(cmd *cobra.Command, flags setup.Flags, key string, request rewind.Request, asJSON bool) error {
	loaded, err := setup.Load(flags)
	if err != nil {
		return err
	}
	session, err := loaded.FindSession(key)
	if err != nil {
		return err
	}
	done, damage, err := loaded.Rewind(cmd.Context(), session, request)
	if damage != "" {
		warn(damage)
	}
	if err != nil && len(done.Files) == 0 {
		return err
	}
	if asJSON {
		err = errors.Join(err, json.NewEncoder(cmd.OutOrStdout()).Encode(done))
	} else {
		report.Printer{Out: cmd.OutOrStdout(), Root: loaded.Root}.Rewind(session.ID, request, done)
		adviseOnRewind(cmd.OutOrStdout(), session, request, done)
	}
	// Scripts written for Claude Code expect --rewind-files to succeed whatever it leaves.
	if err == nil && len(done.Conflicts) > 0 && !request.Preview && cmd.HasParent() {
		return errReported
	}
	return err
}

// adviseOnRewind says what can be done next.
func adviseOnRewind(out io.Writer, session transcript.Summary, request rewind.Request, done rewind.Report) {
	switch {
	case len(done.Conflicts) > 0 && request.Preview:
		fmt.Fprintln(out, "Conflicts are left as they are, unless you add --force.")
	case len(done.Conflicts) > 0 && !request.Redo:
		fmt.Fprintf(out, "Conflicts were left as they are. To overwrite them: rein rewind %.8s %s --files --force\n", session.ID, plain.Text(done.Prompt.UUID))
	case !request.Preview && !request.Redo && (done.Conversation || len(done.Files) > 0):
		fmt.Fprintf(out, "To take this back: rein rewind %.8s --redo\n", session.ID)
	}
}
