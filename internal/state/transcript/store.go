package transcript

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/state/home"
)

// A Summary describes a stored session by the two ends of its file.
type Summary struct {
	ID, Path string
	// Name is the title that the user gave it, if any.
	Name string
	// FirstPrompt is cut at 200 characters.
	FirstPrompt string
	// Dir and Branch are where it started.
	Dir, Branch string
	Modified    time.Time
	Size        int64
}

// endBytes is how much of each end of a file is read for its summary.
const endBytes = 64 << 10

// ErrNotFound means that no session has the id or name.
var ErrNotFound = errors.New("no such session")

// List returns the sessions that started in a folder, or all of them if it is
// "", the latest first. It reads no file whole.
func List(dir home.Dir, workDir string) []Summary {
	summaries := listFiles(dir, workDir)
	var workers sync.WaitGroup
	for worker, count := 0, min(runtime.GOMAXPROCS(0), 8); worker < count; worker++ {
		workers.Go(func() {
			buffer := make([]byte, endBytes)
			for i := worker; i < len(summaries); i += count {
				summaries[i].fill(buffer)
			}
		})
	}
	workers.Wait()
	return slices.DeleteFunc(summaries, func(s Summary) bool { return !s.startedIn(dir, workDir) })
}

// Latest returns the last session that was written in a folder.
func Latest(dir home.Dir, workDir string) (Summary, bool) {
	buffer := make([]byte, endBytes)
	for _, s := range listFiles(dir, workDir) {
		if s.fill(buffer); s.startedIn(dir, workDir) {
			return s, true
		}
	}
	return Summary{}, false
}

// startedIn weeds out files without a conversation, and the sessions of another
// folder whose name is spelled the same way, as a/b and a-b are.
func (s Summary) startedIn(dir home.Dir, workDir string) bool {
	collides := workDir != "" && s.Dir != "" && s.Dir != workDir && dir.Project(s.Dir) == dir.Project(workDir)
	return s.ID != "" && !collides
}

// projects lists the folders that hold transcripts.
func projects(dir home.Dir) []string {
	entries, _ := os.ReadDir(dir.Projects()) // A new home has none.
	var folders []string
	for _, entry := range entries {
		folders = append(folders, filepath.Join(dir.Projects(), entry.Name()))
	}
	return folders
}

func listFiles(dir home.Dir, workDir string) []Summary {
	folders := []string{dir.Project(workDir)}
	if workDir == "" {
		folders = projects(dir)
	}
	var summaries []Summary
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // What cannot be listed cannot be resumed.
		for _, entry := range entries {
			if s, ok := statFile(filepath.Join(folder, entry.Name())); ok {
				summaries = append(summaries, s)
			}
		}
	}
	slices.SortFunc(summaries, func(a, b Summary) int { return cmp.Or(b.Modified.Compare(a.Modified), cmp.Compare(a.ID, b.ID)) })
	return summaries
}

func statFile(path string) (Summary, bool) {
	id, ok := strings.CutSuffix(filepath.Base(path), ".jsonl")
	if !ok || id == "" || strings.HasPrefix(id, ".") {
		return Summary{}, false
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return Summary{}, false
	}
	return Summary{ID: id, Path: path, Modified: info.ModTime(), Size: info.Size()}, true
}

// Locate returns the transcript with exactly this id, in any project.
func Locate(dir home.Dir, workDir, id string) (Summary, bool) {
	if !fspath.IsName(id) {
		return Summary{}, false
	}
	for _, folder := range append([]string{dir.Project(workDir)}, projects(dir)...) {
		if s, ok := statFile(filepath.Join(folder, id+".jsonl")); ok {
			s.fill(make([]byte, endBytes))
			s.ID = id
			return s, true
		}
	}
	return Summary{}, false
}

// Find returns the session with an id, a name, or an id that starts with the
// key. Those of the working folder come before the others.
func Find(dir home.Dir, workDir, key string) (Summary, error) {
	if s, ok := Locate(dir, workDir, key); ok {
		return s, nil
	}
	const shortestPrefix = 4
	for _, scope := range []string{workDir, ""} {
		all := List(dir, scope)
		for _, matches := range []func(Summary) bool{
			func(s Summary) bool { return s.Name != "" && strings.EqualFold(s.Name, key) },
			func(s Summary) bool {
				return len(key) >= shortestPrefix && strings.HasPrefix(s.ID, strings.ToLower(key))
			},
		} {
			found := slices.DeleteFunc(slices.Clone(all), func(s Summary) bool { return !matches(s) })
			if len(found) == 1 {
				return found[0], nil
			} else if len(found) > 1 {
				return Summary{}, fmt.Errorf("%d sessions match %.80q, such as %s and %s: give a whole id", len(found), key, found[0].ID, found[1].ID)
			}
		}
	}
	return Summary{}, fmt.Errorf("%w: %.80s", ErrNotFound, key)
}

// fill reads the ends of the file. It clears ID if there is no conversation in it.
func (s *Summary) fill(buffer []byte) {
	file, err := os.Open(s.Path)
	if err != nil {
		return // It is listed, and whoever opens it is told why they cannot.
	}
	defer file.Close()
	n, _ := file.ReadAt(buffer, 0)
	head := buffer[:n]
	if hasConversation := s.fillFromHead(head); !hasConversation && int64(n) == s.Size {
		s.ID = ""
	}
	s.Name = lastTitle(head)
	if s.Size > int64(n) {
		n, _ = file.ReadAt(buffer, max(s.Size-endBytes, 0))
		s.Name = cmp.Or(lastTitle(buffer[:n]), s.Name)
	}
}

func (s *Summary) fillFromHead(head []byte) (hasConversation bool) {
	for line := range bytes.Lines(head) {
		line, _ = trim(line)
		record := parse(line)
		if record.Get("type").Str != typeUser || record.Get("isSidechain").Bool() {
			continue
		}
		hasConversation = true
		s.Dir, s.Branch = cmp.Or(s.Dir, own(record.Get("cwd").Str)), cmp.Or(s.Branch, own(record.Get("gitBranch").Str))
		if text, ok := PromptText(record); ok {
			s.FirstPrompt = own(fmt.Sprintf("%.200s", text))
			break
		}
	}
	return hasConversation
}

// lastTitle returns the title in the last title record of some lines.
func lastTitle(lines []byte) (title string) {
	for {
		// bytes.Index is many times faster than LastIndex, above all from a rare letter.
		at := bytes.Index(lines, []byte(`Title"`)) //nolint:modernize // The line starts before the match.
		if at < 0 {
			return title
		}
		var line []byte
		line, lines, _ = bytes.Cut(lines[bytes.LastIndexByte(lines[:at], '\n')+1:], []byte("\n"))
		if record := parse(line); record.Get("type").Str == typeTitle {
			title = own(record.Get("customTitle").Str)
		}
	}
}

// Copy writes a transcript's whole records to a new file, under another session
// id and without its name. The file appears only once it is complete.
func Copy(from, to, id string) (err error) {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(to), ".fork-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	out := bufio.NewWriterSize(temp, 1<<20)
	err = eachLine(source, func(_ int, _ int64, line []byte) error {
		line, _ = trim(line)
		record := parse(line)
		if kind := record.Get("type").Str; kind == typeTitle || kind == "agent-name" || !gjson.ValidBytes(line) {
			return nil
		}
		if old := record.Get("sessionId"); old.Index > 0 {
			line = slices.Concat(line[:old.Index], []byte(`"`+id+`"`), line[old.Index+len(old.Raw):])
		}
		if _, err := out.Write(line); err != nil {
			return err
		}
		return out.WriteByte('\n')
	})
	if err := errors.Join(err, out.Flush(), temp.Close()); err != nil {
		return err
	}
	if _, err := os.Lstat(to); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s already exists", to)
	}
	return os.Rename(temp.Name(), to)
}
