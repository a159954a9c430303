package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
)

// defineMCP defines the flags that decide which MCP servers there are.
func (f *setupFlags) defineMCP(in group) {
	in.list(&f.MCPConfig, "mcp-config", "Add the MCP servers of these `FILES`, or of JSON")
	in.flag(&f.StrictMCPConfig, "strict-mcp-config", "", "Use no other MCP server")
}

func newMCPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Add, check and sign in to MCP servers, or run as one",
		Example: `  rein mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  rein mcp add --transport http tracker https://example.com/mcp
  rein mcp login tracker
  rein mcp list`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newMCPAddCommand(), newMCPAddJSONCommand(),
		mcpCommand("list", "List the servers, and check each that may start", cobra.NoArgs, listServers),
		serverCommand("get", "Describe and check one server", describeServer),
		newMCPRemoveCommand(), newMCPLoginCommand(),
		serverCommand("logout", "Forget a server's tokens", logOutOfServer),
		serverCommand("approve", "Let a server of .mcp.json start, as its entry is now", approveServer),
		mcpCommand("reset-project-choices", "Forget which servers of .mcp.json were approved", cobra.NoArgs, resetChoices),
		newMCPServeCommand())
	return cmd
}

// mcpCommand returns a command that sees the servers which a session with the same flags would.
func mcpCommand(use, short string, args cobra.PositionalArgs, run func(*cobra.Command, *setup.Setup, []string) error) *cobra.Command {
	var flags setupFlags
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		loaded, err := setup.Load(flags.resolve(cmd))
		if err != nil {
			return err
		}
		return run(cmd, loaded, args)
	}}
	flags.defineSources(cmd)
	flags.defineMCP(section(cmd, "Settings"))
	return cmd
}

func serverCommand(verb, short string, run func(*cobra.Command, *setup.Setup, config.Server) error) *cobra.Command {
	return mcpCommand(verb+" NAME", short, cobra.ExactArgs(1), func(cmd *cobra.Command, loaded *setup.Setup, args []string) error {
		server, err := loaded.FindMCP(args[0])
		if err != nil {
			return err
		}
		return run(cmd, loaded, server)
	})
}

// sayLine prints one line, whatever its arguments hold.
func sayLine(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, plain.Line(fmt.Sprintf(format, args...), wholeLine))
}

func listServers(cmd *cobra.Command, loaded *setup.Setup, _ []string) error {
	servers, problems := loaded.InspectMCP()
	for _, problem := range problems {
		warn(problem.Error())
	}
	if len(servers) == 0 {
		sayLine(cmd.OutOrStdout(), "There are no MCP servers. To add one, see rein mcp add --help.")
		return nil
	}
	statuses, err := loaded.ProbeMCP(cmd.Context(), servers...)
	for _, status := range statuses {
		server := status.Server
		sayLine(cmd.OutOrStdout(), "%s: %.500s (%s, %s) - %s", server.Name, server.Summary(), server.Type, server.Origin.Scope, setup.MCPHealth(status))
	}
	return err
}

func describeServer(cmd *cobra.Command, loaded *setup.Setup, server config.Server) error {
	statuses, err := loaded.ProbeMCP(cmd.Context(), server)
	if err != nil {
		return err
	}
	status, target := statuses[0], "URL"
	if server.Type == config.Stdio {
		target = "Command"
	}
	rows := append([][2]string{{"Scope", fmt.Sprintf("%s (%s)", server.Origin.Scope, server.Origin.Path)}, {"Status", setup.MCPHealth(status)},
		{"Type", server.Type}, {target, server.Summary()}}, server.Details()...)
	if status.Product != "" {
		rows = append(rows, [2]string{"Server", strings.TrimSpace(status.Product + " " + status.Version)})
	}
	for _, tool := range status.Tools {
		rows = append(rows, [2]string{"Tool", tool.Name})
	}
	for _, problem := range status.Problems {
		rows = append(rows, [2]string{"Problem", problem})
	}
	sayLine(cmd.OutOrStdout(), "%s:", server.Name)
	for _, row := range rows {
		fmt.Fprint(cmd.OutOrStdout(), "  ")
		sayLine(cmd.OutOrStdout(), "%s: %s", row[0], row[1])
	}
	return nil
}

func approveServer(cmd *cobra.Command, loaded *setup.Setup, server config.Server) error {
	if err := loaded.ApproveMCP(server); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), plain.Text(fmt.Sprintf("%s is approved, as %s defines it:\n  %s", server.Name, server.Origin.Path, server.Entry)))
	warnIfUnused(loaded, server)
	return nil
}

// warnIfUnused says why an entry that was just added or approved will not start, if so.
func warnIfUnused(loaded *setup.Setup, server config.Server) {
	switch used, err := loaded.FindMCP(server.Name); {
	case err != nil:
		warn(fmt.Sprintf("It cannot start yet: %v.", err))
	case used.Origin.Scope != server.Origin.Scope:
		warn(fmt.Sprintf("It is not used here: the %s scope has a server of that name (%s).", used.Origin.Scope, used.Origin.Path))
	case used.Blocked != "":
		warn(fmt.Sprintf("It does not start yet: %s.", used.Blocked))
	}
}

func resetChoices(cmd *cobra.Command, loaded *setup.Setup, _ []string) error {
	if err := loaded.ResetMCPChoices(); err != nil {
		return err
	}
	sayLine(cmd.OutOrStdout(), "Each server of .mcp.json in %s now counts as new.", loaded.TrustKey)
	return nil
}
