package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
)

// scale measures each subject at its sizes, and divides the figures of each size
// by those of the one that is ten times smaller.
func scale(ctx context.Context, agents []agent, o options, scratch string) (*table, error) {
	chosen, err := chooseSubjects(o.scale)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(agents, agent.isPeer) {
		return nil, errors.New("--scale measures only rein and the floor")
	}
	t := &table{
		title:   fmt.Sprint("median of ", o.runs),
		columns: []string{"cpu s", "wall s", "peak MB", "sent MB", "cpu ratio", "wall ratio", "peak ratio", "sent ratio"},
	}
	for _, s := range chosen {
		for _, a := range agents {
			if a.kind == "floor" && !s.hasFloor {
				continue
			}
			first, later, err := measureSizes(ctx, s, a, o.runs, scratch)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			if s.firstDiffers {
				addSizes(t, s, a.name+", first session", first)
			}
			addSizes(t, s, a.name, later)
		}
	}
	return t, nil
}

func chooseSubjects(list string) ([]subject, error) {
	if list == "all" {
		return subjects, nil
	}
	var chosen []subject
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(subjects, func(s subject) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no subject %q. Use some of: %s", name, subjectNames())
		}
		chosen = append(chosen, subjects[i])
	}
	return chosen, nil
}

func subjectNames() string {
	var names []string
	for _, s := range subjects {
		names = append(names, s.name)
	}
	return strings.Join(names, ",")
}

// measureSizes returns, for each size, the medians of runs in which the sizes take
// turns. If the subject's first run differs, its figures are returned apart.
func measureSizes(ctx context.Context, s subject, a agent, runs int, scratch string) (first, later []figures, err error) {
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	worlds := make([]*world, len(s.sizes))
	for i, n := range s.sizes {
		if worlds[i], err = newWorld(dir, a); err != nil {
			return nil, nil, err
		}
		if err := s.prepare(ctx, worlds[i], n); err != nil {
			return nil, nil, err
		}
	}
	samples := make([][]figures, len(worlds))
	if s.firstDiffers {
		runs++
	}
	for range runs {
		for i, w := range worlds {
			o, err := w.run(ctx, s.work(w, s.sizes[i]), s.args...)
			if err != nil {
				return nil, nil, err
			}
			if bytes.Contains(o.last, []byte(`"is_error":true`)) {
				return nil, nil, fmt.Errorf("a call failed at size %d", s.sizes[i])
			}
			sent := 0
			for _, e := range o.exchanges {
				sent += e.size
			}
			samples[i] = append(samples[i], figures{o.cpu.Seconds(), o.wall.Seconds(), o.peakMB, float64(sent) / (1 << 20)})
		}
	}
	for _, each := range samples {
		if s.firstDiffers {
			first, each = append(first, each[0]), each[1:]
		}
		later = append(later, byColumn(each, median))
	}
	return first, later, nil
}

func addSizes(t *table, s subject, who string, rows []figures) {
	for i, n := range s.sizes {
		ratios := slices.Repeat(figures{math.NaN()}, len(rows[i]))
		if base := slices.Index(s.sizes, n/10); base >= 0 {
			ratios = rows[i].over(rows[base])
		}
		t.add(fmt.Sprintf("%s %d (%s)", s.name, n, who), slices.Concat(rows[i], ratios))
	}
}
