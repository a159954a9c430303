package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/rein/rein/internal/textfile"
)

const (
	// maxInputBytes is far more than any model's window holds.
	maxInputBytes = 10 << 20
	// silentPipeWait is how long a prompt waits for piped input to begin. Many
	// launchers leave stdin open and never write to it.
	silentPipeWait = 3 * time.Second
	// fileWait is for a flag that names a pipe, which may never get a writer.
	fileWait = 30 * time.Second
)

var errNoPrompt = errors.New(`there is no prompt: give one, as in rein -p "fix the failing test", or pipe it in. ` +
	"Flags such as --allowedTools take every word after them, so put the prompt first")

// readPrompt joins the argument and whatever is piped in.
func readPrompt(ctx context.Context, argument string, stdin *os.File) (string, error) {
	prompt := argument
	if stream(stdin).Width == 0 {
		piped, err := readPiped(ctx, stdin, argument != "")
		if err != nil {
			return "", fmt.Errorf("standard input: %w", err)
		}
		if argument != "" && piped != "" {
			prompt += "\n"
		}
		prompt += piped
	}
	if strings.TrimSpace(prompt) == "" {
		return "", errNoPrompt
	}
	return prompt, nil
}

func readPiped(ctx context.Context, stdin io.Reader, optional bool) (string, error) {
	var text string
	began, done := make(chan struct{}), make(chan error, 1)
	go func() {
		reader := bufio.NewReader(stdin)
		_, err := reader.Peek(1)
		close(began)
		if err != nil { // It is empty, or closed.
			done <- nil
			return
		}
		text, err = readText("standard input", reader)
		done <- err
	}()
	if optional {
		select {
		case <-began:
		case <-ctx.Done():
		case <-time.After(silentPipeWait):
			warn(fmt.Sprintf("Nothing came on standard input in %s, so rein goes on without it. "+
				"For a slow command, save its output first; to skip this wait, add < /dev/null.", silentPipeWait))
			return "", nil
		}
	}
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// readTextFile reads the file that a flag names, with LF line ends. It may be a pipe, as <(command) makes one.
func readTextFile(path string) (string, error) {
	type result struct {
		text string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		file, err := os.Open(path)
		if err != nil {
			done <- result{err: err}
			return
		}
		defer file.Close()
		text, err := readText(path, file)
		done <- result{textfile.Unix(text), err}
	}()
	select {
	case r := <-done:
		return r.text, r.err
	case <-time.After(fileWait):
		return "", fmt.Errorf("%s has not come to its end in %s: name a regular file", path, fileWait)
	}
}

// readText takes a text that is not UTF-8 as far as it can, with a warning, since a log may hold anything.
func readText(name string, r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxInputBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxInputBytes {
		return "", fmt.Errorf("it holds more than %d MiB: keep the bulk in a file that the prompt only names", maxInputBytes>>20)
	}
	if data, err = textfile.Decode(data); err != nil {
		warn(fmt.Sprintf("Some characters of %s are lost: %v.", name, err))
	}
	return textfile.Salvage(string(data)), nil
}
