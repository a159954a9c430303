package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/export"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/version"
)

// The commands in this file describe the session.

func (c *Call) showStatus() (string, error) {
	p, text := c.printer()
	loaded, status, model := c.Setup.Now(), c.Status(), c.Agent.Models[0]
	trust := "not trusted, so the folder's own settings can only restrict"
	if source, _ := loaded.TrustSource(); source != "" { // The doctor reports a record that cannot be read.
		trust = "trusted, by " + p.Path(source)
	}
	var files []string
	for _, file := range loaded.Sources.Files() {
		if _, err := os.Stat(file.Path); err == nil || strings.HasPrefix(file.Path, "--") {
			files = append(files, fmt.Sprintf("%s (%s)", p.Path(file.Path), file.Scope))
		}
	}
	var stored string
	if c.Record.Writer != nil {
		stored = c.Record.Path
	}
	confinement, _ := c.sandboxState()
	p.Field("Version", "rein "+version.String()+version.Source())
	p.Field("Session", c.Record.ID)
	p.Field("Name", status.Name)
	p.Field("Agent", c.Role.Name)
	p.Field("Model", model.Name)
	p.Field("Effort", c.Agent.Reasoning.Effort)
	p.Field("Key", p.Path(model.KeySource))
	p.Field("Folders", c.Folders()...)
	p.Field("Trust", trust)
	p.Field("Mode", string(c.Gate.Policy().Mode))
	p.Field("Sandbox", confinement)
	p.Field("Settings", cmp.Or(strings.Join(files, "\n"), "no file"))
	p.Field("Transcript", cmp.Or(p.Path(stored), "none"))
	return text.String(), nil
}

func (c *Call) doctor() (string, error) {
	p, text := c.printer()
	flags := c.Setup.Now().Flags
	flags.Dir = c.Workspace.Root
	model := c.Agent.Models[0].Name
	setup.Diagnose(c.ctx, flags, model, func(check setup.Check) {
		if check.Subject != "model" || !c.Models.MeansCustom(model) { // Only the program can connect to that.
			p.Check(check)
		}
	})
	return text.String(), nil
}

func (c *Call) listTasks() (string, error) {
	if action, id := cutWord(c.arguments); action == "stop" && id != "" {
		return c.stopJob(id)
	} else if action != "" {
		return "", errors.New("it takes no argument but stop and a job's id")
	}
	p, text := c.printer()
	jobs, _, _ := c.Jobs.Status()
	var rows []string
	for _, task := range c.Status().Tasks {
		mark := cmp.Or(map[string]string{tasks.InProgress: ">", tasks.Completed: "x"}[task.Status], " ")
		rows = append(rows, fmt.Sprintf("[%s] %s", mark, plain.Line(task.Subject, 200)))
	}
	p.Field("Tasks", rows...)
	for _, job := range jobs {
		if c.findWorking(job.ID) == nil {
			p.Field(job.ID, plain.Line(job.Description, 200), p.Path(job.OutputFile))
		}
	}
	for _, a := range c.Crew.Statuses() {
		printWorking(p, a)
	}
	if len(jobs) > 0 {
		text.WriteString("\n/tasks stop ID ends a background job.")
	}
	return cmp.Or(text.String(), "There are no tasks, and no job runs in the background."), nil
}

func (c *Call) export() (string, error) {
	if err := c.needsUser("run rein sessions export"); err != nil {
		return "", err
	}
	if c.Record.Writer == nil {
		return "", errors.New("a session without a transcript cannot be exported")
	}
	if err := c.Record.Writer.Flush(); err != nil {
		return "", err
	}
	summary, _ := transcript.Locate(c.Setup.Now().Home, c.Workspace.Root, c.Record.ID)
	summary.Path, summary.Name = c.Record.Path, cmp.Or(c.Status().Name, summary.Name)
	stored, err := archive.Open(summary)
	if errors.Is(err, fs.ErrNotExist) {
		return "There is nothing to export yet.", nil
	} else if err != nil {
		return "", err
	}
	defer stored.Close()
	path := c.Workspace.Abs(cmp.Or(unquote(c.arguments), fmt.Sprintf("rein-%.8s.md", c.Record.ID)))
	keep := func() error { return fmt.Errorf("%s already exists: name a new file", path) }
	err = export.WriteFile(path, keep, func(w io.Writer) error {
		return errors.Join(export.ForFile(path)(w, export.Document{Summary: summary, Items: stored.Items(c.ctx)}), c.ctx.Err())
	})
	if err != nil {
		return "", err
	}
	p, _ := c.printer()
	return "Wrote " + p.Path(path) + ".\nIt holds every tool result, so look for secrets before you share it.", nil
}

func (c *Call) help() (string, error) {
	var rows, added []string
	own := len(commands())
	for i, command := range slices.Collect(c.All()) {
		if i < own {
			rows = append(rows, fmt.Sprintf("/%s %s\t%s", command.Name, command.Arguments, command.Summary))
		} else {
			added = append(added, plain.Line("/"+command.Name+" "+command.Arguments, 80)+"\n  "+plain.Line(command.Summary, 78))
		}
	}
	return table(rows...) + "\n" + strings.Join(added, "\n"), nil
}

func (c *Call) model() (string, error) {
	if c.arguments != "" {
		if err := c.SetModel(c.ctx, c.arguments); err != nil {
			return "", err
		}
	}
	return "The model is " + c.Status().Model + ".", nil
}

func (c *Call) effort() (string, error) {
	if c.arguments != "" {
		if err := c.SetEffort(c.arguments); err != nil {
			return "", err
		}
	}
	return "The effort is " + cmp.Or(c.Status().Effort, "the model's default") + ", until rein exits.", nil
}

func (c *Call) cost() (string, error) {
	rows := []string{"Model\tInput\tCache read\tCache write\tOutput\tCost"}
	for _, s := range c.Agent.Ledger.Spend() {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%d\t%d\t$%.4f", s.Model, s.Usage.Input, s.Usage.CacheRead, s.Usage.CacheWrite, s.Usage.Output, s.CostUSD))
	}
	now := c.Agent.Ledger.CostUSD()
	total := now
	_ = c.ReadLog(func(log *transcript.Log) error { // Without a transcript, this run is all there is.
		total = max(log.CostUSD(), now)
		return nil
	})
	text := fmt.Sprintf("The session has cost $%.4f, of which $%.4f since rein started.\n", total, now)
	if len(rows) > 1 {
		text += table(rows...)
	}
	return text, nil
}

func (c *Call) rename() (string, error) {
	if err := c.Rename(c.arguments); err != nil {
		return "", err
	}
	return fmt.Sprintf("The session is named %q.", c.arguments), nil
}
