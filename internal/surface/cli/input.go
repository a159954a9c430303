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

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxInputBytes is far more than any model's window holds.
	maxInputBytes = 10 << 20
	// silentPipeWait is how long a prompt waits for piped input to begin. Many
	// launchers leave stdin open and never write to it.
	silentPipeWait = 3 * time.Second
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
		text, err = readText(reader)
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

func readTextFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(file)
}

// readText reads UTF-8, or UTF-16 with a byte order mark, as PowerShell writes it.
func readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxInputBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxInputBytes {
		return "", fmt.Errorf("it holds more than %d MiB: save it to a file, and name that in the prompt", maxInputBytes>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return string(data), err
}
