package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

func defineScope(cmd *cobra.Command, scope *string, usage string) {
	cmd.Flags().SortFlags = false
	cmd.Flags().VarP(&choiceValue{scope, []string{"local", "project", "user"}, nil}, "scope", "s", usage)
}

// addFlags are those of add and add-json.
type addFlags struct {
	scope     string
	hasSecret bool

	transport    string
	env, headers []string
	oauth        config.OAuth
}

func (f *addFlags) define(cmd *cobra.Command) {
	defineScope(cmd, &f.scope, "`SCOPE`: local (you, in this project; the default), project (.mcp.json) or user (you, everywhere)")
	cmd.Flags().BoolVar(&f.hasSecret, "client-secret", false, "Store the OAuth client's secret, from MCP_CLIENT_SECRET, a hidden prompt or standard input")
}

func newMCPAddCommand() *cobra.Command {
	var f addFlags
	cmd := &cobra.Command{
		Use:   "add [flags] NAME (URL | [--] COMMAND [ARGS...])",
		Short: "Add a server by its command or its URL",
		Example: `  rein mcp add db -e DB_URL='${DB_URL}' -- npx -y some-server --read-only
  rein mcp add -s user tracker https://example.com/mcp -H 'X-Team: blue'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 { // Not cobra's check, whose error could repeat a key.
				return fmt.Errorf("give a name, and a command or a URL. Usage: %s", cmd.UseLine())
			}
			entry, err := f.entry(args[1], args[2:])
			if err != nil {
				return err
			}
			return f.save(cmd, args[0], entry)
		},
	}
	f.define(cmd)
	flags := cmd.Flags()
	flags.VarP(&choiceValue{&f.transport, []string{config.Stdio, config.HTTP, config.SSE, config.WebSocket}, []string{"streamable-http"}},
		"transport", "t", "`TYPE`: stdio, http, sse or ws; by default, what the command or URL suggests")
	flags.StringArrayVarP(&f.env, "env", "e", nil, "Set `NAME=VALUE` for the command")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "Send this `HEADER`, as in 'Name: value'")
	flags.StringVar(&f.oauth.ClientID, "client-id", "", "`ID`: an OAuth client that you have registered")
	flags.IntVar(&f.oauth.CallbackPort, "callback-port", 0, "`PORT`: that of its redirect URI, http://localhost:PORT/callback")
	return cmd
}

// normaliseMCPAdd sorts the arguments of add into its flags and, after "--", its
// words. -e and -H take each following word that has their form. A flag that
// add does not know is the command's, with all that follows it.
func normaliseMCPAdd(args []string) []string {
	known := newMCPAddCommand().Flags()
	var flags, words []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, _, _ := strings.Cut(arg, "=")
		switch flag := lookup(known, name); {
		case arg == "--":
			words, i = append(words, args[i+1:]...), len(args)
		case !isFlag(arg):
			words = append(words, arg)
		case flag == nil && len(words) > 1 && guessTransport(words[1]) == config.Stdio:
			words, i = append(words, args[i:]...), len(args)
		case flag == nil || flag.NoOptDefVal != "" || name != arg:
			flags = append(flags, arg)
		case i+1 == len(args):
			return append(flags, arg) // It lacks its value, which pflag will say.
		default:
			flags, i = append(flags, arg, args[i+1]), i+1
			for ; i+1 < len(args) && continues(flag.Name, args[i+1]); i++ {
				flags = append(flags, arg, args[i+1])
			}
		}
	}
	return slices.Concat(flags, []string{"--"}, words)
}

func continues(flag, word string) bool {
	separator := map[string]string{"env": "=", "header": ":"}[flag]
	name, value, found := strings.Cut(word, separator)
	return found && httpguts.ValidHeaderFieldName(name) && name[0] != '-' && (flag == "env" || !strings.HasPrefix(value, "//"))
}

func guessTransport(target string) string {
	address, _, _ := strings.Cut(target, "?")
	switch scheme, _, _ := strings.Cut(target, "://"); {
	case scheme == target:
		return config.Stdio
	case scheme == "ws" || scheme == "wss":
		return config.WebSocket
	case strings.HasSuffix(strings.TrimSuffix(address, "/"), "/sse"):
		return config.SSE
	}
	return config.HTTP
}

func (f *addFlags) entry(target string, args []string) (json.RawMessage, error) {
	entry := config.Entry{Type: cmp.Or(f.transport, guessTransport(target)), OAuth: f.oauth}
	var envOK, headersOK bool
	entry.Env, envOK = pairs(f.env, "=")
	entry.Headers, headersOK = pairs(f.headers, ":")
	switch isLocal := entry.Type == config.Stdio; {
	case !envOK:
		return nil, errors.New("-e takes NAME=VALUE. If it is the command's own flag, put -- before the command")
	case !headersOK:
		return nil, errors.New("-H takes 'Name: value'. If it is the command's own flag, put -- before the command")
	case isLocal && (len(f.headers) > 0 || f.oauth != config.OAuth{}):
		return nil, errors.New("headers and OAuth are for a URL. If the flags are the command's own, put -- before the command")
	case !isLocal && (len(args) > 0 || len(f.env) > 0):
		return nil, errors.New("a URL takes no arguments and no -e: pass credentials with -H 'Name: value', in quotes")
	case isLocal:
		entry.Command = target
	default:
		entry.URL = target
	}
	for _, arg := range args {
		entry.Args = append(entry.Args, config.Word(arg))
	}
	return message.Marshal(entry)
}

func pairs(words []string, separator string) (table map[string]config.Word, ok bool) {
	table = map[string]config.Word{}
	for _, word := range words {
		name, value, found := strings.Cut(word, separator)
		if separator == ":" {
			name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		}
		if !found || name == "" {
			return nil, false
		}
		table[name] = config.Word(value)
	}
	return table, true
}

func (f *addFlags) save(cmd *cobra.Command, name string, entry json.RawMessage) error {
	loaded, err := setup.Load(setup.Flags{Env: os.Environ()})
	if err != nil {
		return err
	}
	var secret string
	if f.hasSecret {
		if secret = os.Getenv("MCP_CLIENT_SECRET"); secret == "" {
			secret, err = readSecret(cmd.Context(), "The client's secret")
		}
		if secret = strings.TrimSpace(secret); err != nil || secret == "" {
			return errors.Join(errors.New("--client-secret got no secret: set MCP_CLIENT_SECRET, or type it"), err)
		}
	}
	server, err := loaded.AddMCP(settings.Scope(cmp.Or(f.scope, string(settings.Local))), name, entry, secret)
	if err != nil {
		return err
	}
	sayLine(cmd.OutOrStdout(), "Added the %s server %s to the %s scope (%s): %s", server.Type, name, server.Origin.Scope, server.Origin.Path, server.Summary())
	warnIfUnused(loaded, server)
	return nil
}

func newMCPAddJSONCommand() *cobra.Command {
	var f addFlags
	cmd := &cobra.Command{
		Use:     "add-json [flags] NAME JSON",
		Short:   "Add a server by its entry, as in .mcp.json",
		Example: `  rein mcp add-json tracker '{"type": "http", "url": "https://example.com/mcp"}'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 { // Not cobra's check, whose error could repeat a key.
				return fmt.Errorf("give a name, and the JSON in quotes. Usage: %s", cmd.UseLine())
			}
			doc, err := jsonc.Parse("the entry", []byte(args[1]))
			if err != nil {
				return err
			}
			entry := config.Canonical(doc.JSON)
			// Instructions often give a whole file.
			if entries, err := config.Decode(doc); err == nil && len(entries) == 1 {
				entry = entries[entries.Names()[0]]
			}
			return f.save(cmd, args[0], entry)
		},
	}
	f.define(cmd)
	return cmd
}

func newMCPRemoveCommand() *cobra.Command {
	var scope string
	cmd := &cobra.Command{Use: "remove NAME", Short: "Remove a server and its tokens", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		loaded, err := setup.Load(setup.Flags{Env: os.Environ()})
		if err != nil {
			return err
		}
		from, err := loaded.RemoveMCP(settings.Scope(scope), args[0])
		for _, origin := range from {
			if origin.Path == loaded.TrustStore.ClaudePath() {
				sayLine(cmd.OutOrStdout(), "%s stays in %s, which is Claude Code's and rein never writes. rein now ignores that entry.", args[0], origin.Path)
			} else {
				sayLine(cmd.OutOrStdout(), "Removed %s from the %s scope (%s).", args[0], origin.Scope, origin.Path)
			}
		}
		return err
	}}
	defineScope(cmd, &scope, "`SCOPE`: local, project or user, if more than one has the name")
	return cmd
}
