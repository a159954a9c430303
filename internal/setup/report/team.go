package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/state/team"
)

// Team prints a team's members, its tasks, and the mail that waits.
func (p Printer) Team(state *team.State) {
	p.Field("Team", plain.Line(state.Name, 80), plain.Line(state.Description, 400))
	p.Field("Folder", p.Path(state.Root))
	p.Field("Damage", state.Damage...)

	var members, list, mail []string
	for _, m := range state.Members {
		var where string
		if m.Status != team.Gone {
			where = fmt.Sprint("pid ", m.PID)
		}
		members = append(members, strings.Join([]string{m.Name, state.Describe(m), plain.Line(m.Type, 40), plain.Line(m.Model, 60), where}, "\t"))
	}
	for _, task := range state.Tasks {
		status := task.Status
		if waiting := state.Waiting(task); waiting != nil && status == tasks.Pending {
			status = "waits for " + plain.Line(tasks.Numbers(waiting), 30)
		}
		list = append(list, fmt.Sprintf("#%s\t%s\t%s\t%s", task.ID, status, plain.Line(cmp.Or(task.Owner, "-"), 40), plain.Line(task.Subject, 100)))
	}
	for _, m := range state.Mail {
		mail = append(mail, fmt.Sprintf("%s to %s\t%s", m.From, m.To, plain.Line(m.Text, 100)))
	}
	p.section("Members", members)
	p.section(fmt.Sprintf("Tasks, %d of %d open", state.Open(), len(state.Tasks)), list)
	p.section("Unread mail", mail)
}

func (p Printer) section(heading string, rows []string) {
	if rows == nil {
		return
	}
	table := p.table()
	fmt.Fprintf(table, "\n%s\n", heading)
	for _, row := range rows {
		fmt.Fprintln(table, "  "+strings.TrimRight(row, "\t"))
	}
	table.Flush()
}
