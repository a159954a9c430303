package streamjson

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"
)

// How much of a file is sent unless the host says, and at most. A Python host takes lines of up to 1 MiB.
const (
	usualFileBytes = 128 << 10
	maxFileBytes   = 10 << 20
)

// readFile gives the host a file of the working folders, unless a rule keeps it from the model.
func (c *Conversation) readFile(args arguments) (any, error) {
	if args.Path == "" || args.MaxBytes < 0 || args.Offset < 0 || args.Encoding != "" && args.Encoding != "utf-8" && args.Encoding != "base64" {
		return nil, errors.New(`read_file needs a "path", no negative "max_bytes" or "offset", and utf-8 or base64 as its "encoding"`)
	}
	session, limit := c.session, min(cmp.Or(args.MaxBytes, usualFileBytes), maxFileBytes)
	path := filepath.Clean(absolute(session.Status().Dir, args.Path))
	return slow(func() (any, func(), error) {
		if err := session.CheckRead(c.life, path); err != nil {
			return nil, nil, fmt.Errorf("%.200q is not read: %w", path, err)
		}
		data, size, err := readPart(path, args.Offset, limit)
		answer := object{"absPath": path, "truncated": size-args.Offset > limit}
		if args.Encoding == "base64" {
			answer["contents"], answer["encoding"] = base64.StdEncoding.EncodeToString(data), "base64"
		} else {
			answer["contents"], answer["lossy"] = strings.ToValidUTF8(string(data), "\uFFFD"), !utf8.Valid(data)
		}
		return answer, nil, err
	}), nil
}

func (c *Conversation) seedRead(args arguments) (any, error) {
	if args.Path == "" || args.Modified == nil {
		return nil, errors.New(`seed_read_state needs a "path", and its "mtime" in milliseconds`)
	}
	parts, path := c.parts, filepath.Clean(absolute(c.session.Status().Dir, args.Path))
	return slow(func() (any, func(), error) {
		return nil, nil, parts.SeedRead(c.life, path, time.UnixMilli(int64(*args.Modified)))
	}), nil
}

// readPart also returns the size of the whole. It opens no pipe, which might never end.
func readPart(path string, offset, limit int64) (data []byte, size int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	} else if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%.200q is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	data, err = io.ReadAll(io.NewSectionReader(file, offset, limit))
	return data, info.Size(), err
}
