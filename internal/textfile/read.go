package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

var errNotRegular = errors.New("it is not a regular file: put one in its place")

// Read returns the text of a regular file of at most limit bytes, with LF line ends.
// Its errors name the file, and are [fs.ErrNotExist] if there is none.
func Read(path string, limit int64) (string, error) {
	data, err := Bytes(path, limit)
	if err != nil {
		return "", err
	}
	if data, err = Decode(data); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return Unix(string(data)), nil
}

// Bytes is [os.ReadFile] for a regular file of at most limit bytes. It refuses
// anything else without reading it or waiting for it.
func Bytes(path string, limit int64) ([]byte, error) {
	size, err := sizeOf(path)
	if err != nil {
		return nil, err
	}
	if size <= limit {
		if data, err := read(path, size, limit+1); err != nil || int64(len(data)) <= limit { // It may have grown.
			return data, err
		}
	}
	return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("it is larger than %s: make it smaller", sizeText(limit))}
}

// Head is [Bytes] for a file of any size, of which it returns the start.
func Head(path string, limit int64) ([]byte, error) {
	size, err := sizeOf(path)
	if err != nil {
		return nil, err
	}
	return read(path, min(size, limit), limit)
}

// sizeOf comes before any open, since to open a device may have effects.
func sizeOf(path string) (int64, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, syscall.ENOTDIR):
		return 0, &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
	case err != nil:
		return 0, err
	case !info.Mode().IsRegular():
		return 0, &fs.PathError{Op: "read", Path: path, Err: errNotRegular}
	default:
		return info.Size(), nil
	}
}

func read(path string, expected, limit int64) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // It may just have become a FIFO.
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, limit))
	return data.Bytes(), err
}

func sizeText(n int64) string {
	if n >= 1<<20 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d KiB", n>>10)
}
