package archive

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/state/transcript"
)

// mainAgent stands for the session itself among its subagents.
const mainAgent = "main"

// A Share is a [Spend] with words for its key.
type Share struct {
	Spend
	Label string `json:"label"`
}

// A Breakdown is what one session has cost, divided in three ways. Turns and agents are in order of time.
type Breakdown struct {
	Total   Spend   `json:"total"`
	ByModel []Spend `json:"by_model"`
	// ByTurn has every prompt that cost something, also those that were rewound. A turn lasts until the next.
	ByTurn   []Share  `json:"by_turn"`
	ByAgent  []Share  `json:"by_agent"`
	Unpriced []string `json:"unpriced"`
}

// A part is a turn or an agent, with its replies.
type part struct {
	key, label string
	began      time.Time
	charges    map[string]charge
}

// Break divides the cost of a session. What cannot be read is left out.
func Break(ctx context.Context, s transcript.Summary, price Pricer) Breakdown {
	turns, agents := []*part{{label: "(before the first prompt)", charges: map[string]charge{}}}, []*part{}
	for _, path := range append([]string{s.Path}, subagentFiles(s)...) {
		agent, isMain := agentAt(s, path), path == s.Path
		agents = append(agents, agent)
		scan(ctx, path, func(record transcript.Record) {
			if said, isPrompt := transcript.PromptText(record.Result); isPrompt && isMain {
				turns = append(turns, &part{text(record.Get("uuid")), fmt.Sprintf("%.200s", said), record.Time(), map[string]charge{}})
			}
			key, c, ok := readCharge(record)
			if !ok {
				return
			} else if key == "" {
				key = fmt.Sprint(path, record.Line)
			}
			if len(agent.charges) == 0 && !isMain {
				agent.began = c.time
			}
			if earlier, ok := agent.charges[key]; ok {
				c = merge(earlier, c)
			}
			if agent.charges[key] = c; isMain {
				turns[len(turns)-1].charges[key] = c
			}
		})
	}
	all := maps.Clone(agents[0].charges)
	for _, agent := range agents[1:] {
		for key, c := range agent.charges {
			if _, isCopy := all[key]; isCopy { // A fork of the conversation repeats its replies.
				delete(agent.charges, key)
				continue
			}
			next, _ := slices.BinarySearchFunc(turns, c.time, func(turn *part, t time.Time) int { return turn.began.Compare(t) })
			all[key], turns[max(next-1, 0)].charges[key] = c, c
		}
	}
	slices.SortStableFunc(agents, func(a, b *part) int { return a.began.Compare(b.began) })
	costs := total(all, time.Time{}, price)
	return Breakdown{costs.Total, append([]Spend{}, costs.ByModel...), shares(turns, price), shares(agents, price), append([]string{}, costs.Unpriced...)}
}

func agentAt(s transcript.Summary, path string) *part {
	agent := &part{key: mainAgent, label: "The session", charges: map[string]charge{}}
	if path != s.Path {
		agent.key, agent.label = strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "agent-"), ".jsonl"), "A subagent"
		if meta, err := transcript.FindAgent(s.Path, agent.key); err == nil {
			agent.label = meta.Type + ": " + meta.Description
		}
	}
	return agent
}

func shares(parts []*part, price Pricer) []Share {
	list := []Share{}
	for _, p := range parts {
		if share := (Share{total(p.charges, time.Time{}, price).Total, p.label}); share.Replies > 0 {
			share.Key = p.key
			list = append(list, share)
		}
	}
	return list
}
