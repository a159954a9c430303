package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// tick is the unit of time in /proc on every architecture that Go supports.
	tick = 10 * time.Millisecond
	// maxEnvironReads bounds the wait for a process to finish an exec.
	maxEnvironReads = 25
	// flagExiting is the kernel's PF_EXITING.
	flagExiting = 0x4
)

// The fields of /proc/PID/stat, counted from the one after the name.
const (
	statState   = 0
	statParent  = 1
	statGroup   = 2
	statSession = 3
	statFlags   = 6
	statThreads = 17
	statStarted = 19
)

func tableClock() int64 {
	var now unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) != nil {
		return 0
	}
	return now.Nano() / int64(tick)
}

func readTable() []entry {
	files, _ := os.ReadDir("/proc") // Without /proc, the root's group is still in reach.
	var table []entry
	for _, file := range files {
		if pid, err := strconv.Atoi(file.Name()); err == nil {
			if e, ok := readEntry(pid); ok {
				table = append(table, e)
			}
		}
	}
	return table
}

func readEntry(pid int) (entry, bool) {
	e, state := parseStat(pid, readProc(pid, "stat"))
	return e, state != ""
}

// parseStat returns an empty state for a process that is dead.
func parseStat(pid int, stat []byte) (e entry, state string) {
	// The name is in brackets, and may itself hold brackets and spaces.
	start, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if start < 0 || end < start {
		return entry{}, ""
	}
	fields := strings.Fields(string(stat[end+1:]))
	if len(fields) <= statStarted {
		return entry{}, ""
	}
	number := func(field int) int64 {
		n, _ := strconv.ParseInt(fields[field], 10, 64)
		return n
	}
	// A process whose first thread has ended shows as a zombie while others run.
	if state = fields[statState]; (state == "Z" || state == "X") && number(statThreads) <= 1 {
		return entry{}, ""
	}
	return entry{
		identity: identity{pid, number(statStarted)},
		parent:   int(number(statParent)),
		group:    int(number(statGroup)),
		session:  int(number(statSession)),
		name:     string(stat[start+1 : end]),
		exiting:  number(statFlags)&flagExiting != 0 && number(statThreads) <= 1,
	}, state
}

// readEnviron allows for the moment of an exec at which the environment reads
// as empty: it believes that only of a process that was at rest.
func readEnviron(pid int) []byte {
	atRest := false
	for range maxEnvironReads {
		environ, err := os.ReadFile(procPath(pid, "environ"))
		if len(environ) > 0 || err != nil || atRest {
			return environ
		}
		_, state := parseStat(pid, readProc(pid, "stat"))
		if atRest = state != "R" && state != "D"; !atRest {
			time.Sleep(time.Millisecond)
		}
	}
	return nil
}

func readArgs(pid int) []string { return strings.Split(string(readProc(pid, "cmdline")), "\x00") }

// readProc returns nothing for a process that has gone.
func readProc(pid int, file string) []byte {
	data, _ := os.ReadFile(procPath(pid, file))
	return data
}

func procPath(pid int, file string) string { return "/proc/" + strconv.Itoa(pid) + "/" + file }
