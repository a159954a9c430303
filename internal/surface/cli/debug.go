package cli

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/debuglog"
	"github.com/rein/rein/internal/state/home"
)

// allCategories is the value of a --debug that has none.
const allCategories = ","

type debugFlags struct{ filter, file string }

func (f *debugFlags) define(in group) {
	in.cmd.Flags().StringVarP(&f.filter, in.add("debug"), "d", "", "Log what happens, or only some `KINDS`, such as hooks,mcp or '!api'")
	in.cmd.Flags().Lookup("debug").NoOptDefVal = allCategories
	in.text(&f.file, "debug-file", "Append that log to a `FILE`")
}

func isDebugFilter(word string) bool {
	_, ok := debuglog.Filter(nil, word)
	return ok && word != ""
}

// open returns the logger that the flags ask for, if any, and notices for the user. Its file stays open until rein exits.
func (f *debugFlags) open(cmd *cobra.Command, isInteractive bool) (_ *slog.Logger, notices []string, _ error) {
	if !cmd.Flags().Changed("debug") && f.file == "" {
		return nil, nil, nil
	}
	out, path := os.Stderr, f.file
	if path == "" && isInteractive { // Standard error is the screen.
		dir, err := home.Find(os.Environ())
		if err != nil {
			return nil, nil, err
		}
		path = dir.Own("debug", fmt.Sprintf("%s-%d.log", time.Now().Format("20060102-150405"), os.Getpid()))
		notices = append(notices, "The debug log is "+path+".")
	}
	if path != "" {
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil {
			out, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("the debug log cannot be written: %w: name another file with --debug-file", err)
		}
	}
	handler, ok := debuglog.Filter(slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.LevelDebug}), f.filter)
	if !ok {
		notices = append(notices, fmt.Sprintf("--debug logs everything, since %.80q is no list of these: %s.", f.filter, strings.Join(debuglog.Categories(), ", ")))
	}
	return slog.New(handler), notices, nil
}
