// Package claudefile reads Claude Code's .claude.json. It holds years of state
// about every project, of which each start needs a few keys.
package claudefile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/textfile"
)

const (
	maxBytes = 256 << 20
	// checkedBytes is the size up to which a check of the whole costs the start next to nothing.
	checkedBytes = 256 << 10
)

// Read returns the file's JSON, for gjson to search: that of a large file may not have been checked.
// The projects other than some folders may be empty. If there is no file, the error is [os.ErrNotExist].
func Read(path string, folders ...string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > checkedBytes && info.Size() <= maxBytes {
		if data, ok := abridge(path, folders); ok {
			return data, nil
		}
	}
	data, err := textfile.Bytes(path, maxBytes)
	if err != nil {
		return nil, err
	}
	if data, err = textfile.Decode(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(data) > checkedBytes || gjson.ValidBytes(data) {
		return data, nil
	}
	doc, err := jsonc.Parse(path, data)
	if err != nil { // The parser's own words could quote a secret.
		return nil, fmt.Errorf("%s: it is not JSON: check its commas, and that its quotes are straight", path)
	}
	return doc.JSON, nil
}

// abridge passes over the insides of other projects without parsing or holding them. It goes by
// the layout that Claude Code writes, with two spaces to a level, and fails where that leaves no JSON.
func abridge(path string, folders []string) (data []byte, ok bool) {
	const opening, secondLevel, thirdLevel = "{\n  \"", "    ", "      "
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	start := make([]byte, len(opening))
	if _, err := file.ReadAt(start, 0); err != nil || string(start) != opening {
		return nil, false
	}
	lines := bufio.NewScanner(io.LimitReader(file, maxBytes))
	lines.Buffer(make([]byte, 64<<10), maxBytes)
	var inProjects, inOther bool
	for lines.Scan() {
		line := lines.Bytes()
		if inOther = inOther && bytes.HasPrefix(line, []byte(thirdLevel)); inOther {
			continue
		}
		if !bytes.HasPrefix(line, []byte(secondLevel)) {
			inProjects = string(line) == `  "projects": {`
		} else if inProjects && bytes.HasPrefix(line, []byte(secondLevel+`"`)) && bytes.HasSuffix(line, []byte("{")) {
			key := gjson.ParseBytes(line).Str
			inOther = !slices.ContainsFunc(folders, func(folder string) bool { return filepath.ToSlash(folder) == key })
		}
		data = append(append(data, line...), '\n')
	}
	return data, lines.Err() == nil && gjson.ValidBytes(data)
}
