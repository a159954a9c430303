package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// Terms are what the session itself adds to the settings.
type Terms struct {
	// Mode, unless empty, replaces that of the settings.
	Mode                permission.Mode
	PlanFile, MemoryDir string
	// Readable are further folders of the session's own.
	Readable []string
	// Admit may refuse a change to some files. Changed is told of the settings that then come in force.
	Admit   func(context.Context, []settings.File) error
	Changed func(*setup.Setup)
}

// OpenGate returns the gate of the user's own session, in place of any earlier one.
// It fills in those of the surroundings that read or change the settings.
func (l *Setup) OpenGate(terms Terms, around permission.Surroundings) (*permission.Gate, error) {
	loaded := l.Now()
	config, err := l.configure(loaded, terms)
	if err != nil {
		return nil, err
	}
	if config.Mode, err = loaded.Mode(); err != nil {
		return nil, err
	}
	config.Mode = cmp.Or(terms.Mode, config.Mode)
	around.Reload, around.Save, around.Amend = l.reloader(loaded.Stamp, terms), l.saveRules, l.Amend
	around.CheckMode = func(mode permission.Mode) error { return l.Now().CheckMode(mode) }
	l.gate = permission.NewGate(config, around)
	return l.gate, nil
}

func (l *Setup) configure(loaded *setup.Setup, terms Terms) (permission.Config, error) {
	config, err := loaded.Permissions()
	config.PlanFile, config.MemoryDir, config.AllowSandboxed = terms.PlanFile, terms.MemoryDir, loaded.SandboxApproves()
	config.Readable = slices.Concat(terms.Readable, []string{terms.PlanFile, terms.MemoryDir})
	config.Added = append(config.Added, l.Folders()...)
	return config, err
}

// reloader returns the gate's Reload. The files are looked at before each
// decision rather than watched, so no call can slip in ahead of a new rule.
func (l *Setup) reloader(stamp string, terms Terms) func(context.Context) (*permission.Config, []string) {
	lastAmended, lastApplied := l.amended.Load(), l.applied.Load()
	return func(ctx context.Context) (*permission.Config, []string) {
		old := l.Now()
		now, amended, applied := old.CurrentStamp(), l.amended.Load(), l.applied.Load()
		if now == stamp && amended == lastAmended && applied == lastApplied {
			return nil, nil
		}
		var config permission.Config
		loaded, err := old.LoadWith(*applied)
		if err == nil {
			config, err = l.configure(loaded, terms)
		}
		if err == nil {
			err = terms.Admit(ctx, settings.Changed(old.Stamp, loaded.Stamp))
		}
		if err != nil && ctx.Err() != nil {
			return nil, nil // The next look asks the hooks again.
		}
		if stamp, lastAmended, lastApplied = now, amended, applied; err != nil {
			return nil, []string{fmt.Sprintf("The last good settings stay in force, since %v.", err)}
		}
		l.now.Store(loaded)
		terms.Changed(loaded)
		told := old.Notices()
		return &config, slices.DeleteFunc(loaded.Notices(), func(notice string) bool { return slices.Contains(told, notice) })
	}
}

func (l *Setup) saveRules(rules []string) error {
	loaded := l.Now()
	path, err := loaded.EditSettings(settings.Local, func(file *settings.Editor) error { return file.Add(settings.Allow, rules...) })
	if err == nil && !loaded.Trusted() {
		return fmt.Errorf("it is saved in %s, which counts only once you run `rein trust`", path)
	}
	return err
}
