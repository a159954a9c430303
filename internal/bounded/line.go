// Package bounded takes in a stream that may never end, within a limit on memory.
package bounded

import (
	"bufio"
	"bytes"
	"errors"
)

// ErrTooLong means that a line is over its limit.
var ErrTooLong = errors.New("the line is too long")

// Line appends the next line to buffer, without its line feed. At the end of the
// stream it returns what is left, with the stream's error. With [ErrTooLong] it
// returns the first limit bytes, and has not read the line's end: see [SkipLine].
//
// Unlike a [bufio.Scanner], it does not search a long line anew after each read.
func Line(buffer []byte, r *bufio.Reader, limit int) ([]byte, error) {
	for room := limit; ; {
		piece, err := r.ReadSlice('\n')
		piece, ended := bytes.CutSuffix(piece, []byte("\n"))
		if len(piece) > room {
			buffer = append(buffer, piece[:room]...)
			if ended {
				_ = r.UnreadByte() // One has just been read.
			}
			return buffer, ErrTooLong
		}
		buffer, room = append(buffer, piece...), room-len(piece)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return buffer, err
		}
	}
}

// SkipLine drops all up to the next line.
func SkipLine(r *bufio.Reader) error {
	for {
		if _, err := r.ReadSlice('\n'); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
