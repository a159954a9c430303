package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

func newAuthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "auth",
		Short: "Store, remove or find a provider's key",
		Long: `A stored key is used when the environment and apiKeyHelper give none, and is
sent only to the server that it was stored for. PROVIDER is anthropic, openai,
openai-chat, gemini, openrouter, deepseek, bedrock, ollama, llamacpp, lmstudio,
vllm, or one from your settings.`,
		Example: `  rein auth login
  rein auth login openai-chat --base-url https://example.com/v1 < key.txt`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var baseURL string
	login := providerCommand("login", "Store a key, from a hidden prompt or standard input", func(cmd *cobra.Command, w *setup.Workspace, name string) error {
		return logIn(cmd, w, cmp.Or(name, "anthropic"), baseURL)
	})
	login.Flags().StringVar(&baseURL, "base-url", "", "`URL`: the server that the key is for, if not the provider's own")
	cmd.AddCommand(login,
		providerCommand("logout", "Remove a stored key, or all of them", logOut),
		providerCommand("status", "Print where the key comes from as JSON; exit with 1 if none", printAuthStatus))
	return cmd
}

// providerCommand returns a command that takes a provider's name, which is empty if none is given.
func providerCommand(name, short string, run func(*cobra.Command, *setup.Workspace, string) error) *cobra.Command {
	return &cobra.Command{Use: name + " [PROVIDER]", Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 { // Not cobra's check, whose error would repeat a key.
			return fmt.Errorf("give only a provider, and never the key, as an argument. Usage: %s", cmd.UseLine())
		}
		workspace, err := setup.FindWorkspace(setup.Flags{Env: os.Environ(), Bare: true})
		if err != nil {
			return err
		}
		return run(cmd, workspace, strings.Join(args, ""))
	}}
}

func logIn(cmd *cobra.Command, w *setup.Workspace, provider, baseURL string) error {
	if err := w.CheckKeyHolder(provider); err != nil {
		return err
	}
	key, err := readSecret(cmd.Context(), "Key for "+provider)
	if err != nil {
		return fmt.Errorf("the key cannot be read: %w", err)
	}
	path, err := w.StoreKey(provider, key, baseURL)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "The key for %s is stored in %s.\n", provider, plain.Text(path))
	loaded, err := w.Load()
	if err != nil {
		warn(err.Error())
		return nil
	}
	switch source, err := loaded.KeySource(provider); {
	case err != nil:
		warn(fmt.Sprintf("It is not used here: %v.", err))
	case source != path:
		warn(fmt.Sprintf("It is not used while %s is set.", source))
	case provider != loaded.DefaultProvider() && loaded.Settings.Text(settings.Model) == "":
		fmt.Fprintf(cmd.OutOrStdout(), "Now choose a model: rein config set model %s/ID (rein models %[1]s lists them)\n", provider)
	}
	return nil
}

func readSecret(ctx context.Context, label string) (string, error) {
	fd := int(os.Stdin.Fd())
	if !term.IsTerminal(fd) {
		return readPiped(ctx, os.Stdin, false)
	}
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(os.Stderr, "%s (not shown): ", label)
	defer fmt.Fprintln(os.Stderr)
	var key []byte
	done := make(chan error, 1)
	go func() {
		var err error
		key, err = term.ReadPassword(fd)
		done <- err
	}()
	select {
	case err := <-done:
		return string(key), err
	case <-ctx.Done(): // A signal does not end the read, so the echo is turned back on here.
		return "", errors.Join(context.Cause(ctx), term.Restore(fd, state))
	}
}

func logOut(cmd *cobra.Command, w *setup.Workspace, only string) error {
	names, err := w.StoredKeys()
	switch {
	case err != nil:
		return err
	case slices.Contains(names, only): // Even if the settings no longer define it.
		names = []string{only}
	case only != "":
		if err := w.CheckKeyHolder(only); err != nil {
			return err
		}
		names = nil
	}
	for _, name := range names {
		if _, err := w.RemoveKey(name); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "The stored key for %s is removed.\n", plain.Text(name))
	}
	if len(names) == 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "There is no stored key to remove.")
	}
	return nil
}

// printAuthStatus describes one provider, or else the first that has a key. A cloud counts only if it is the default.
func printAuthStatus(cmd *cobra.Command, w *setup.Workspace, only string) error {
	type status struct {
		LoggedIn bool   `json:"loggedIn"`
		Method   string `json:"authMethod"`
		Provider string `json:"apiProvider"`
		Source   string `json:"apiKeySource,omitempty"`
	}
	loaded, err := w.Load()
	if err != nil {
		return err
	}
	names := []string{cmp.Or(only, loaded.DefaultProvider())}
	if only == "" {
		names = append(names, slices.DeleteFunc(loaded.ProviderNames(), setup.IsCloud)...)
	}
	for _, name := range names {
		method := "api_key"
		if setup.IsCloud(name) {
			method = "third_party"
		}
		if source, err := loaded.KeySource(name); err == nil {
			return printJSON(cmd.OutOrStdout(), status{true, method, name, source})
		} else if !errors.Is(err, setup.ErrNoKey) {
			return err
		}
	}
	if err := printJSON(cmd.OutOrStdout(), status{Method: "none", Provider: names[0]}); err != nil {
		return err
	}
	return errReported
}
