package acp

import (
	"cmp"
	"slices"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/plain"
)

// state is what the client has been told of a session, apart from its
// conversation. It is safe for concurrent use.
type state struct {
	mu       sync.Mutex
	told     rein.Status
	commands []rein.Command
	// alias is the name by which the client has last chosen a model.
	alias string
}

// introduce returns the controls for a client that knows nothing else yet.
func (st *state) introduce(core *rein.Session) controls {
	st.mu.Lock()
	defer st.mu.Unlock()
	now := core.Status()
	st.told, st.commands = rein.Status{Mode: now.Mode, Model: now.Model, Effort: now.Effort}, nil
	return controlsOf(now, core.Models(), st.alias)
}

func (st *state) controls(core *rein.Session) controls {
	st.mu.Lock()
	defer st.mu.Unlock()
	return controlsOf(core.Status(), core.Models(), st.alias)
}

func (st *state) setAlias(alias string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.alias = alias
}

// refresh sends what has changed.
func (st *state) refresh(core *rein.Session, send func(sdk.SessionUpdate)) {
	st.mu.Lock()
	defer st.mu.Unlock()
	told, now, commands := st.told, core.Status(), commandsOf(core)
	if !slices.Equal(commands, st.commands) {
		send(commandsUpdate(commands))
	}
	if now.Mode != told.Mode {
		send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(now.Mode)}})
	}
	if now.Mode != told.Mode || now.Model != told.Model || now.Effort != told.Effort {
		send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: controlsOf(now, core.Models(), st.alias).Options}})
	}
	if !slices.Equal(now.Tasks, told.Tasks) {
		send(planUpdate(now.Tasks))
	}
	if now.Name != told.Name && now.Name != "" {
		send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(plain.Line(now.Name, titleCells))}})
	}
	if now.ContextTokens != told.ContextTokens || now.Window != told.Window || now.CostUSD != told.CostUSD {
		usage := &sdk.SessionUsageUpdate{Used: int64(now.ContextTokens), Size: int64(now.Window)}
		if now.Priced {
			usage.Cost = &sdk.Cost{Amount: now.CostUSD, Currency: "USD"}
		}
		send(sdk.SessionUpdate{UsageUpdate: usage})
	}
	st.told, st.commands = now, commands
}

func commandsUpdate(commands []rein.Command) sdk.SessionUpdate {
	list := make([]sdk.AvailableCommand, len(commands))
	for i, c := range commands {
		list[i] = sdk.AvailableCommand{Name: c.Name, Description: plain.Line(cmp.Or(c.Summary, c.Name), 300)}
		if c.Arguments != "" {
			list[i].Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: plain.Line(c.Arguments, 100)}}
		}
	}
	return sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: list}}
}

func planUpdate(tasks []rein.Task) sdk.SessionUpdate {
	entries := make([]sdk.PlanEntry, len(tasks))
	for i, task := range tasks {
		entries[i] = sdk.PlanEntry{Content: plain.Text(task.Subject), Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatus(task.Status)}
	}
	return sdk.UpdatePlan(entries...)
}
