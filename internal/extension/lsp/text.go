package lsp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

const (
	maxFileBytes = 4 << 20
	// maxLineRunes bounds a line of code or a message, as shown to the model.
	maxLineRunes = 400
)

// readText returns a file as a server gets it.
func readText(path string) (string, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // Opening a pipe must not wait.
	if errors.Is(err, fs.ErrNotExist) {
		return "", fs.ErrNotExist
	} else if err != nil {
		return "", err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxFileBytes:
		return "", fmt.Errorf("it is over %d MB", maxFileBytes>>20)
	case bytes.IndexByte(data, 0) >= 0:
		return "", errors.New("it is not UTF-8 text")
	}
	return strings.TrimPrefix(string(data), "\uFEFF"), nil
}

// lines are those of a file, without their line feeds.
type lines []string

func linesOf(text string) lines { return strings.Split(text, "\n") }

// at returns a line by its number from 0, or "" if there is none.
func (l lines) at(n int) string {
	if n < 0 || n >= len(l) {
		return ""
	}
	return strings.TrimSuffix(l[n], "\r")
}

// oneLine keeps a server's text from being long, or from passing for several results.
func oneLine(text string) string { return cut(strings.Join(strings.Fields(text), " "), maxLineRunes) }

func cut(text string, runes int) string {
	if short := fmt.Sprintf("%.*s", runes, text); short != text {
		return short + "…"
	}
	return text
}
