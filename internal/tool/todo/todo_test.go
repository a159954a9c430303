package todo

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/tool"
)

// A step is a call and the whole of its result. One that starts with ! is a fragment of an error.
type step struct{ tool, input, want string }

func play(t *testing.T, store *tasks.Store, steps ...step) {
	t.Helper()
	pool := tool.NewPool(Tools(store, func() Store { return store }, nil)...)
	for _, s := range steps {
		var result tool.Result
		if call, err := pool.Prepare(s.tool, json.RawMessage(s.input)); err != nil {
			result = tool.Failf("%v", err)
		} else {
			result = call.Run(t.Context(), "id")
		}
		got := message.TextOf(result.Content)
		if fragment, fails := strings.CutPrefix(s.want, "!"); result.IsError != fails || fails && !strings.Contains(got, fragment) || !fails && got != s.want {
			t.Fatalf("%s %.200s:\n got %s\nwant %s", s.tool, s.input, got, s.want)
		}
	}
}

func TestTasksWaitForEachOther(t *testing.T) {
	store := &tasks.Store{Dir: filepath.Join(t.TempDir(), "tasks")}
	play(t, store,
		step{"TaskList", `{}`, "No tasks found"},
		step{"TaskCreate", `{"subject":"Build","description":"All"}`, "Task #1 created successfully: Build"},
		step{"TaskCreate", `{"subject":"Ship","description":"Soon","metadata":{"keep":1,"drop":2}}`, "Task #2 created successfully: Ship"},
		step{"TaskUpdate", `{"taskId":"2","owner":"ann","metadata":{"drop":null},"addBlockedBy":["1"]}`, "Updated task #2 owner, metadata, blockedBy"},
		step{"TaskUpdate", `{"taskId":"1","subject":"Lost","addBlockedBy":["2"]}`, "!wait for each other"},
		step{"TaskUpdate", `{"taskId":"1","addBlocks":["9"]}`, "!does not exist"},
		step{"TaskUpdate", `{"taskId":"1","status":"done"}`, "!status"},
		step{"TaskList", `{}`, "#1 [pending] Build\n#2 [pending] Ship (ann) [blocked by #1]"},
		step{"TaskGet", `{"taskId":"1"}`, "Task #1: Build\nStatus: pending\nDescription: All\nBlocks: #2"},
		step{"TaskUpdate", `{"taskId":"1","status":"completed"}`, "Updated task #1 status"},
		step{"TaskList", `{}`, "#1 [completed] Build\n#2 [pending] Ship (ann)"},
		step{"TaskUpdate", `{"taskId":"1","status":"deleted"}`, "Updated task #1 deleted"},
		step{"TaskGet", `{"taskId":"1"}`, "Task not found"},
		step{"TaskCreate", `{"subject":"Tell","description":"","blockedBy":["1"]}`, "!does not exist"},
		step{"TaskCreate", `{"subject":"Tell","description":"","owner":"bob","blockedBy":["2"]}`, "Task #3 created successfully: Tell"},
		step{"TaskList", `{}`, "#2 [pending] Ship (ann)\n#3 [pending] Tell (bob) [blocked by #2]"},
		step{"TaskUpdate", `{"taskId":"3","status":"deleted"}`, "Updated task #3 deleted"},
	)
	var saved tasks.Task
	files, _ := os.ReadDir(store.Dir)
	data, _ := os.ReadFile(filepath.Join(store.Dir, "2.json"))
	if err := json.Unmarshal(data, &saved); err != nil || len(files) != 1 || len(saved.BlockedBy) != 0 || len(saved.Metadata) != 1 {
		t.Errorf("the files are %v, with %s", files, data)
	}
}

func TestTodoWriteKeepsTheIDsOfTasksThatStay(t *testing.T) {
	play(t, &tasks.Store{},
		step{"TodoWrite", `{"todos":[{"content":"A","status":"pending"},{"content":"B","status":"pending"}]}`, "Task list updated: 0 of 2 done"},
		step{"TaskUpdate", `{"taskId":"1","addBlocks":["2"]}`, "Updated task #1 blocks"},
		step{"TodoWrite", `{"todos":[{"content":"C","status":"completed"},{"content":"B","status":"in_progress"}]}`, "Task list updated: 1 of 2 done, now: B"},
		step{"TaskList", `{}`, "#3 [completed] C\n#2 [in_progress] B"},
		step{"TodoWrite", `{"todos":[]}`, "Task list updated: 0 of 0 done"},
	)
}

func TestTheListIsBoundedAndWorksWithoutItsFiles(t *testing.T) {
	const todo = `{"content":"A","status":"pending"}`
	play(t, &tasks.Store{Dir: filepath.Join(os.DevNull, "tasks")},
		step{"TaskCreate", `{"subject":"A","description":"` + strings.Repeat("x", 70000) + `"}`, "!at most 64 KB"},
		step{"TodoWrite", `{"todos":[` + strings.Repeat(todo+",", 1000) + todo + `]}`, "!at most 1000 tasks"},
		step{"TaskCreate", `{"subject":"A","description":""}`, "Task #1 created successfully: A"},
		step{"TaskList", `{}`, "#1 [pending] A"},
	)
}
