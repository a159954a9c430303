//go:build linux

// Package soak drives the Go API through a long run of faults, and then looks
// for what that has left behind. docs/reliability.md has the commands.
package soak

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	steps = flag.Int("steps", 300, "the least number of requests that the sessions make together")
	seed  = flag.Uint64("seed", 1, "the seed of the moves")
)

// TestMain lets the test binary stand in for the servers of a session.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case mcpServerArg:
		serveMCP()
	case languageServerArg:
		serveLanguage()
	default:
		os.Exit(m.Run())
	}
}

// TestSoak runs one session for each protocol, side by side in one home.
func TestSoak(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Mkdir(filepath.Join(root, "tmp"), 0o700))
	t.Setenv("TMPDIR", filepath.Join(root, "tmp"))
	seen := &tally{counts: map[string]int{}, moves: allMoves()}
	var users []*user
	for i, model := range []string{"claude-sonnet-4-5", "openai-chat/soak", "openai/soak"} {
		users = append(users, newUser(t, root, model, rand.New(rand.NewPCG(*seed, uint64(i+1))), seen))
	}
	before := measure(t)
	for _, u := range users {
		u.open()
	}

	// No session is closed in the middle, so a leak that ends with its session shows too.
	random := rand.New(rand.NewPCG(*seed, 0))
	start, middle, end := plan(random, *steps)
	together(t, users, start)
	warm := measure(t)
	together(t, users, middle)
	steady := measure(t)
	together(t, users, end)
	for range 5 { // One fault can overtake another, as an interrupt does a timeout.
		together(t, users, seen.missing())
	}
	last := measure(t)
	t.Logf("seed %d, %d steps\nwarm:   %v\nsteady: %v\nlast:   %v\n%v", *seed, seen.steps, warm, steady, last, seen)
	for _, m := range seen.missing() {
		t.Errorf("%s: no event said %q", m.name, m.sign)
	}
	checkFlat(t, warm, steady, last)

	for _, u := range users {
		u.finish()
	}
	checkNothingIsLeft(t, root, before)
	checkTranscripts(t, filepath.Join(root, "home"))
}

// together deals the moves to the users, and waits until all are played.
func together(t *testing.T, users []*user, moves []move) {
	hands := make([][]move, len(users))
	for i, m := range moves {
		hands[i%len(users)] = append(hands[i%len(users)], m)
	}
	var playing sync.WaitGroup
	for i, u := range users {
		playing.Go(func() { u.play(hands[i]) })
	}
	if playing.Wait(); t.Failed() {
		t.Fatalf("failed with -seed %d -steps %d", *seed, *steps)
	}
}

// A tally counts the steps, and the signs that a move has had its effect.
type tally struct {
	moves []move

	mu     sync.Mutex
	steps  int
	counts map[string]int
}

func (c *tally) step() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.steps++
}

func (c *tally) note(happened string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.moves {
		if strings.Contains(happened, m.sign) {
			c.counts[m.name]++
		}
	}
}

func (c *tally) missing() []move {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.moves), func(m move) bool { return c.counts[m.name] > 0 })
}

func (c *tally) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var rows []string
	for _, name := range slices.Sorted(maps.Keys(c.counts)) {
		rows = append(rows, fmt.Sprintf("%6d  %s", c.counts[name], name))
	}
	return strings.Join(rows, "\n")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
