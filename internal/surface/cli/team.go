package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/session/extra"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/setup/report"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/state/team"
)

func defineTeamFlags(cmd *cobra.Command, options *rein.Options) {
	in := section(cmd, "Teams")
	in.text(&options.Team, "team", "Lead the team with this `NAME`, which is made if need be")
	in.text(&options.Teammate, "teammate", "Join that team under this `NAME` instead; no prompt is needed")
	in.flag(&options.Coordinator, "coordinator", "", "Only delegate: no tool that edits or runs a command")
}

// readTask is readPrompt, but a teammate needs none: it takes its work from the team.
func readTask(ctx context.Context, options rein.Options, argument string) (string, error) {
	if options.Teammate == "" || argument != "" {
		return readPrompt(ctx, argument, os.Stdin)
	} else if stream(os.Stdin).Width > 0 {
		return "", nil
	}
	piped, err := readPiped(ctx, os.Stdin, true)
	return strings.TrimSpace(piped), err
}

// A teamWork is a subcommand's work.
type teamWork func(cmd *cobra.Command, workspace *setup.Workspace, args []string) error

func teamCommand(use, short string, args cobra.PositionalArgs, work teamWork) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		workspace, err := setup.FindWorkspace(setup.Flags{Env: os.Environ()})
		if err != nil {
			return err
		}
		if err = work(cmd, workspace, args); errors.Is(err, team.ErrMissing) {
			return fmt.Errorf("%w: rein team lists them", err)
		}
		return err
	}}
}

func newTeamCommand() *cobra.Command {
	cmd := teamCommand("team [TEAM]", "List the teams, or show one's members, tasks and mail", cobra.MaximumNArgs(1), showTeams)
	cmd.Example = `  rein team create port
  rein team add port "Port the lexer"
  rein team add port "Port the grammar" --after 1
  rein -p --team port --teammate ann --permission-mode acceptEdits`
	show := teamCommand("show TEAM", "Show a team's members, tasks and mail", cobra.ExactArgs(1), showTeams)
	for _, c := range []*cobra.Command{cmd, show} {
		c.Flags().Bool("json", false, "Print JSON")
	}
	add := teamCommand("add TEAM SUBJECT [DESCRIPTION]", "Add a task, and print its id", cobra.RangeArgs(2, 3), addTask)
	add.Flags().StringSlice("after", nil, "The `IDS` of the tasks that it waits for")
	add.Flags().String("owner", "", "Keep it for the teammate with this `NAME`")
	cmd.AddCommand(show, teamCommand("create TEAM [DESCRIPTION]", "Make a team without members", cobra.RangeArgs(1, 2), createTeam), add,
		teamCommand("send TEAM MEMBER TEXT", "Leave a message for a member, or for all as '*'", cobra.ExactArgs(3), sendToTeam),
		teamCommand("stop TEAM [MEMBER]", "Ask a teammate, or all, to shut down", cobra.RangeArgs(1, 2), stopTeammates),
		teamCommand("rm TEAM", "Delete a team that has no living member", cobra.ExactArgs(1), removeTeam),
		&cobra.Command{Use: "work TEAM MEMBER", Hidden: true, Args: cobra.ExactArgs(2), RunE: workForLead})
	return cmd
}

// workForLead is the process of a teammate. Its lead is at the other end of its input and output.
func workForLead(cmd *cobra.Command, _ []string) error {
	if stream(os.Stdin).Width > 0 {
		return errors.New("only a lead starts this: to join a team yourself, run rein --team TEAM --teammate MEMBER")
	}
	ctx, line := link.Dial(cmd.Context(), os.Stdin, os.Stdout)
	var options rein.Options
	extra.Of(&options).Lead = line
	session, err := rein.Open(ctx, options)
	if err != nil {
		return err
	}
	line.Work(ctx)
	return session.Close()
}

func showTeams(cmd *cobra.Command, workspace *setup.Workspace, args []string) error {
	names, err := args, error(nil)
	if len(args) == 0 {
		names, err = team.Names(workspace.Home.Teams())
	}
	states := []*team.State{}
	for _, name := range names {
		t, openErr := team.Open(workspace.Home.Teams(), name)
		if err = errors.Join(err, openErr); openErr == nil {
			state, _ := t.State()
			states = append(states, state)
		}
	}
	p := report.Printer{Out: cmd.OutOrStdout(), Home: workspace.Flags.Env.Home()}
	switch asJSON, _ := cmd.Flags().GetBool("json"); {
	case len(args) > 0 && err != nil:
	case len(args) > 0 && asJSON:
		return json.NewEncoder(p.Out).Encode(states[0])
	case len(args) > 0:
		p.Team(states[0])
	case asJSON:
		return errors.Join(err, json.NewEncoder(p.Out).Encode(states))
	case len(names) == 0 && err == nil:
		fmt.Fprintln(p.Out, "There are no teams. See rein team --help.")
	default:
		listTeams(p, states)
	}
	return err
}

func listTeams(p report.Printer, states []*team.State) {
	table := tabwriter.NewWriter(p.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TEAM\tLEAD\tTEAMMATES\tOPEN TASKS\tFOLDER")
	for _, s := range states {
		lead, known := s.Member(team.Lead)
		if !known {
			lead.Status = "none"
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%d of %d\t%s\n", plain.Line(s.Name, 80), lead.Status, len(s.Teammates()), s.Open(), len(s.Tasks), p.Path(s.Root))
	}
	table.Flush()
}

func createTeam(cmd *cobra.Command, workspace *setup.Workspace, args []string) error {
	_, err := team.Create(workspace.Home.Teams(), team.Info{Name: args[0], Description: strings.Join(args[1:], ""), Root: workspace.Root})
	if errors.Is(err, team.ErrExists) {
		return fmt.Errorf("%w, with members or open tasks: choose another name, or run rein team rm %s", err, args[0])
	} else if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "Made the team %s.\n", args[0])
	}
	return err
}

func addTask(cmd *cobra.Command, workspace *setup.Workspace, args []string) error {
	if strings.TrimSpace(args[1]) == "" {
		return errors.New("the subject is empty: say what is to be done")
	}
	t, err := team.Open(workspace.Home.Teams(), args[0])
	if err != nil {
		return err
	}
	var task *tasks.Task
	after, _ := cmd.Flags().GetStringSlice("after") // The flags exist.
	err = t.Visit().Change(func(list *tasks.List) (err error) {
		task = list.Add(args[1])
		task.Description, task.Owner = strings.Join(args[2:], ""), cmd.Flag("owner").Value.String()
		for _, id := range after {
			err = errors.Join(err, list.Order(strings.TrimPrefix(strings.TrimSpace(id), "#"), task.ID))
		}
		return err
	})
	if err == nil {
		fmt.Fprintln(cmd.OutOrStdout(), task.ID)
	}
	return err
}

func sendToTeam(cmd *cobra.Command, workspace *setup.Workspace, args []string) error {
	t, err := team.Open(workspace.Home.Teams(), args[0])
	if err != nil {
		return err
	}
	names, err := t.Visit().Send(args[1], args[2])
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "Sent to %s.\n", strings.Join(names, ", "))
	}
	return err
}

func stopTeammates(cmd *cobra.Command, workspace *setup.Workspace, args []string) error {
	t, err := team.Open(workspace.Home.Teams(), args[0])
	if err != nil {
		return err
	}
	asked, err := t.Visit().Dismiss(cmp.Or(strings.Join(args[1:], ""), team.Everyone))
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "Asked to shut down: %s.\n", cmp.Or(strings.Join(asked, ", "), "nobody"))
	}
	return err
}

func removeTeam(cmd *cobra.Command, workspace *setup.Workspace, args []string) error {
	err := team.Delete(workspace.Home.Teams(), args[0])
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "Deleted the team %s.\n", args[0])
	}
	return err
}
