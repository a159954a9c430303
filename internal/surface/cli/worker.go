package cli

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/core/remote"
	"github.com/rein/rein/internal/session/extra"
	"github.com/rein/rein/internal/surface/streamjson"
)

func newWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "worker",
		Short:  "Be the far end of a remote agent",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if stream(os.Stdin).Width > 0 {
				return errors.New("another rein starts a worker, and needs plain pipes to it: leave -t out of remote.command")
			}
			return remote.Serve(cmd.Context(), os.Stdin, os.Stdout, os.Environ(), workerConversation)
		},
	}
}

// workerConversation reads none of this machine's settings but an administrator's, and asks home about every call.
func workerConversation(link *remote.Link) remote.Conversation {
	settings, _ := json.Marshal(map[string]any{"permissions": map[string]any{"ask": remote.ToolNames()}}) // Cannot fail.
	options := rein.Options{
		Dir: link.Dir, Env: link.Env, Tools: link.Tools, Settings: string(settings), SettingSources: []string{}, PermissionMode: "default",
		AskUser: true, Bare: true, StrictMCPConfig: true, NoCommands: true, NoTranscript: true}
	extra.Of(&options).Home = link
	return streamjson.New(streamjson.Config{Partial: true, Warn: warn, Options: options})
}
