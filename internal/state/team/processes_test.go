package team

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/rein/rein/internal/state/tasks"
)

// TestMain makes the test binary a worker, if it is started as one.
func TestMain(m *testing.M) {
	if home := os.Getenv("TEAM_TEST_HOME"); home != "" {
		if err := work(home, os.Args[1]); err != nil {
			fmt.Println("error", err)
		}
		return
	}
	os.Exit(m.Run())
}

// work does tasks until none is open. It says what it does before it does it,
// and waits for a line on stdin while it holds each task.
func work(home, name string) error {
	team, err := Open(home, "big")
	if err != nil {
		return err
	}
	seat, err := team.Join(Member{Name: name, Status: Idle})
	if err != nil {
		return err
	}
	for leave := bufio.NewScanner(os.Stdin); ; {
		task, err := seat.Claim("")
		if err != nil {
			return err
		}
		state, _ := team.State()
		if task == nil && state.Open() == 0 {
			return seat.Leave("")
		} else if task == nil {
			time.Sleep(time.Millisecond)
			continue
		}
		if waiting := state.Waiting(task); waiting != nil {
			return fmt.Errorf("claimed #%s, which waits for %v", task.ID, waiting)
		}
		if fmt.Println("doing", task.ID); !leave.Scan() {
			return nil
		}
		if err := seat.Change(set(task.ID, tasks.Completed)); err != nil {
			return err
		}
		fmt.Println("done", task.ID)
	}
}

func TestEightProcessesShareAThousandTasks(t *testing.T) {
	const workers, count, kills = 8, 1000, 24
	home, random := t.TempDir(), rand.New(rand.NewPCG(9, 9))
	team, err := Create(home, Info{Name: "big"})
	must(t, err)
	lead := join(t, team, Lead)
	must(t, lead.Change(func(list *tasks.List) error {
		for i := range count {
			if task := list.Add(fmt.Sprint("task ", i+1)); i > 50 && i%3 == 0 {
				must(t, list.Order(fmt.Sprint(i-random.IntN(50)), task.ID))
			}
		}
		return nil
	}))

	type worker struct {
		name   string
		cmd    *exec.Cmd
		stdin  *os.File
		killed bool
	}
	type line struct {
		from *worker
		text string
	}
	lines, started := make(chan line), 0
	var all []*worker
	start := func() {
		started++
		w := &worker{name: fmt.Sprint("w", started)}
		w.cmd = exec.CommandContext(t.Context(), os.Args[0], w.name)
		w.cmd.Env, w.cmd.Stderr = []string{"TEAM_TEST_HOME=" + home, "GORACE=halt_on_error=1 atexit_sleep_ms=0"}, os.Stderr
		in, stdin, err := os.Pipe()
		must(t, err)
		defer in.Close()
		w.cmd.Stdin, w.stdin = in, stdin
		out, err := w.cmd.StdoutPipe()
		must(t, err)
		must(t, w.cmd.Start())
		all = append(all, w)
		go func() {
			defer stdin.Close()
			for scanner := bufio.NewScanner(out); scanner.Scan(); {
				lines <- line{w, scanner.Text()}
			}
			lines <- line{w, fmt.Sprint("exit ", w.cmd.Wait())}
		}()
	}
	for range workers {
		start()
	}

	doers, finishers := map[string][]*worker{}, map[string][]string{}
	for ended, claims, killed := 0, 0, 0; ended < started; {
		l := <-lines
		switch verb, rest, _ := strings.Cut(l.text, " "); verb {
		case "doing":
			doers[rest] = append(doers[rest], l.from)
			if claims++; claims%(count/kills) == 0 && killed < kills {
				// Every other victim holds a task for sure. The rest die wherever they are, in the lock too.
				victim := l.from
				if killed++; killed%2 == 0 {
					for victim = all[random.IntN(len(all))]; victim.killed; {
						victim = all[random.IntN(len(all))]
					}
				}
				victim.killed = true
				_ = victim.cmd.Process.Kill()
				start()
			}
			if !l.from.killed {
				fmt.Fprintln(l.from.stdin)
			}
		case "done":
			finishers[rest] = append(finishers[rest], l.from.name)
		case "exit":
			if ended++; !l.from.killed && rest != "<nil>" {
				t.Errorf("%s: %s", l.from.name, rest)
			}
		default:
			t.Errorf("%s: %s", l.from.name, l.text)
		}
	}

	fresh, err := Open(home, "big")
	must(t, err)
	state, _ := fresh.State()
	if len(state.Tasks) != count || state.Open() != 0 || len(state.Teammates()) != 0 {
		t.Fatalf("%d tasks, of which %d are open; living: %v", len(state.Tasks), state.Open(), state.Teammates())
	}
	var redone int
	for _, task := range state.Tasks {
		var ownerDidIt bool
		for _, w := range doers[task.ID] {
			if w.name != task.Owner && !w.killed {
				t.Errorf("#%s was done by %s, who lived, and by %s", task.ID, w.name, task.Owner)
			}
			ownerDidIt = ownerDidIt || w.name == task.Owner
		}
		if said := finishers[task.ID]; !ownerDidIt || len(said) > 1 || len(said) == 1 && said[0] != task.Owner {
			t.Errorf("#%s is down to %s, but %v completed it", task.ID, task.Owner, said)
		}
		redone += len(doers[task.ID]) - 1
	}
	if redone < kills/4 {
		t.Errorf("only %d claims of the dead were taken up", redone)
	}
	t.Logf("%d processes, %d claims of the dead taken up, %d lines cut short", started, redone, len(state.Damage))
}
