// Extras writes what a release's archives hold beside the binary, into the folder
// that it is given: shell completions, the man page, and the notices that other
// people's licences require.
package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/rein/rein/internal/surface/cli"
)

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: go run ./internal/surface/cli/extras FOLDER VERSION DATE")
		os.Exit(2)
	}
	if err := writeAll(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func writeAll(folder, version, date string) error {
	root := cli.NewCommand()
	for name, write := range map[string]func(io.Writer) error{
		"completions/rein.bash": func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"completions/_rein":     root.GenZshCompletion,
		"completions/rein.fish": func(w io.Writer) error { return root.GenFishCompletion(w, true) },
		"completions/rein.ps1":  root.GenPowerShellCompletionWithDesc,
		"man/rein.1":            func(w io.Writer) error { return writeManPage(w, root, version, date) },
		"NOTICES":               writeNotices,
	} {
		var content bytes.Buffer
		if err := write(&content); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}
