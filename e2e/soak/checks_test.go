//go:build linux

package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// A usage is what the process holds at one moment.
type usage struct {
	goroutines, heapKB int
	descriptors        []string
}

func (u usage) String() string {
	return fmt.Sprintf("%d goroutines, %d descriptors, %d KB of live heap", u.goroutines, len(u.descriptors), u.heapKB)
}

func measure(t *testing.T) usage {
	// The descriptors come first, since a collection closes those that were dropped.
	paths, err := filepath.Glob("/proc/self/fd/*")
	must(t, err)
	u := usage{goroutines: runtime.NumGoroutine()}
	for _, path := range paths {
		if target, err := os.Readlink(path); err == nil {
			u.descriptors = append(u.descriptors, target)
		}
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // A pool lets go at the second.
	runtime.ReadMemStats(&memory)
	u.heapKB = int(memory.HeapAlloc >> 10)
	return u
}

// checkFlat compares open sessions with themselves. The margins cover what happens to be at work, and
// what each step is meant to leave: its ids, in the session and in the model, and its command's tree.
func checkFlat(t *testing.T, warm usage, later ...usage) {
	for _, u := range later {
		if u.goroutines > warm.goroutines+60 || len(u.descriptors) > len(warm.descriptors)+40 || u.heapKB > warm.heapKB+2000+*steps/2 {
			t.Errorf("the process has grown from %v to %v:\n%s\n%q", warm, u, stacks(), u.descriptors)
		}
	}
}

func stacks() string {
	var text strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&text, 1)
	return text.String()
}

// checkNothingIsLeft is called once every session is closed.
func checkNothingIsLeft(t *testing.T, root string, before usage) {
	if left := processes(root); left != nil {
		t.Errorf("processes are left: %q", left)
	}
	// The model's end of a connection closes a moment after the session's.
	var now usage
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if now = measure(t); now.goroutines <= before.goroutines && len(now.descriptors) <= len(before.descriptors) {
			break
		} else if time.Now().After(deadline) {
			t.Errorf("%v have become %v:\n%s\n%q", before, now, stacks(), now.descriptors)
			break
		}
	}
	t.Logf("before: %v\nclosed: %v", before, now)
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (strings.HasPrefix(entry.Name(), ".rein-") || filepath.Dir(path) == filepath.Join(root, "tmp")) {
			t.Errorf("a temporary file is left: %s", path)
		}
		return err
	}))
}

// processes lists the children of this one, zombies too, and all others that work below root.
func processes(root string) (found []string) {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		stat, _ := os.ReadFile(dir + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		folder, _ := os.Readlink(dir + "/cwd")
		if len(fields) > 1 && fields[1] == strconv.Itoa(os.Getpid()) || strings.HasPrefix(folder, root) {
			command, _ := os.ReadFile(dir + "/cmdline")
			found = append(found, fmt.Sprintf("%.40s %s", stat, command))
		}
	}
	return found
}

// checkTranscripts reads those of the sessions and their subagents, without rein's own reader.
func checkTranscripts(t *testing.T, home string) {
	var files, calls int
	must(t, filepath.WalkDir(filepath.Join(home, ".claude", "projects"), func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".jsonl" {
			files, calls = files+1, calls+checkTranscript(t, path)
		}
		return err
	}))
	if t.Logf("%d transcripts with %d calls", files, calls); calls < *steps/2 {
		t.Error("the transcripts lack most of the calls")
	}
}

func checkTranscript(t *testing.T, path string) (calls int) {
	text, err := os.ReadFile(path)
	must(t, err)
	records, results := map[string]bool{}, map[string]int{}
	for line := range bytes.Lines(text) {
		if !json.Valid(line) || !bytes.HasSuffix(line, []byte("\n")) {
			t.Errorf("%s: a line is not whole: %.300q", path, line)
		}
		record := gjson.ParseBytes(line)
		id, parent := record.Get("uuid").Str, record.Get("parentUuid").Str
		if id != "" && records[id] || parent != "" && !records[parent] {
			t.Errorf("%s: a record is doubled, or lacks its parent: %.300s", path, line)
		}
		records[id] = true
		for _, block := range record.Get("message.content").Array() {
			switch block.Get("type").Str {
			case "tool_use":
				results[block.Get("id").Str] += 0
				calls++
			case "tool_result":
				results[block.Get("tool_use_id").Str]++
			}
		}
	}
	for id, count := range results {
		if count != 1 {
			t.Errorf("%s: the call %s has %d results", path, id, count)
		}
	}
	if len(results) != calls {
		t.Errorf("%s: %d calls, and results for %d", path, calls, len(results))
	}
	return calls
}
