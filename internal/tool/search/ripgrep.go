package search

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/rein/rein/internal/proc"
)

const (
	// maxArgBytes keeps a command line within every system's limit.
	maxArgBytes        = 200 << 10
	maxArgBytesWindows = 24 << 10
)

// ripgrep is the engine that runs rg. Whatever rg fails at goes to the fallback:
// a pattern that its version refuses, say, or a file that it cannot read.
type ripgrep struct {
	program  string
	search   *search
	query    *query
	fallback engine
}

func (r *ripgrep) count(ctx context.Context, files []string) []int {
	counts := make([]int, len(files))
	forRipgrep, others := r.divide(ctx, files)
	for batch := range batches(files, forRipgrep) {
		err := r.run(ctx, pick(files, batch), func(i, count int) { counts[batch[i]] = count })
		if err != nil && ctx.Err() == nil {
			others = append(others, batch...)
			for _, i := range batch {
				counts[i] = 0
			}
		}
	}
	if r.query.re.SpansLines || r.query.countsMatches() {
		// rg's versions disagree about empty matches and those at the edge of a
		// line, so here it only narrows down the files.
		for i, n := range counts {
			if n > 0 {
				others = append(others, i)
			}
		}
	} else {
		r.dropBinary(files, counts)
	}
	for i, n := range r.fallback.count(ctx, pick(files, others)) {
		counts[others[i]] = n
	}
	return counts
}

// dropBinary clears the counts of binary files. rg is told to search them,
// since its own test for them varies with its version and its buffers.
func (r *ripgrep) dropBinary(files []string, counts []int) {
	inParallel(len(files), func(_, i int) {
		if counts[i] > 0 && checkText(r.search.abs(files[i])) != nil {
			counts[i] = 0
		}
	})
}

// divide sets apart the files that rg cannot search in bounded memory: it holds
// whole lines, however long. The endless files in /proc claim to be empty.
func (r *ripgrep) divide(ctx context.Context, files []string) (forRipgrep, others []int) {
	suitable := make([]bool, len(files))
	inParallel(len(files), func(_, i int) {
		if ctx.Err() == nil {
			info, err := os.Lstat(r.search.abs(files[i]))
			suitable[i] = err == nil && info.Mode().IsRegular() && 0 < info.Size() && info.Size() < maxHeldBytes
		}
	})
	for i := range files {
		if suitable[i] {
			forRipgrep = append(forRipgrep, i)
		} else {
			others = append(others, i)
		}
	}
	return forRipgrep, others
}

// batches divides indexes into files so that each part fits on a command line.
func batches(files []string, indexes []int) iter.Seq[[]int] {
	limit := maxArgBytes
	if runtime.GOOS == "windows" {
		limit = maxArgBytesWindows
	}
	return func(yield func([]int) bool) {
		for len(indexes) > 0 {
			n := 0
			for size := 0; n < len(indexes) && size < limit; n++ {
				size += len(files[indexes[n]]) + len("./ ")
			}
			if !yield(indexes[:n]) {
				return
			}
			indexes = indexes[n:]
		}
	}
}

func pick(files []string, indexes []int) []string {
	picked := make([]string, len(indexes))
	for i, index := range indexes {
		picked[i] = files[index]
	}
	return picked
}

// run runs rg on files, and calls found with the index of each that matches.
func (r *ripgrep) run(ctx context.Context, files []string, found func(i, count int)) error {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	cmd := exec.CommandContext(ctx, r.program, r.arguments()...)
	cmd.Env = append([]string{}, r.search.w.Env()...) // nil would pass on our own
	cmd.Dir = r.search.realRoot
	indexOf := make(map[string]int, len(files))
	for i, file := range files {
		if !r.search.isDir {
			cmd.Dir, file = filepath.Split(r.search.realRoot)
		}
		name := "./" + file // a bare - would be standard input
		cmd.Args, indexOf[name] = append(cmd.Args, name), i
	}
	if err := proc.Vet(cmd); err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// Killing rg does not close its output if it is a script with children.
	defer context.AfterFunc(ctx, func() { stdout.Close() })()
	if err := readCounts(stdout, indexOf, found); err != nil {
		kill()
		_ = cmd.Wait()
		return err
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 { // 1 is "no match"
		return err
	}
	return nil
}

func (r *ripgrep) arguments() []string {
	args := []string{
		"--no-config", "--no-ignore", "--no-mmap", "--text",
		"--count", "--with-filename", "--null", "--color=never", "--line-buffered",
	}
	// Where rg only narrows down the files, one match is enough. To count them all
	// across lines can take version 13 half a minute.
	if r.query.mode != modeCount || r.query.countsMatches() {
		args = append(args, "--max-count=1")
	}
	if r.query.IgnoreCase {
		args = append(args, "--ignore-case")
	}
	if r.query.re.SpansLines {
		args = append(args, "--multiline", "--multiline-dotall")
	}
	return append(args, "--regexp", r.query.re.Ripgrep, "--")
}

// readCounts parses lines of a name, a NUL and a number.
func readCounts(output io.Reader, indexOf map[string]int, found func(i, count int)) error {
	in := bufio.NewReaderSize(output, 64<<10)
	for {
		name, err := in.ReadSlice(0)
		if errors.Is(err, io.EOF) && len(name) == 0 {
			return nil
		} else if err != nil {
			return err
		}
		i, known := indexOf[string(name[:len(name)-1])]
		if !known {
			return errors.New("rg named a file that it was not given")
		}
		number, err := in.ReadSlice('\n')
		if err != nil {
			return err
		}
		count, err := strconv.Atoi(string(number[:len(number)-1]))
		if err != nil {
			return err
		}
		found(i, count)
	}
}
