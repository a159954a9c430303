package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/surface/tui/dialog"
	"github.com/rein/rein/internal/surface/tui/diff"
	"github.com/rein/rein/internal/surface/tui/feed"
	"github.com/rein/rein/internal/surface/tui/style"
)

// errCancelled means that the user has left a form without answering it.
var errCancelled = errors.New("cancelled")

// choose asks a form, and returns the first option that was chosen and any text.
func (a *app) choose(ctx context.Context, form dialog.Form) (option int, text string, err error) {
	result := a.ask(ctx, form)
	if result.Cancelled {
		return 0, "", errCancelled
	}
	if len(result.Chosen) > 0 {
		option = result.Chosen[0]
	}
	return option, strings.TrimSpace(result.Text), nil
}

// ask shows a form once no other is open. An agent's question may come at any time.
func (a *app) ask(ctx context.Context, form dialog.Form) dialog.Result {
	select {
	case a.showing <- struct{}{}:
		defer func() { <-a.showing }()
		return a.screen.Ask(ctx, form)
	case <-ctx.Done():
		return dialog.Result{Cancelled: true}
	}
}

// answer asks the user, for as long as the question is open. To leave it is to
// interrupt the turn or, if an agent in the background asks, to refuse.
func (a *app) answer(ctx context.Context, q rein.Question) {
	defer a.recoverBug()
	ctx, withdraw := context.WithCancel(ctx)
	defer withdraw()
	go func() {
		select {
		case <-q.Done:
			withdraw()
		case <-ctx.Done():
		}
	}()
	select {
	case a.asking <- struct{}{}:
		defer func() { <-a.asking }()
	case <-ctx.Done():
		return
	}
	ask := a.askPermission
	if len(q.Choices) > 0 {
		ask = a.askChoices
	} else if q.Tool == "ExitPlanMode" {
		ask = a.askPlan
	}
	answer, err := ask(ctx, q)
	if a.current() == nil {
		a.screen.Ready()
	}
	switch {
	case err == nil:
		q.Answer(answer)
	case ctx.Err() != nil:
	case a.isInBackground(q.AgentID):
		q.Answer(rein.Answer{})
	default:
		a.Interrupt()
	}
}

// under puts a form under the name of the agent that asks, if one does.
func (a *app) under(q rein.Question, form dialog.Form) dialog.Form {
	if q.Agent != "" {
		form.Title = "Agent " + q.Agent + ": " + form.Title
	}
	if a.isInBackground(q.AgentID) {
		form.Escape = "refuse"
	}
	return form
}

func (a *app) askPermission(ctx context.Context, q rein.Question) (rein.Answer, error) {
	form := dialog.Form{Title: permissionTitle(q), Escape: "interrupt", Body: permissionBody(q), Options: []dialog.Option{{Label: "Allow once"}}}
	answers := []rein.Answer{{Allow: true}}
	if rules := strings.Join(q.Rules, ", "); rules != "" {
		form.Options = append(form.Options, dialog.Option{Label: "Allow for this session", Detail: rules},
			dialog.Option{Label: "Always allow in this project", Detail: rules})
		answers = append(answers, rein.Answer{Allow: true, Keep: rein.ForSession}, rein.Answer{Allow: true, Keep: rein.ForGood})
	}
	form.Options = append(form.Options, dialog.Option{Label: "Refuse", Field: "What should it do instead? (optional)"})
	option, reason, err := a.choose(ctx, a.under(q, form))
	return append(answers, rein.Answer{Reason: reason})[option], err
}

func permissionTitle(q rein.Question) string {
	switch {
	case q.CallID == "":
		return "Let the command reach " + q.Summary + "?"
	case effect.IsShellTool(q.Tool) && gjson.GetBytes(q.Input, "dangerouslyDisableSandbox").Bool():
		return "Run this command outside the sandbox?"
	case effect.IsShellTool(q.Tool):
		return "Run this command?"
	case q.Diff != "" || q.Tool == "Read":
		return q.Tool + " " + q.Summary + "?"
	}
	return "Use " + q.Tool + "?"
}

// permissionBody shows why the user is asked, and the whole of what would happen.
func permissionBody(q rein.Question) func(int, style.Theme) []string {
	return func(width int, theme style.Theme) (rows []string) {
		switch {
		case q.Diff != "":
			rows = diff.Render(q.Diff, q.Summary, width, theme)
		case effect.IsShellTool(q.Tool):
			rows = paint(theme, style.Bold, style.Break(style.Safe(gjson.GetBytes(q.Input, "command").Str), width))
		default:
			for name, value := range gjson.ParseBytes(q.Input).ForEach {
				rows = append(rows, style.Break(style.Safe(name.Str+": "+value.String()), width)...)
			}
		}
		return slices.Concat(paragraph(theme, style.Faint, "Asked because "+q.Reason+".", width), []string{""}, rows)
	}
}

func paint(theme style.Theme, role style.Role, rows []string) []string {
	for i, row := range rows {
		rows[i] = theme.Paint(role, row)
	}
	return rows
}

func paragraph(theme style.Theme, role style.Role, text string, width int) []string {
	return paint(theme, role, style.Wrap(style.Safe(text), width))
}

// prose is the body of a form that holds only text.
func prose(text string) func(int, style.Theme) []string {
	return func(width int, theme style.Theme) []string { return paragraph(theme, style.Plain, text, width) }
}

// askPlan prints the plan into the scrollback, where it can be read at leisure.
func (a *app) askPlan(ctx context.Context, q rein.Question) (rein.Answer, error) {
	a.add(feed.Reply(cmp.Or(q.Plan, "*The model has written no plan.*")))
	form := dialog.Form{Title: "Carry out this plan?", Escape: "interrupt", Options: []dialog.Option{{Label: "Yes, and ask before edits"}, {Label: "Yes, and accept edits"}}}
	modes := []permission.Mode{permission.Default, permission.AcceptEdits}
	for _, mode := range []permission.Mode{permission.Auto, permission.Bypass} {
		if slices.Contains(a.Session().Status().Modes, string(mode)) {
			form.Options, modes = append(form.Options, dialog.Option{Label: fmt.Sprintf("Yes, in %s mode", mode)}), append(modes, mode)
		}
	}
	form.Options = append(form.Options, dialog.Option{Label: "No, keep planning", Field: "What should change?"})
	option, reason, err := a.choose(ctx, form)
	if option == len(modes) {
		return rein.Answer{Reason: reason}, err
	}
	return rein.Answer{Allow: true, Mode: string(modes[option])}, err
}

// askChoices asks the questions of the model or of an MCP server, one after another.
func (a *app) askChoices(ctx context.Context, q rein.Question) (rein.Answer, error) {
	answer := rein.Answer{Allow: true, Chosen: map[string]string{}}
	for i, choice := range q.Choices {
		form := choiceForm(choice)
		if len(q.Choices) > 1 {
			form.Title += fmt.Sprintf(" (%d of %d)", i+1, len(q.Choices))
		}
		if q.Tool == "AskUserQuestion" && form.Options != nil { // A server takes only its own options.
			form.Options = append(form.Options, dialog.Option{Label: "Something else", Field: "Your answer"})
		}
		result := a.ask(ctx, a.under(q, form))
		if result.Cancelled {
			return rein.Answer{}, errCancelled
		}
		var labels []string
		for _, option := range result.Chosen {
			if option < len(choice.Options) {
				labels = append(labels, choice.Options[option].Label)
			}
		}
		if result.Text != "" {
			labels = append(labels, result.Text)
		}
		if labels == nil && len(choice.Options) > 0 {
			labels = []string{"None of these"}
		}
		answer.Chosen[choice.Question] = strings.Join(labels, ", ")
	}
	return answer, nil
}

// choiceForm puts all but the start of a long question into the body, which can scroll.
func choiceForm(choice rein.Choice) dialog.Form {
	const maxTitleBytes = 200
	title, rest, _ := strings.Cut(choice.Question, "\n")
	if len(title) > maxTitleBytes {
		title, rest = cmp.Or(choice.Header, "A question"), choice.Question
	}
	form := dialog.Form{Title: title, Escape: "interrupt", Multiple: choice.Multiple}
	if rest != "" {
		form.Body = prose(rest)
	}
	for _, option := range choice.Options {
		form.Options = append(form.Options, dialog.Option{Label: option.Label, Detail: option.Description, Preview: preview(option.Preview)})
	}
	if form.Options == nil {
		form.Field, form.Multiple = "Your answer", false
	}
	return form
}

func preview(text string) func(int, style.Theme) []string {
	if text == "" {
		return nil
	}
	return func(width int, _ style.Theme) []string { return style.Break(style.Safe(text), width) }
}

// liftLimit asks whether a turn that has reached a limit should go on.
func (a *app) liftLimit(ctx context.Context, ended rein.TurnEnded) bool {
	form := dialog.Form{Title: fmt.Sprintf("Paused after %d replies (--max-turns)", a.config.Options.MaxTurns), Escape: "stop",
		Options: []dialog.Option{{Label: "Stop here"}, {Label: "Go on"}}}
	status, step := a.Session().Status(), a.config.Options.MaxBudgetUSD
	if ended.Stop == event.BudgetExhausted {
		form.Title = fmt.Sprintf("Paused at the budget: %s of %s is spent", feed.Dollars(status.CostUSD), feed.Dollars(status.BudgetUSD))
		form.Options = append(form.Options[:1], dialog.Option{Label: "Go on with " + feed.Dollars(step) + " more"}, dialog.Option{Label: "Go on without a budget"})
	}
	option, _, err := a.choose(ctx, form)
	if err != nil || option == 0 {
		a.add(feed.Warning("Stopped: " + ended.Err.Error() + "."))
		return false
	}
	if ended.Stop == event.BudgetExhausted {
		err = a.Session().SetBudget([]float64{1: status.CostUSD + step, 2: 0}[option])
	}
	if err != nil {
		a.add(feed.Failure(err))
	}
	return err == nil
}
