package cli

import (
	"errors"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/extension/mcp/serve"
	"github.com/rein/rein/internal/session/extra"
)

func newMCPServeCommand() *cobra.Command {
	var flags setupFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Offer rein's file, search and shell tools over stdio",
		Long: `Makes rein an MCP server for the current folder. It needs no model and no key.
Each call passes the rules, hooks and sandbox that a session's would. One that
would be a question is refused, with the rule that would allow it.`,
		Example: `  rein mcp serve --allowedTools Edit 'Bash(go test *)'`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			f, box := flags.resolve(cmd), &serve.Toolbox{Notice: warn}
			options := rein.Options{
				PermissionMode: f.PermissionMode, AllowedTools: f.AllowedTools, DisallowedTools: f.DisallowedTools, AddDirs: f.AddDirs, Sandbox: f.Sandbox,
				Settings: f.Settings, SettingSources: f.SettingSources, Trust: f.Trust, PluginDirs: f.PluginDirs,
				// It starts no server, since one of them may be itself.
				StrictMCPConfig: true, Tools: serve.ToolNames(), NoTranscript: true}
			extra.Of(&options).Toolbox = box
			session, err := rein.Open(cmd.Context(), options)
			if err != nil {
				return err
			}
			return errors.Join(box.Serve(cmd.Context(), &sdk.StdioTransport{}), session.Close())
		},
	}
	flags.define(cmd)
	return cmd
}
