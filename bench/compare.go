package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"
)

// compare measures the agents in turn, so that a machine's moods touch them alike.
func compare(ctx context.Context, agents []agent, o options, scratch string) (*table, error) {
	worlds := make([]*world, len(agents))
	for i, a := range agents {
		w, err := newWorld(scratch, a)
		if err != nil {
			return nil, err
		}
		if err := w.commit(ctx); err != nil {
			return nil, err
		}
		// This run fills the page cache, and lets the agent set up its home.
		if _, err := runShellSteps(ctx, w, 1); err != nil {
			return nil, err
		}
		worlds[i] = w
	}
	samples := make([][]figures, len(agents))
	for range o.runs {
		for i, w := range worlds {
			sample, err := measure(ctx, w, o.steps)
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], sample)
		}
	}

	t := &table{
		title:   fmt.Sprint("median of ", o.runs),
		columns: []string{"first request ms", "one turn ms", "step ms", "long run cpu s", "long run peak MB", "prompt tokens"},
	}
	var peers []figures
	for i, a := range agents {
		row := t.add(a.name, byColumn(samples[i], median))
		if a.isPeer() {
			peers = append(peers, row)
		}
	}
	rein, floor := t.find("rein"), t.find("floor")
	if rein != nil && floor != nil {
		t.add("rein / floor", rein.over(floor))
	}
	if rein != nil && peers != nil {
		t.add("rein / best peer", rein.over(byColumn(peers, slices.Min)))
	}
	return t, nil
}

// measure runs an agent twice: for a prompt that needs no call, and for a long run of shell calls.
func measure(ctx context.Context, w *world, steps int) (figures, error) {
	short, err := w.run(ctx, nil)
	if err != nil {
		return nil, err
	}
	long, err := runShellSteps(ctx, w, steps)
	if err != nil {
		return nil, err
	}
	gaps := make([]float64, steps)
	for i := range gaps {
		gaps[i] = milliseconds(long.exchanges[i+1].received.Sub(long.exchanges[i].answered))
	}
	first := short.exchanges[0]
	return figures{milliseconds(first.received.Sub(short.began)), milliseconds(short.wall), median(gaps),
		long.cpu.Seconds(), long.peakMB, float64(first.size / 4)}, nil
}

// runShellSteps also makes sure that the model was sent the output of the last command.
func runShellSteps(ctx context.Context, w *world, steps int) (outcome, error) {
	o, err := w.run(ctx, w.shellSteps(steps))
	if err == nil && !bytes.Contains(o.last, fmt.Appendf(nil, `step-%d-\na sample line`, steps-1)) {
		err = fmt.Errorf("%s did not run the commands: their output is not in its last request", w.agent.name)
	}
	return o, err
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
