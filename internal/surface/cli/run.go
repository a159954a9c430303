package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/surface/headless"
	"github.com/rein/rein/internal/surface/sequel"
	"github.com/rein/rein/internal/version"
)

// signalGrace is how long output may hold up the exit after a signal.
const signalGrace = 5 * time.Second

func (f *runFlags) run(cmd *cobra.Command, words []string) error {
	if f.version {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), version.String()+" (rein)"+version.Source())
		return err
	}
	f.output.Stdout, f.output.Stderr = stream(os.Stdout), stream(os.Stderr)
	notices, err := checkUnbuilt(cmd.Flags())
	if err != nil {
		return err
	}
	if err := checkLoneWord(cmd, words); err != nil {
		return err
	}
	options, err := f.sessionOptions(cmd)
	if err != nil {
		return err
	}
	if err := f.host.check(f.output.Format); err != nil {
		return err
	}
	var more []string
	if options.Logger, more, err = f.debug.open(cmd, f.isInteractive(cmd)); err != nil {
		return err
	}
	notices = append(notices, more...)
	if options.Setup, err = f.hooks.trigger(); err != nil {
		return err
	} else if f.hooks.initOnly {
		return runInitOnly(cmd.Context(), options)
	}
	if f.isInteractive(cmd) {
		return f.runInteractive(cmd, options, strings.Join(words, " "), notices)
	}
	for _, notice := range notices {
		warn(notice)
	}
	ctx := cmd.Context()
	if cmd.Flags().Changed("rewind-files") {
		return f.runRewindFiles(cmd, words)
	}
	if f.host.inputFormat == headless.StreamJSON {
		return f.runHosted(ctx, options, words)
	}
	prompt, err := readTask(ctx, options, strings.Join(words, " "))
	if err != nil && (options.Agent == "" || !errors.Is(err, errNoPrompt)) { // The agent may bring one.
		return err
	}
	session, err := rein.Open(ctx, options)
	if err != nil {
		if errors.Is(err, rein.ErrNoSession) || options.ResumeAt != "" {
			headless.PrintFailure(f.output, err)
		}
		return err
	}
	f.output.Teammate = options.Teammate != ""
	err = untilSignal(ctx, func() error {
		ok, err := headless.Run(ctx, session, prompt, f.output)
		if err != nil {
			return fmt.Errorf("cannot write the output: %w", err)
		} else if !ok {
			return errReported
		}
		return nil
	})
	sequel.Close(session, warn)
	return err
}

// untilSignal runs work, but gives up on it soon after ctx ends: it may be
// stuck writing to a reader that has stopped.
func untilSignal(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(signalGrace):
		return context.Cause(ctx)
	}
}

func (f *runFlags) sessionOptions(cmd *cobra.Command) (rein.Options, error) {
	given, s, o := cmd.Flags().Changed, f.resolve(cmd), f.options
	o.MCPConfig, o.StrictMCPConfig = s.MCPConfig, s.StrictMCPConfig
	o.PermissionMode, o.AllowedTools, o.DisallowedTools, o.AddDirs = s.PermissionMode, s.AllowedTools, s.DisallowedTools, s.AddDirs
	o.Progress = warn
	o.PluginDirs, o.SafeMode, o.Restricted, o.ManagedSettings = s.PluginDirs, s.SafeMode, s.Restricted, s.ManagedSettings
	o.OmitThinking = f.thinkingDisplay == "omitted"
	o.Settings, o.SettingSources, o.Trust, o.Bare, o.Sandbox = s.Settings, s.SettingSources, s.Trust, s.Bare, s.Sandbox
	switch {
	case given("resume") && o.Resume == "" && !f.isInteractive(cmd):
		return o, errors.New("--resume needs a session's id or name: `rein sessions` lists them, and --continue takes the latest")
	case f.output.Partial && f.output.Format != headless.StreamJSON:
		return o, errors.New("--include-partial-messages needs --output-format stream-json")
	case given("json-schema") && f.isInteractive(cmd):
		return o, errors.New("--json-schema is for an answer that a program reads: add -p")
	case f.host.promptTool != "" && f.isInteractive(cmd):
		return o, errors.New("--permission-prompt-tool is for a run without a person to ask: add -p")
	case given("resume-drops-turn") && o.ResumeDrops == "":
		return o, errors.New("--resume-drops-turn takes the UUID of a prompt")
	case given("max-turns") && o.MaxTurns < 1:
		return o, errors.New("--max-turns must be at least 1")
	case given("max-budget-usd") && o.MaxBudgetUSD == 0:
		return o, errors.New("--max-budget-usd must be an amount above zero")
	case given("system-prompt") && given("system-prompt-file"):
		return o, errors.New("give either --system-prompt or --system-prompt-file, not both")
	}
	if given("autocompact") && f.autoCompact != "auto" {
		digits := strings.NewReplacer("k", "000", "m", "000000").Replace(strings.ToLower(f.autoCompact))
		if o.MaxWindow, _ = strconv.Atoi(digits); o.MaxWindow < 1 {
			return o, errors.New("--autocompact takes auto or a number of tokens, such as 200k")
		}
	}
	if given("worktree") {
		o.Worktree = &f.worktree
	}
	if f.host.promptTool != askHost && f.host.prompts != "none" {
		o.PermissionTool = f.host.promptTool
	}
	if given("json-schema") {
		o.OutputSchema = append([]byte{}, f.schema...)
	}
	if given("fallback-model") {
		o.FallbackModels = []string{f.fallbackModels}
	}
	if f.thinking == "disabled" {
		o.ThinkingTokens = new(0)
	} else if given("max-thinking-tokens") {
		o.ThinkingTokens = &f.thinkingTokens
	}
	if given("system-prompt") {
		o.SystemPrompt = &f.systemPrompt
	}
	if given("system-prompt-file") {
		text, err := readTextFile(f.systemPromptFile)
		if o.SystemPrompt = &text; err != nil {
			return o, fmt.Errorf("--system-prompt-file: %w", err)
		}
	}
	if given("append-system-prompt-file") {
		text, err := readTextFile(f.appendPromptFile)
		if o.AppendSystemPrompt = strings.TrimSpace(o.AppendSystemPrompt + "\n\n" + text); err != nil {
			return o, fmt.Errorf("--append-system-prompt-file: %w", err)
		}
	}
	return o, nil
}

func warn(text string) { fmt.Fprintln(os.Stderr, "rein: "+plain.Text(text)) }
