package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/classifier"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool/plan"
)

func (s *Session) openGate(_ context.Context, loaded *setup.Setup) (err error) {
	o, planFile := &s.options, loaded.PlanFile(s.record.ID)
	around := permission.Surroundings{HasUser: o.AskUser, Approve: o.Approve, AllowBypass: o.AllowBypass, ReadPlan: func() string { return plan.Read(planFile) }}
	if o.PermissionTool != "" {
		around.Approve = func(ctx context.Context, q Question) Answer { return s.servers.AskTool(ctx, q) }
	}
	s.gate, err = s.setup.OpenGate(live.Terms{
		Mode: permission.Mode(s.role.Mode), PlanFile: planFile, MemoryDir: cmp.Or(s.role.MemoryDir, loaded.MemoryDir()),
		Readable: []string{s.record.OutputDir, s.record.EarlierOutputDir},
		Admit:    func(ctx context.Context, changed []settings.File) error { return s.hooks.AdmitSettings(ctx, changed) },
		Changed:  func(now *setup.Setup) { s.hooks.Configure(now.Hooks(s.plugins)) },
	}, around)
	s.agent.Gate = s.gate
	return err
}

// policy is for the parts that are made before the gate, or that outlast one.
func (s *Session) policy() *permission.Policy { return s.gate.Policy() }

// openClassifier makes auto mode's judge. It listens in every mode, since the
// session may come to auto later.
func (s *Session) openClassifier(ctx context.Context, loaded *setup.Setup) error {
	model, follow := s.agent.Models[0], s.mainModel
	if name := loaded.Settings.Text(settings.AutoModel); name != "" {
		var err error
		if model, err = s.models.Connect(ctx, name); err != nil {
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
		s.out.Tell(SideRequest{Model: model.Name, Usage: usage, CostUSD: cost})
	}
}

// CheckRead returns nil if a file lies in the working folders and the model could Read it
// unasked. It is for a caller that reads the file itself. If a deny or ask rule names the
// path, wherever it lies, the error wraps [fs.ErrPermission]. Any goroutine may call it.
func (s *Session) CheckRead(ctx context.Context, path string) error {
	s.gate.Refresh(ctx, func(e Event) {
		if notice, ok := e.(Notice); ok {
			s.out.Notice(notice.Text)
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
