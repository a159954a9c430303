//go:build unix

package checkpoint

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var seeds = flag.Uint64("seeds", 40, "how many random histories each property test tries")

// A vandal makes random changes among few names, so that they collide.
type vandal struct {
	*world
	*rand.Rand
}

func (v vandal) path() string {
	names := []string{"a", "b", "c\n"}
	path := v.work
	for range 1 + v.IntN(3) {
		path = filepath.Join(path, names[v.IntN(len(names))])
	}
	return path
}

func (v vandal) write(path, text string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	_ = os.WriteFile(path, []byte(text), 0o644)
}

// shell does one thing that a command might. Many of them fail, which is fine.
func (v vandal) shell() {
	path, other := v.path(), v.path()
	switch v.IntN(9) {
	case 0, 1:
		v.write(path, fmt.Sprint(v.IntN(4)))
	case 2:
		_ = os.RemoveAll(path)
	case 3:
		_ = os.MkdirAll(path, 0o750)
	case 4:
		_ = os.Rename(path, other)
	case 5:
		_ = os.RemoveAll(path)
		_ = os.Symlink(other, path)
	case 6:
		_ = os.Chmod(path, 0o700|os.FileMode(v.IntN(0o100)))
	case 7:
		_ = os.Link(path, other)
	case 8:
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			v.write(path, strings.Repeat(fmt.Sprint(v.IntN(10)), int(info.Size())))
			_ = os.Chtimes(path, time.Time{}, info.ModTime())
		}
	}
}

func (v vandal) call() {
	if v.IntN(3) == 0 {
		path := v.path()
		v.AroundFile(v.t.Context(), "edit", path, func() { v.write(path, fmt.Sprint(v.IntN(4))) })
		return
	}
	var named []string
	for range v.IntN(3) {
		named = append(named, v.path())
	}
	v.In(nil).AroundCommand(v.t.Context(), "command", named, func() {
		for range 1 + v.IntN(4) {
			v.shell()
		}
	})
}

func eachSeed(t *testing.T, test func(*testing.T, vandal)) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			v := vandal{newWorld(t, func(c *Config) { c.Shared = seed%2 == 1 }), rand.New(rand.NewPCG(seed, 0))}
			for range 12 {
				v.shell()
			}
			if seed%4 == 0 {
				time.Sleep(fineTick) // So that some stamps are trusted.
			}
			test(t, v)
		})
	}
}

// Any sequence of calls, restarts, collections, rewinds and redos can be
// rewound to any of its prompts exactly.
func TestRewindRestoresAnyTree(t *testing.T) {
	eachSeed(t, func(t *testing.T, v vandal) {
		var before, undone []map[string]string
		goBack := func(prompt int) {
			left := v.tree()
			plan := v.rewind(fmt.Sprint(prompt))
			v.wantPlan(&Plan{Conflicts: plan.Conflicts, NotCovered: plan.NotCovered})
			v.wantTree(before[prompt])
			if len(plan.Changes) > 0 {
				undone = append(undone, left)
			}
		}
		for prompt := range 6 {
			before, undone = append(before, v.tree()), nil
			v.Mark(fmt.Sprint(prompt))
			for range 1 + v.IntN(3) {
				v.call()
			}
			switch v.IntN(8) {
			case 0:
				v.restart()
			case 1:
				must(t, v.Remove(t.Context(), "nobody"))
			case 2:
				goBack(v.IntN(prompt + 1))
			}
		}
		undone = nil
		goBack(v.IntN(len(before)))
		goBack(0)
		for _, left := range slices.Backward(undone) {
			v.redo(false)
			v.wantTree(left)
		}
	})
}

// Whatever the user does between calls, a rewind keeps each of the user's texts
// that it finds, and a redo takes even a forced rewind back.
func TestRewindNeverLosesTheUsersWork(t *testing.T) {
	eachSeed(t, func(_ *testing.T, v vandal) {
		v.Mark("p")
		written := map[string]string{}
		for i := range 8 {
			if v.call(); v.IntN(2) == 0 {
				before := v.tree()
				v.shell()
				v.write(v.path(), fmt.Sprint("user ", i))
				for name, is := range v.tree() {
					if is != before[name] && strings.Contains(is, "user ") {
						written[name] = is
					}
				}
			}
		}
		start := v.tree()
		force := v.IntN(2) == 0
		plan := v.apply(v.preview("p"), force)
		end := v.tree()
		for name, is := range written {
			_, text, _ := strings.Cut(is, " ")
			if !force && start[name] == is && !strings.HasSuffix(end[name], text) {
				v.t.Fatalf("%q was %q and is %q, after\n%s", name, is, end[name], v.show(plan))
			}
		}
		if treeDiff(start, end) != "" {
			v.redo(false)
			v.wantTree(start)
		}
	})
}
