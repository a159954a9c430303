package streamjson

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/rein/rein/internal/bounded"
	"github.com/rein/rein/internal/textfile"
)

const (
	// maxLineBytes has room for the largest document that a provider takes, in base64.
	maxLineBytes = 64 << 20
	// lastWords is how long the output may still take once the conversation has been cut short.
	lastWords = time.Second
	// maxSkipsTold is how many lines of unknown types get a notice.
	maxSkipsTold = 10
)

// Serve runs a conversation over two streams, with one message to a line. A malformed
// line ends it, and so does a write that takes longer than patience.
// It may leave a read or a write of the streams pending.
func Serve(ctx context.Context, config Config, in io.Reader, out io.Writer, patience time.Duration) error {
	c := New(config)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		if err := c.receiveLines(in); err != nil {
			cancel(err)
			return
		}
		c.EndInput()
	}()
	abandoned := make(chan struct{})
	context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, func() { close(abandoned) }) })
	return c.Run(ctx, func(line []byte) error {
		written := make(chan error, 1)
		go func() {
			_, err := out.Write(line)
			written <- err
		}()
		select {
		case err := <-written:
			return err
		case <-abandoned:
			return context.Cause(ctx)
		case <-time.After(patience):
			return fmt.Errorf("the host has not read it for %v (REIN_HOST_WAIT_MS sets that)", patience)
		}
	})
}

// receiveLines skips the lines of unknown types, which a newer host may send.
func (c *Conversation) receiveLines(in io.Reader) error {
	var skipped int
	return readLines(in, maxLineBytes, func(number int, line []byte) error {
		act, err := c.parse(line)
		if act != nil && err == nil {
			return c.mail.deliver(act, len(line))
		} else if !errors.Is(err, errUnknownType) {
			return err
		}
		text := fmt.Sprintf("Line %d of the input is skipped: %v.", number, err)
		if skipped++; skipped == maxSkipsTold {
			text += " Further such lines get no notice."
		}
		if skipped <= maxSkipsTold {
			c.mail.post(func() { c.warn(text) })
		}
		return nil
	})
}

// readLines passes on each line that is not blank, to keep. The last needs no line end.
func readLines(in io.Reader, limit int, use func(number int, line []byte) error) error {
	reader := bufio.NewReaderSize(textfile.NewReader(in), 64<<10)
	for number, isLast := 1, false; !isLast; number++ {
		line, err := readLine(reader, limit)
		if isLast = errors.Is(err, io.EOF); isLast {
			err = nil
		}
		if line = bytes.TrimSpace(line); err == nil && len(line) > 0 {
			err = use(number, line)
		}
		if err != nil {
			return fmt.Errorf("line %d of the input: %w", number, err)
		}
	}
	return nil
}

func readLine(reader *bufio.Reader, limit int) ([]byte, error) {
	line, err := bounded.Line(nil, reader, limit)
	if errors.Is(err, bounded.ErrTooLong) {
		return nil, fmt.Errorf("it is longer than the limit of %d MiB: save large content to a file, and name that in the prompt", limit>>20)
	}
	return line, err
}
