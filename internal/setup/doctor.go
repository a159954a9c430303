package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// Health is the outcome of a check.
type Health string

// Only Broken keeps a session from working.
const (
	Good   Health = "ok"
	Note   Health = "note"
	Broken Health = "FAIL"
)

// A Check is one finding about a setup.
type Check struct {
	Subject string
	Health  Health
	Text    string
}

const modelCheckTimeout = 45 * time.Second

// Diagnose checks all that a session needs, and reports each finding as it is
// made. It sends the model one request of a few tokens.
func Diagnose(ctx context.Context, flags Flags, model string, report func(Check)) {
	w, err := FindWorkspace(flags)
	if err != nil {
		report(Check{"folder", Broken, err.Error()})
		return
	}
	report(w.checkHome())
	report(w.checkTrust())
	w.checkKeys(report)
	loaded, err := w.Load()
	if err != nil {
		report(Check{"settings", Broken, err.Error()})
		report(Check{"model", Note, "not checked, nor is the sandbox: both depend on the settings"})
	} else {
		loaded.checkSettings(report)
		loaded.checkPlugins(report)
		loaded.checkSkills(report)
		loaded.checkAgents(report)
		loaded.checkHooks(report)
		loaded.checkLanguageServers(report)
		loaded.checkMCP(ctx, report)
		loaded.checkModel(ctx, model, report)
		report(loaded.diagnoseSandbox())
	}
	w.checkTools(report)
}

func (w *Workspace) checkHome() Check {
	dir := string(w.Home)
	for _, err := os.Stat(dir); os.IsNotExist(err) && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	probe, err := os.CreateTemp(dir, ".rein-*")
	if err != nil {
		return Check{"home", Broken, fmt.Sprintf("transcripts cannot be saved (%v): make %s writable, or set REIN_CONFIG_DIR", err, dir)}
	}
	probe.Close()
	os.Remove(probe.Name())
	return Check{"home", Good, string(w.Home)}
}

func (w *Workspace) checkTrust() Check {
	switch source, err := w.TrustSource(); {
	case err != nil:
		return Check{"trust", Broken, err.Error()}
	case source == "":
		return Check{"trust", Good, w.TrustKey + " is not trusted, so its own settings can only restrict"}
	default:
		return Check{"trust", Good, w.TrustKey + " is trusted, by " + source}
	}
}

func (w *Workspace) checkKeys(report func(Check)) {
	info, err := os.Stat(w.KeyFile())
	if err != nil {
		return // If the file is needed, the model's check says what is wrong with it.
	}
	if _, err := w.readKeys(); err != nil {
		report(Check{"keys", Note, err.Error()})
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		report(Check{"keys", Note, fmt.Sprintf("other users have access to the stored keys (mode %04o): run chmod 600 %s", info.Mode().Perm(), w.KeyFile())})
	}
}

func (s *Setup) checkSettings(report func(Check)) {
	config, err := s.Permissions()
	if err == nil {
		config.Mode, err = s.Mode()
	}
	if err != nil {
		report(Check{"settings", Broken, err.Error()})
		return
	}
	report(Check{"settings", Good, fmt.Sprintf("mode %s; %d deny, %d ask and %d allow rules", config.Mode, len(config.Deny), len(config.Ask), len(config.Allow))})
	for _, notice := range s.Notices() {
		report(Check{"settings", Note, notice})
	}
}

func (s *Setup) checkModel(ctx context.Context, name string, report func(Check)) {
	models, err := s.Models()
	var chosen []*provider.Model
	if err == nil {
		chosen, err = models.Choose(ctx, name, nil)
	}
	if err != nil {
		report(Check{"model", Broken, err.Error()})
		return
	}
	for _, notice := range models.Notices {
		report(Check{"model", Note, notice})
	}
	for _, model := range chosen {
		report(checkAnswer(ctx, model))
	}
}

// CheckModel sends the named model one request of a few tokens.
func (s *Setup) CheckModel(ctx context.Context, name string) error {
	models, err := s.Models()
	if err != nil {
		return err
	}
	model, err := models.Connect(ctx, name)
	if err != nil {
		return err
	}
	return ping(ctx, model)
}

func ping(ctx context.Context, model *provider.Model) error {
	ctx, cancel := context.WithTimeout(ctx, modelCheckTimeout)
	defer cancel()
	began := time.Now()
	request := &provider.Request{MaxTokens: 16, Messages: []*message.Message{{Role: message.User, Blocks: []message.Block{message.Text("Reply with: ok")}}}}
	for _, err := range model.Ask(ctx, request) {
		if err != nil && ctx.Err() != nil {
			return fmt.Errorf("no answer in %s", time.Since(began).Round(time.Second))
		} else if err != nil {
			return err
		}
	}
	return nil
}

func checkAnswer(ctx context.Context, model *provider.Model) Check {
	began := time.Now()
	if err := ping(ctx, model); err != nil {
		return Check{"model", Broken, fmt.Sprintf("%s (key: %s): %v", model.Name, model.KeySource, err)}
	}
	text := fmt.Sprintf("%s answered in %s (key: %s)", model.Name, time.Since(began).Round(time.Millisecond), model.KeySource)
	const roomToWork = 16000
	if model.WindowAdvice != "" && 0 < model.Window && model.Window < roomToWork {
		return Check{"model", Note, fmt.Sprintf("%s, but its window is only %d tokens. %s", text, model.Window, model.WindowAdvice)}
	}
	return Check{"model", Good, text}
}

func (w *Workspace) checkTools(report func(Check)) {
	bashMissing, withoutBash := Broken, "commands are judged as bash, and would run in sh: install bash"
	if runtime.GOOS == "windows" {
		bashMissing, withoutBash = Note, "commands run only in PowerShell: install Git for Windows, or set CLAUDE_CODE_GIT_BASH_PATH"
	}
	for _, t := range []struct {
		program string
		missing Health
		without string
	}{
		{"bash", bashMissing, withoutBash},
		{"git", Note, "the model is not told the repository's state"},
		{"rg", Good, "Grep uses the built-in search"},
		{"pdftoppm", Note, "Read cannot show chosen pages of a PDF: install poppler"},
	} {
		if path, err := w.Flags.Env.LookPath(t.program); err == nil {
			report(Check{t.program, Good, path})
		} else {
			report(Check{t.program, t.missing, "not on PATH, so " + t.without})
		}
	}
}
