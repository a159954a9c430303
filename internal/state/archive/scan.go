package archive

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/bounded"
	"github.com/rein/rein/internal/state/transcript"
)

const (
	// maxLineBytes is the length of the longest record. A longer line counts as damaged.
	maxLineBytes = 128 << 20
	maxWorkers   = 8
)

// scan visits a file's records in one pass that holds only a line at a time.
// Unlike a [transcript.Log] it keeps no outline, and reads subagents' files too.
// It returns what the user should be told about anything it could not read.
func scan(ctx context.Context, path string, visit func(transcript.Record)) (notices []string) {
	file, err := os.Open(path)
	if err != nil {
		return []string{fmt.Sprintf("A file was left out: %v.", err)}
	}
	defer file.Close()
	reader := bufio.NewReaderSize(file, 64<<10)
	var line []byte
	var damaged, firstDamaged int
	for number := 1; err == nil && ctx.Err() == nil; number++ {
		line, err = bounded.Line(line[:0], reader, maxLineBytes)
		isWhole := !errors.Is(err, bounded.ErrTooLong)
		if !isWhole {
			err = bounded.SkipLine(reader)
		}
		switch data := bytes.Trim(line, "\x00\ufeff \t\r\n"); {
		case len(data) == 0:
		case isWhole && data[0] == '{' && gjson.ValidBytes(data):
			record := gjson.ParseBytes(data)
			visit(transcript.Record{Type: record.Get("type").Str, Line: number, Result: record})
		default:
			if damaged++; damaged == 1 {
				firstDamaged = number
			}
		}
	}
	if damaged > 0 {
		notices = append(notices, fmt.Sprintf("In %s, %d damaged record(s) were skipped, the first at line %d. The rest is intact.", path, damaged, firstDamaged))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		notices = append(notices, fmt.Sprintf("The end of a file was left out: %v.", err))
	}
	return notices
}

// sideFolder returns the folder beside a transcript.
func sideFolder(s transcript.Summary) string { return strings.TrimSuffix(s.Path, ".jsonl") }

// subagentFiles lists the transcripts of a session's subagents.
func subagentFiles(s transcript.Summary) []string {
	var paths []string
	// Most sessions have no such folder.
	_ = filepath.WalkDir(filepath.Join(sideFolder(s), "subagents"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && filepath.Ext(path) == ".jsonl" {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// scanAll is [scan] over a session and its subagents.
func scanAll(ctx context.Context, s transcript.Summary, visit func(transcript.Record)) (notices []string) {
	for _, path := range append([]string{s.Path}, subagentFiles(s)...) {
		notices = append(notices, scan(ctx, path, visit)...)
	}
	return notices
}

// inParallel calls work with each number below count, until ctx ends.
func inParallel(ctx context.Context, count int, work func(i int)) error {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
	return ctx.Err()
}
