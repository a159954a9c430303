package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/surface/headless"
	"github.com/rein/rein/internal/surface/streamjson"
)

// askHost is the prompt tool that stands for the control protocol.
const askHost = "stdio"

// hostFlags are for a program that drives rein.
type hostFlags struct {
	inputFormat, promptTool, prompts string
	replay, mirror                   bool
}

func (f *hostFlags) define(cmd *cobra.Command) {
	in := section(cmd, "Input and output")
	in.choice(&f.inputFormat, "input-format", "`FORMAT`: text, or stream-json (prompts and control requests)", []string{headless.Text, headless.StreamJSON})
	in.flag(&f.replay, "replay-user-messages", "", "Echo each prompt of stream-json input as it is taken up")
	in.flag(&f.mirror, "session-mirror", "", "Send the stream-json host each line of the transcript")
	in.text(&f.promptTool, "permission-prompt-tool", "Have this MCP `TOOL` approve calls; with stdio, the stream-json host does")
	in.choice(&f.prompts, "permission-prompts", "`WHO`: host, or none to refuse every call that needs approval", []string{"host", "none"})
}

func (f *hostFlags) check(outputFormat string) error {
	switch isHosted := f.inputFormat == headless.StreamJSON; {
	case isHosted && outputFormat != headless.StreamJSON:
		return errors.New("--input-format stream-json needs --output-format stream-json")
	case f.replay && !isHosted:
		return errors.New("--replay-user-messages needs --input-format stream-json")
	case f.promptTool == askHost && !isHosted:
		return errors.New("--permission-prompt-tool stdio needs --input-format stream-json, on which the answers come")
	case f.mirror && !isHosted:
		warn("--session-mirror has no effect without --input-format stream-json.")
	}
	return nil
}

// runHosted speaks the control protocol on standard input and output.
func (f *runFlags) runHosted(ctx context.Context, options rein.Options, words []string) error {
	if strings.TrimSpace(strings.Join(words, "")) != "" {
		warn("The prompt on the command line is not sent: with --input-format stream-json, prompts come on standard input.")
	}
	env := environ.Env(os.Environ())
	patience, err := hostPatience(env)
	if err != nil {
		return err
	}
	options.AskUser = f.host.promptTool == askHost && f.host.prompts != "none"
	config := streamjson.Config{Options: options, Partial: f.output.Partial, Hooks: f.output.Hooks, AgentText: f.output.AgentText, Replay: f.host.replay, Warn: warn}
	if dir, err := home.Find(env); f.host.mirror && err == nil { // Without a home, no session opens.
		config.Mirror = filepath.Join(string(dir), "projects")
	}
	if env.IsSet("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS") {
		config.States = streamjson.StatesForAll
	} else if env.IsSet("CLAUDE_CODE_SDK_READS_SESSION_STATE") {
		config.States = streamjson.StatesForSDK
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go watchReader(ctx, os.Stdout, cancel)
	if err = streamjson.Serve(ctx, config, os.Stdin, os.Stdout, patience); errors.Is(err, streamjson.ErrLastTurnFailed) {
		return errReported
	}
	return err
}

// watchReader ends the run once nobody can read its output. The end of the input
// does not say that, and the next write may be a long command away.
func watchReader(ctx context.Context, out *os.File, cancel context.CancelCauseFunc) {
	for !hasLostReader(out) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second / 2):
		}
	}
	cancel(syscall.EPIPE)
}

// hostPatience returns how long the program that has started rein may leave its output unread.
func hostPatience(env environ.Env) (time.Duration, error) {
	return env.Millis("REIN_HOST_WAIT_MS", 5*time.Minute)
}
