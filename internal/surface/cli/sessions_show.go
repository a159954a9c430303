package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/archive"
)

func newShowCommand() *cobra.Command {
	var full, audit, asJSON bool
	cmd := &cobra.Command{
		Use:   "show [SESSION]",
		Short: "Show a session's conversation, or who allowed each action",
		Long:  "Show a session's conversation, or who allowed each action and why.\nThe default is this folder's latest session.",
		Args:  cobra.MaximumNArgs(1),
		RunE: browsing(func(b browser, args []string) error {
			return b.read(args, func(s *archive.Session) error {
				switch {
				case audit:
					return b.printAudit(s, asJSON)
				case asJSON:
					return printSafeJSON(b.out, struct {
						sessionJSON
						Items []archive.Item `json:"items"`
					}{describeSession(s.Summary), slices.AppendSeq([]archive.Item{}, s.Items(b.cmd.Context()))})
				}
				return b.printConversation(s, full)
			})
		}),
	}
	cmd.Flags().BoolVar(&full, "full", false, "Include whole inputs and results, thinking and summaries")
	cmd.Flags().BoolVar(&audit, "audit", false, "List each action, with who allowed it and why")
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print everything as JSON")
	return cmd
}

func (b browser) printHeading(s *archive.Session) {
	for _, row := range [][2]string{{"Session", s.ID}, {"Name", s.Name}, {"Folder", s.Dir}} {
		if row[1] != "" {
			fmt.Fprintf(b.out, "%-8s %s\n", row[0], plain.Line(row[1], wholeLine))
		}
	}
}

// block prints text behind a margin, so that none of it can pass for one of rein's own lines.
func (b browser) block(margin, text string) {
	for line := range strings.Lines(strings.Trim(plain.Text(text), "\n")) {
		fmt.Fprintln(b.out, strings.TrimRight(margin+line, " \n"))
	}
}

func (b browser) printConversation(s *archive.Session, full bool) error {
	b.printHeading(s)
	var previous archive.Kind
	for item := range s.Items(b.cmd.Context()) {
		if !full && (item.Kind == archive.KindThinking || item.Kind == archive.KindSummary) {
			continue
		}
		if full || item.Kind != archive.KindCall || previous != archive.KindCall {
			fmt.Fprintln(b.out)
		}
		previous = item.Kind
		b.printItem(item, full)
		if err := b.out.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (b browser) printItem(item archive.Item, full bool) {
	switch item.Kind {
	case archive.KindPrompt:
		if when := localTime(item.Time, toTheMinute); item.Number > 0 {
			fmt.Fprintf(b.out, "Prompt %d  %s  %s\n", item.Number, when, plain.Line(item.UUID, wholeLine))
		} else {
			fmt.Fprintf(b.out, "Prompt  %s\n", when)
		}
		b.block("> ", item.Text)
	case archive.KindReply:
		b.block("  ", item.Text)
	case archive.KindThinking:
		fmt.Fprintln(b.out, "Thinking")
		b.block("  | ", item.Text)
	case archive.KindSummary:
		fmt.Fprintln(b.out, "Summary")
		b.block("  | ", item.Text)
	case archive.KindCall:
		b.printCall(item.Call, full)
	case archive.KindCompaction:
		fmt.Fprintf(b.out, "--- %s ---\n", item.Text)
	case archive.KindReceipt:
		fmt.Fprintln(b.out, "Receipt")
		for _, line := range archive.ReceiptLines(item.Receipt) {
			fmt.Fprintln(b.out, "  "+plain.Line(line, wholeLine))
		}
	case archive.KindNote:
		if full {
			b.block("# ", item.Text)
		} else {
			fmt.Fprintln(b.out, "# "+b.fit(item.Text, len("# ")))
		}
	}
	for _, media := range item.Media {
		fmt.Fprintf(b.out, "  [attached: %s]\n", b.fit(media.Type, 0))
	}
}

func (b browser) printCall(call *archive.Call, full bool) {
	tool := b.fit(call.Tool, 0)
	if !full {
		ending := string(call.Outcome)
		if call.Outcome == archive.Refused && call.Decision.Reason != "" {
			ending += ": " + call.Decision.Reason
		} else if call.Outcome == archive.Failed && call.Result != "" {
			ending += ": " + call.Result
		}
		ending = b.fit(ending, b.width/2)
		fmt.Fprintf(b.out, "* %s(%s) %s\n", tool, b.fit(call.Subject, len("* () ")+len(tool)+len(ending)), ending)
		return
	}
	subject := plain.Line(call.Subject, wholeLine)
	fmt.Fprintf(b.out, "* %s(%s) %s\n", tool, subject, call.Outcome)
	if subject != call.Subject {
		b.block("  < ", call.Subject)
	}
	for _, field := range call.Fields() {
		b.block("  < ", field.Name+": "+field.Value)
	}
	b.block("  | ", call.Diff)
	b.block("  | ", call.Result)
}

func (b browser) printAudit(s *archive.Session, asJSON bool) error {
	actions, err := s.Audit(b.cmd.Context())
	if err != nil {
		return err
	} else if asJSON {
		return printSafeJSON(b.out, struct {
			sessionJSON
			Actions []*archive.Action `json:"actions"`
		}{describeSession(s.Summary), orEmpty(actions)})
	}
	b.printHeading(s)
	counts := map[string]int{}
	for _, action := range actions {
		counts[verdict(action.Decision)]++
		b.printAction(action)
	}
	fmt.Fprintf(b.out, "\n%s: %d allowed, %d refused, %d with no record.\n", phrase.Count(len(actions), "action"), counts["allowed"], counts["refused"], counts[verdict(nil)])
	return nil
}

func verdict(d *archive.Decision) string {
	switch {
	case d == nil:
		return "no record of who allowed or refused it"
	case d.Allowed:
		return "allowed"
	}
	return "refused"
}

// printAction cuts nothing short: the end of a command may be what matters.
func (b browser) printAction(a *archive.Action) {
	fmt.Fprintf(b.out, "\n%s  %s\n", localTime(a.Time, time.DateTime), plain.Line(a.Tool, wholeLine))
	d := cmp.Or(a.Decision, &archive.Decision{})
	outcome := string(a.Outcome)
	if a.Outcome == archive.Refused {
		outcome = "did not run"
	}
	if a.Abandoned {
		outcome += ", on a branch that was later abandoned"
	}
	for _, row := range [][2]string{{"Subject", a.Subject}, {"Agent", a.Agent}, {"Decision", verdict(a.Decision)},
		{"Layer", d.Layer}, {"Rule", d.Rule}, {"From", d.Source}, {"Because", d.Reason}, {"Outcome", outcome}} {
		label := row[0]
		for line := range strings.Lines(plain.Text(row[1])) {
			fmt.Fprintf(b.out, "  %-9s %s\n", label, strings.TrimSuffix(line, "\n"))
			label = ""
		}
	}
}
