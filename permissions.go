package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension/mcp/serve"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/classifier"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool/plan"
)

// amendments are what commands have changed since the system prompt was frozen.
// To store a new value, even an equal one, makes the gate load its rules again.
type amendments struct {
	folders []string
	// sandboxNote is the latest word to the model on the sandbox.
	sandboxNote string
}

// reminders returns them as the model is told, for a conversation that may lack them.
func (a *amendments) reminders() (blocks []Block) {
	if a.folders != nil {
		blocks = append(blocks, folderReminder(a.folders...))
	}
	if a.sandboxNote != "" {
		blocks = append(blocks, message.Reminder(a.sandboxNote))
	}
	return blocks
}

func folderReminder(folders ...string) Block {
	return message.Reminder("The user has added to the working folders: " + strings.Join(folders, ", "))
}

func (s *Session) openGate(_ context.Context, loaded *setup.Setup, options Options) error {
	s.amended.Store(&amendments{})
	planFile, memoryDir := loaded.PlanFile(s.id), cmp.Or(s.role.memoryDir, loaded.MemoryDir())
	configure := func(loaded *setup.Setup) (permission.Config, error) {
		config, err := loaded.Permissions()
		config.PlanFile, config.Readable, config.AllowSandboxed = planFile, []string{s.outputDir, s.stored.outputDir, planFile, memoryDir}, loaded.SandboxApproves()
		config.MemoryDir = memoryDir
		config.Added = append(config.Added, s.amended.Load().folders...)
		return config, err
	}
	config, err := configure(loaded)
	if err != nil {
		return err
	}
	if config.Mode, err = loaded.Mode(); err != nil {
		return err
	}
	config.Mode = cmp.Or(permission.Mode(s.role.Mode), config.Mode)
	s.gate = permission.NewGate(config, permission.Surroundings{
		HasUser:     options.AskUser,
		Approve:     options.Approve,
		Reload:      s.reloader(loaded.Stamp, configure),
		CheckMode:   func(mode permission.Mode) error { return s.setup.Load().CheckMode(mode) },
		Save:        s.saveRules,
		Amend:       s.amendPermissions,
		ReadPlan:    func() string { return plan.Read(planFile) },
		AllowBypass: options.AllowBypass,
	})
	if options.PermissionTool != "" {
		s.gate.Approve = s.askTool
	}
	if s.team.worker != nil {
		s.gate.Refer = s.referCall
	}
	s.agent.Gate = s.gate
	return nil
}

// openClassifier makes auto mode's judge. It listens in every mode, since the
// session may come to auto later.
func (s *Session) openClassifier(ctx context.Context, loaded *setup.Setup, _ Options) error {
	model, follow := s.agent.Models[0], s.mainModel
	if name := loaded.Settings.Text(settings.AutoModel); name != "" && serve.Asked(ctx) == nil {
		var err error
		if model, err = s.connect(ctx, name); err != nil {
			return fmt.Errorf("%s: %w", settings.AutoModel, err)
		}
		follow = nil
	}
	s.classifierConfig = classifier.Config{
		Model: model, Follow: follow, Book: s.bookSideRequest,
		Root: loaded.Root, Folders: s.gate.Policy().Added,
		Environment: loaded.Settings.List(settings.AutoEnvironment),
		Allow:       loaded.Settings.List(settings.AutoAllow),
		SoftDeny:    loaded.Settings.List(settings.AutoSoftDeny),
	}
	return nil
}

func (s *Session) bookSideRequest(model *provider.Model, usage message.Usage) {
	s.bookWithFee(model, usage, 0)
}

func (s *Session) bookWithFee(model *provider.Model, usage message.Usage, feeUSD float64) {
	cost := s.agent.Ledger.AddWithFee(model, usage, feeUSD)
	if usage != (message.Usage{}) {
		s.tell(SideRequest{Model: model.Name, Usage: usage, CostUSD: cost})
	}
}

// reloader returns the gate's Reload. The files are looked at before each
// decision rather than watched, so no call can slip in ahead of a new rule.
func (s *Session) reloader(stamp string, configure func(*setup.Setup) (permission.Config, error)) func(context.Context) (*permission.Config, []string) {
	applied := s.amended.Load()
	return func(ctx context.Context) (*permission.Config, []string) {
		old := s.setup.Load()
		now, amended := old.CurrentStamp(), s.amended.Load()
		if now == stamp && amended == applied {
			return nil, nil
		}
		var config permission.Config
		loaded, err := old.Load()
		if err == nil {
			config, err = configure(loaded)
		}
		if err == nil {
			err = s.admitSettings(ctx, old, loaded)
		}
		if err != nil && ctx.Err() != nil {
			return nil, nil // The next look asks the hooks again.
		}
		if stamp, applied = now, amended; err != nil {
			return nil, []string{fmt.Sprintf("The last good settings stay in force, since %v.", err)}
		}
		s.setup.Store(loaded)
		s.hooks.Configure(loaded.Hooks(s.plugins))
		told := old.Notices()
		return &config, slices.DeleteFunc(loaded.Notices(), func(notice string) bool { return slices.Contains(told, notice) })
	}
}

func (s *Session) saveRules(rules []string) error {
	loaded := s.setup.Load()
	path, err := loaded.EditSettings(settings.Local, func(file *settings.Editor) error { return file.Add(settings.Allow, rules...) })
	if err == nil && !loaded.Trusted() {
		return fmt.Errorf("it is saved in %s, which counts only once you run `rein trust`", path)
	}
	return err
}

// CheckRead returns nil if a file lies in the working folders and the model could Read it
// unasked. It is for a caller that reads the file itself. If a deny or ask rule names the
// path, wherever it lies, the error wraps [fs.ErrPermission]. Any goroutine may call it.
func (s *Session) CheckRead(ctx context.Context, path string) error {
	s.gate.Refresh(ctx, func(e Event) {
		if notice, ok := e.(Notice); ok {
			s.notice(notice.Text)
		}
	})
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.workspace.Dir(), path)
	}
	path = filepath.Clean(path)
	policy := s.gate.Policy()
	switch d := policy.Decide(permission.Call{Tool: "Read", Effect: effect.Effect{Kind: effect.Read, Path: path}}); {
	case policy.Hides(path):
		return fmt.Errorf("a Read rule covers it: %w", fs.ErrPermission)
	case !policy.Contains(path):
		return errors.New("it lies outside the working folders")
	case d.Behavior != permission.Allow:
		return errors.New(d.Reason)
	}
	return nil
}
