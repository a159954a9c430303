package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/devices"
	"github.com/rein/rein/internal/surface/web"
)

func newServeCommand(root *cobra.Command, run *runFlags) *cobra.Command {
	config := web.Config{Warn: warn}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve sessions to a browser, here or on another device",
		Long: `Sessions run in this process, so they go on when the tab is closed. Any paired
device can watch them and answer their questions. The flags hold for every
session, and no client can widen them.`,
		Example: `  rein serve
  rein serve --folder ~/shop --folder ~/blog --sandbox
  rein serve --proxy-url https://rein.example.com`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if config.Options, err = run.sessionOptions(cmd); err != nil {
				return err
			}
			return runServer(cmd, config, run.resolve(cmd))
		},
	}
	in, flags := section(cmd, "Server"), cmd.Flags()
	flags.StringArrayVar(&config.Folders, in.add("folder"), nil, "Serve the sessions of this `DIR`; repeat it for more (default: the current one)")
	flags.StringVar(&config.Host, in.add("host"), "127.0.0.1", "Listen on this `ADDRESS` (default 127.0.0.1). Beyond loopback it needs TLS")
	flags.IntVar(&config.Port, in.add("port"), 7346, "Listen on this `PORT` (default 7346), or with 0 on any that is free")
	in.text(&config.CertFile, "tls-cert", "Serve TLS with the certificate in this PEM `FILE`")
	in.text(&config.KeyFile, "tls-key", "The PEM `FILE` of its key")
	in.text(&config.ProxyURL, "proxy-url", "A proxy at this https `URL` provides TLS")
	flags.IntVar(&config.MaxRunning, in.add("max-running"), 16, "Run at most `N` turns at once (default 16)")
	flags.IntVar(&config.MaxLoaded, in.add("max-sessions"), 128, "Keep at most `N` sessions loaded (default 128)")
	flags.DurationVar(&config.Idle, in.add("unload-after"), 30*time.Minute, "Unload a session that has been idle for this `TIME` (default 30m)")
	shareFlags(root, cmd)
	cmd.AddCommand(newDeviceCommands()...)
	return cmd
}

func runServer(cmd *cobra.Command, config web.Config, flags setup.Flags) error {
	switch {
	case config.MaxRunning < 1 || config.MaxLoaded < 1:
		return errors.New("--max-running and --max-sessions must be at least 1")
	case config.Idle <= 0:
		return errors.New("--unload-after must be a time above zero, such as 30m")
	}
	o := &config.Options
	o.Settings, o.Agents, o.AddDirs, o.MCPConfig = fromHere(o.Settings), fromHere(o.Agents), allFromHere(o.AddDirs), allFromHere(o.MCPConfig)
	flags.Settings, flags.AddDirs, flags.MCPConfig = o.Settings, o.AddDirs, o.MCPConfig
	loaded, err := loadFolders(&config, flags)
	if err != nil {
		return err
	}
	catalogue, err := provider.LoadCatalogue(loaded.CatalogueFile())
	if err != nil {
		return fmt.Errorf("the catalogue of models cannot be used: %w", err)
	}
	config.Home, config.Pricer, config.Options.Progress = loaded.Home, func() archive.Pricer { return pricer(catalogue) }, warn
	server, err := web.Listen(config)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "rein is serving at %s\n", server.URL())
	for _, folder := range config.Folders {
		fmt.Fprintf(out, "  %s\n", plain.Text(folder))
	}
	if stream(os.Stdout).Width == 0 { // A log must not hold a way in.
		fmt.Fprintln(out, "To sign in a browser, run: rein serve pair")
	} else if err := printCode(out, devices.Store{Home: loaded.Home}, server.URL()); err != nil {
		warn(err.Error())
	}
	collectSooner()
	return server.Serve(cmd.Context())
}

// fromHere makes a flag's path absolute, which a session would look for in its own folder. JSON stays as it is.
func fromHere(value string) string {
	path, err := filepath.Abs(value)
	if err != nil || value == "" || strings.HasPrefix(value, "~") || strings.HasPrefix(strings.TrimSpace(value), "{") {
		return value
	}
	return path
}

func allFromHere(values []string) (paths []string) {
	for _, value := range values {
		paths = append(paths, fromHere(value))
	}
	return paths
}

// loadFolders resolves the folders. It tells now what would otherwise spoil each session in one of them.
func loadFolders(config *web.Config, flags setup.Flags) (loaded *setup.Setup, err error) {
	given := config.Folders
	if config.Folders = nil; given == nil {
		given = []string{""}
	}
	for _, flags.Dir = range given {
		if loaded, err = setup.Load(flags); err != nil {
			return nil, err
		} else if err := loaded.Preflight(config.Options.Model, config.Options.Agents, config.Options.Agent); err != nil {
			return nil, err
		}
		if !slices.Contains(config.Folders, loaded.Root) {
			config.Folders = append(config.Folders, loaded.Root)
		}
		for _, notice := range loaded.Notices() {
			warn(notice)
		}
	}
	return loaded, nil
}

func printCode(out io.Writer, store devices.Store, url string) error {
	code, _, err := store.NewCode()
	if err != nil {
		return err
	}
	if url == "" {
		fmt.Fprintf(out, "No server is running. Start one with rein serve, and enter the code %s in its page.\n", code)
	} else {
		fmt.Fprintf(out, "To sign in a browser, open this link or enter its code:\n  %s\n", web.PairingURL(url, code))
	}
	_, err = fmt.Fprintf(out, "It works once, for %.0f minutes. For another, run: rein serve pair\n", devices.CodeLife.Minutes())
	return err
}
