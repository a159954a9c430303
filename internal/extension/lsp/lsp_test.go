package lsp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/tool/tooltest"
)

func TestOnlyNewDiagnosticsAreTold(t *testing.T) {
	for _, mode := range []string{"push", "pull"} {
		t.Run(mode, func(t *testing.T) {
			p := withFake(t, mode, nil)
			p.put("a.x", "one BAD name\nODD, see line 1\n")
			p.same(p.write("a.x", "\n\none BAD name\nODD, see line 1\nHINT\n"), "")
			p.same(p.write("a.x", "ODD thing\n😀 BAD name\none BAD name\n"), "a.x:2:3: error: bad name\na.x:1:1: warning: odd thing")
			p.same(p.drain(), "")
			p.same(p.write("a.x", "one BAD name\n"), "")
			p.same(p.write("a.x", "one BAD name\nODD thing\n"), "a.x:2:1: warning: odd thing")
			p.same(p.write("new.x", "BAD hunter2\n"), "new.x:1:1: error: bad [secret]")

			p.put("read.x", "BAD before\n")
			p.call(p.files.Read(), tooltest.Input{"file_path": "read.x"})
			p.received()
			p.same(p.drain(), "")
		})
	}
}

func TestOtherFilesAreToldOfOnlyAfterAnEdit(t *testing.T) {
	p := withFake(t, "push", nil)
	p.same(p.write("a.x", "see "+fspath.URI(p.put("broken.x", ""))), "broken.x:1:1: error: bad there")
	p.servers[0].running().waits.settled = 0
	p.put("read.x", "see "+fspath.URI(p.put("old.x", "")))
	p.call(p.files.Read(), tooltest.Input{"file_path": "read.x"})
	p.received()
	p.same(p.drain(), "")
}

func TestManyDiagnosticsAreCounted(t *testing.T) {
	p := withFake(t, "push", nil)
	told := p.write("a.x", strings.Repeat("BAD "+strings.Repeat("long ", 500)+"\n", 25))
	if p.has(told, "a.x:10:1", "[15 more are not shown.]"); len(told) > 5000 {
		t.Errorf("%d bytes", len(told))
	}
	p.same(p.drain(), "")
}

func TestLateDiagnosticsComeBeforeTheNextRequest(t *testing.T) {
	p := withFake(t, "late", nil)
	p.waits.report = time.Millisecond
	p.put("a.x", "BAD old\n")
	// There is no baseline yet, so the lines that were there are taken to have had their faults.
	p.same(p.write("a.x", "BAD new\nBAD old\n"), "")
	p.received()
	told := p.drain()
	p.has(told, "<system-reminder>", "a.x:1:1: error: bad new")
	p.lacks(told+p.drain(), "bad old", "reminder><system")

	p.write("a.x", "BAD new\nBAD old\nBAD mended\n")
	p.received()
	p.put("a.x", "fine\n")
	p.same(p.drain(), "")
}

func TestAFileThatMayNotBeToldOfStartsNothing(t *testing.T) {
	p := withFake(t, "push", nil)
	for _, name := range []string{"secret.x", filepath.Join(t.TempDir(), "outside.x"), "other.y"} {
		p.same(p.write(name, "BAD\n"), "")
	}
	p.same(p.Status()[0].State, "not started")

	p = withFake(t, "push", object{"diagnostics": false})
	p.same(p.write("a.x", "BAD\n"), "")
	p.same(p.Status()[0].State, "not started")
	p.received()
	p.same(p.drain(), "")
}

func TestTheServerGetsItsOptionsAndAnswers(t *testing.T) {
	p := withFake(t, "push", object{"workspaceFolder": "sub", "initializationOptions": object{"key": "${user_config.token}"},
		"settings": object{"a": object{"b": 1}, "x.y": 2}})
	p.put("sub/b.x", "")
	p.received()
	p.has(p.received(), `"rootUri":"`+fspath.URI(p.workspace.Abs("sub"))+`"`, `"initializationOptions":{"key":"hunter2"}`, `"settings":{"a":{"b":1},"x.y":2}`,
		`"id":"config","jsonrpc":"2.0","result":[1,2,null]`, `"applied":false`, `"code":-32601`, `"id":"watch","jsonrpc":"2.0","result":null`)
}

func TestChangesOnDiskAreSynced(t *testing.T) {
	p := withFake(t, "push", nil)
	changed, deleted := p.put("changed.x", "1"), p.put("deleted.x", "1")
	p.received()
	p.put("changed.x", "22")
	p.put("unwatched.txt", "")
	created := p.put("sub/go.mod", "")
	if err := os.Remove(deleted); err != nil {
		t.Fatal(err)
	}
	p.has(p.received(), fmt.Sprintf(`"changes":[{"type":2,"uri":%q},{"type":3,"uri":%q},{"type":1,"uri":%q}]`, fspath.URI(changed), fspath.URI(deleted), fspath.URI(created)))

	for n := range maxOpenFiles {
		p.search(p.put(fmt.Sprint(n, ".x"), ""), "null")
	}
	p.has(p.received(), `"textDocument/didClose","params":{"textDocument":{"uri":"`+fspath.URI(p.workspace.Abs("a.x")))
	p.same(p.Status()[0].State, "running; open files: 50")
}

func TestRestartsAreCounted(t *testing.T) {
	p := withFake(t, "push", object{"maxRestarts": 1})
	p.has(p.search("a.x", "crash"), "exited with status 7")
	p.same(p.write("a.x", "BAD\n"), "a.x:1:1: error: bad")
	p.has(p.Status()[0].State, "running", "restarts: 1")
	p.search("a.x", "crash")
	p.has(p.search("a.x", "null"), "stays off")
	p.same(p.write("a.x", "BAD BAD\n")+p.drain(), "")
	if len(p.notices) != 2 {
		t.Errorf("notices: %q", p.notices)
	}

	p = withFake(t, "push", object{"restartOnCrash": false})
	p.search("a.x", "crash")
	p.has(p.search("a.x", "null"), "stays off")
}

func TestAServerThatCannotStartFailsAlone(t *testing.T) {
	for want, c := range map[string]struct {
		mode string
		more object
	}{
		"status 3: no licence for [secret]": {"dies", nil},
		`printed "usage: fake --stdio"`:     {"usage", nil},
		"did not start in 50ms":             {"deaf", object{"startupTimeout": 50}},
		"is not on PATH":                    {"push", object{"command": "no-such-server --stdio"}},
		"not a file in the plugin's folder": {"push", object{"command": "../server"}},
		"is not a folder":                   {"push", object{"workspaceFolder": "a.x"}},
	} {
		p := withFake(t, c.mode, c.more)
		p.has(p.search("a.x", "null"), "p:test", want)
		p.has(p.Status()[0].State, "failed", want)
		p.same(p.write("a.x", "BAD\n")+p.drain(), "")
		p.has(strings.Join(p.notices, "\n"), ".lsp.json", want)
	}
}

func TestAHungServerIsReplaced(t *testing.T) {
	p := withFake(t, "push", nil)
	p.received()
	first := p.servers[0].running()
	first.waits.request = 10 * time.Millisecond
	for range maxUnanswered {
		p.has(p.search("a.x", "hang"), "did not answer")
	}
	p.has(p.Status()[0].State, "it hung")
	p.same(p.search("a.x", "null"), "No symbols found.")
	<-first.gone
}

func TestAnEditDoesNotWaitForAServerThatIsStarting(t *testing.T) {
	p := withFake(t, "deaf", nil)
	p.waits.warmUp = time.Millisecond
	p.same(p.write("a.x", "BAD\n"), "")
	p.same(p.Status()[0].State, "starting")

	p = withFake(t, "deaf", nil)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	result := tooltest.Run(ctx, t, p.Watch(p.files.Write()), tooltest.Input{"file_path": "new.x", "content": ""})
	if _, err := os.Stat(p.workspace.Abs("new.x")); err == nil || !result.IsError {
		t.Errorf("an interrupted edit was made: %s", result.Text)
	}
}

func TestCloseLeavesNothingBehind(t *testing.T) {
	for mode, more := range map[string]object{"push": nil, "stubborn": {"shutdownTimeout": 50}} {
		p := withFake(t, mode, more)
		p.received()
		tree := p.servers[0].running().tree
		if p.Close(); len(tree.Alive()) > 0 {
			t.Errorf("%s: %v are alive", mode, tree.Alive())
		}
		if p.has(p.search("a.x", "null"), "shut down"); mode == "push" {
			p.has(p.received(), `"shutdown"`, `"exit"`)
		}
	}
}

func TestAnswersOfEveryShape(t *testing.T) {
	p := withFake(t, "push", nil)
	symbol := func(uri string) string {
		return fmt.Sprintf(`{"name": "n\nm", "kind": 99, "location": {"uri": %q, "range": {"start": {"line": 0, "character": 1}}}}`, uri)
	}
	here := symbol(fspath.URI(p.workspace.Abs("a.x")))
	p.same(p.search("a.x", here), "a.x:1:2: symbol n m")
	p.same(p.search("a.x", symbol("jdt://contents/String.class")), "jdt://contents/String.class:1:2: symbol n m")
	p.same(p.search("a.x", symbol(strings.Replace(fspath.URI(p.workspace.Abs("secret.x")), "secret", "%73ecret", 1))), "No symbols found.")
	p.has(p.search("a.x", "["+strings.Repeat(here+",", 299)+here+"]"), "[Showing 200 of 300 results.]")
	p.has(p.search("a.x", "17"), "does not follow the protocol")
	p.has(p.at("incomingCalls", "a.x", 1, 1), "does not offer incomingCalls")
	if p.has(p.search("a.x", "modified"), "refused"); strings.Count(p.received(), `"modified"`) != maxAttempts {
		t.Error("a request that was dropped is not repeated")
	}
}

func TestBadInputStartsNothing(t *testing.T) {
	p := withFake(t, "push", nil)
	p.put("b.y", "")
	p.put("binary.x", "\x00")
	p.put("folder.x/c", "")
	p.has(p.at("hover", "a.x", 2, 1), "ends at line 1")
	p.has(p.at("hover", "a.x", 1, 6), "ends at character 4")
	p.has(p.at("hover", "b.y", 1, 1), "only for .x")
	p.has(p.at("hover", "none.x", 1, 1), "does not exist")
	p.has(p.at("hover", "binary.x", 1, 1), "not UTF-8")
	p.has(p.at("hover", "folder.x", 1, 1), "not a regular file")
	p.has(p.call(p.Tools()[0], tooltest.Input{"operation": "hover", "filePath": "a.x"}).Text, "needs line and character")
	p.same(p.Status()[0].State, "not started")
}
