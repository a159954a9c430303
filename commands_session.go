package rein

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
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

func (c *commandCall) showStatus() (string, error) {
	p, text := c.printer()
	loaded, status, model := c.setup.Now(), c.Status(), c.agent.Models[0]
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
	confinement, _ := c.sandboxState()
	p.Field("Version", "rein "+version.Number)
	p.Field("Session", c.record.ID)
	p.Field("Name", status.Name)
	p.Field("Agent", status.Agent)
	p.Field("Model", model.Name)
	p.Field("Effort", c.agent.Reasoning.Effort)
	p.Field("Key", p.Path(model.KeySource))
	p.Field("Folders", c.folders()...)
	p.Field("Trust", trust)
	p.Field("Mode", status.Mode)
	p.Field("Sandbox", confinement)
	p.Field("Settings", cmp.Or(strings.Join(files, "\n"), "no file"))
	p.Field("Transcript", cmp.Or(p.Path(status.Transcript), "none"))
	return text.String(), nil
}

func (c *commandCall) doctor() (string, error) {
	p, text := c.printer()
	flags := c.setup.Now().Flags
	flags.Dir = c.workspace.Root
	model := c.agent.Models[0].Name
	setup.Diagnose(c.ctx, flags, model, func(check setup.Check) {
		if check.Subject != "model" || !c.models.MeansCustom(model) { // Only the program can connect to that.
			p.Check(check)
		}
	})
	return text.String(), nil
}

func (c *commandCall) listTasks() (string, error) {
	if action, id := cutWord(c.arguments); action == "stop" && id != "" {
		return c.stopJob(id)
	} else if action != "" {
		return "", errors.New("it takes no argument but stop and a job's id")
	}
	p, text := c.printer()
	status := c.Status()
	var rows []string
	for _, task := range status.Tasks {
		mark := cmp.Or(map[string]string{tasks.InProgress: ">", tasks.Completed: "x"}[task.Status], " ")
		rows = append(rows, fmt.Sprintf("[%s] %s", mark, plain.Line(task.Subject, 200)))
	}
	p.Field("Tasks", rows...)
	for _, job := range status.Jobs {
		if c.findWorking(job.ID) == nil {
			p.Field(job.ID, plain.Line(job.Description, 200), p.Path(job.OutputFile))
		}
	}
	for _, a := range status.Agents {
		printWorking(p, a)
	}
	if len(status.Jobs) > 0 {
		text.WriteString("\n/tasks stop ID ends a background job.")
	}
	return cmp.Or(text.String(), "There are no tasks, and no job runs in the background."), nil
}

func (c *commandCall) export() (string, error) {
	if err := c.needsUser("run rein sessions export"); err != nil {
		return "", err
	}
	if c.record.Writer == nil {
		return "", errors.New("a session without a transcript cannot be exported")
	}
	if err := c.record.Writer.Flush(); err != nil {
		return "", err
	}
	summary, _ := transcript.Locate(c.setup.Now().Home, c.workspace.Root, c.record.ID)
	summary.Path, summary.Name = c.record.Path, cmp.Or(c.Status().Name, summary.Name)
	stored, err := archive.Open(summary)
	if errors.Is(err, fs.ErrNotExist) {
		return "There is nothing to export yet.", nil
	} else if err != nil {
		return "", err
	}
	defer stored.Close()
	path := c.workspace.Abs(cmp.Or(unquote(c.arguments), fmt.Sprintf("rein-%.8s.md", c.record.ID)))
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
