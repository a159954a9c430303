package file

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/rein/rein/internal/phrase"
)

// idleTimeout ends the wait on files that pass for regular but wait for
// events, as some under /proc do.
const idleTimeout = 2 * time.Second

// openRegular opens a file unless it is a folder, device, pipe or socket. It
// looks first, since merely opening a device or a pipe has effects, and again
// at the handle, since the file may have been swapped in between.
func openRegular(path string, flag int) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil {
		err = checkKind(path, info.Mode(), flag)
	}
	if err != nil {
		return nil, nil, err
	}
	f, err := os.OpenFile(path, flag|neverBlock, 0)
	if err != nil {
		return nil, nil, err
	}
	if info, err = f.Stat(); err == nil {
		err = checkKind(path, info.Mode(), flag)
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

func checkKind(path string, mode fs.FileMode, flag int) error {
	kind := "device"
	switch {
	case mode.IsRegular() && flag != os.O_RDONLY && mode&0o222 == 0:
		return refusef("%s is read-only, and was left as it is. If it is meant to change, make it writable first.", path)
	case mode.IsRegular():
		return nil
	case mode.IsDir():
		return refusef("EISDIR: %s is a directory, not a file. Glob lists what it holds.", path)
	case mode&fs.ModeNamedPipe != 0:
		kind = "pipe"
	case mode&fs.ModeSocket != 0:
		kind = "socket"
	}
	return refusef("%s is a %s, not a regular file. If you need it, use Bash with a timeout.", path, kind)
}

// A patientReader reads a file until ctx ends or the file falls silent.
type patientReader struct {
	ctx  context.Context
	file *os.File
}

func (r patientReader) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	_ = r.file.SetReadDeadline(time.Now().Add(idleTimeout)) // Files on disk take none, and need none.
	return r.file.Read(p)
}

// readAll reads at most maxFileBytes. The size that the file claims is only a
// hint: it may grow, and files under /proc claim none.
func readAll(r io.Reader, size int64) ([]byte, error) {
	if size <= maxFileBytes {
		data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
		if len(data) <= maxFileBytes {
			return data, err
		}
	}
	return nil, errTooLarge()
}

func errTooLarge() error {
	return fmt.Errorf("it is over the limit of %s; use Bash for files this large", phrase.Size(maxFileBytes))
}
