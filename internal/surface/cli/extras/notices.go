package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const program = "github.com/rein/rein/cmd/rein"

// A linked package is what go list says of one.
type linked struct {
	Dir        string
	EmbedFiles []string
	// Module is nil in the standard library.
	Module *struct {
		Path, Version, Dir string
		Main               bool
	}
}

// writeNotices writes the licences and notices of all that is compiled into rein on
// any system: the standard library, modules, and the files of others that rein embeds.
func writeNotices(w io.Writer) error {
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	files := map[string]string{} // By title.
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.Command("go", "list", "-deps", "-json=Dir,EmbedFiles,Module", program)
		list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), os.Stderr
		out, err := list.Output()
		if err != nil {
			return err
		}
		for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); {
			var p linked
			if err := packages.Decode(&p); err != nil {
				return err
			}
			if err := p.addNotices(files, strings.TrimSpace(string(goRoot))); err != nil {
				return err
			}
		}
	}
	fmt.Fprintln(w, "rein contains the work of others, under the terms below. Its own licence is in LICENSE.")
	for _, title := range slices.Sorted(maps.Keys(files)) {
		text, err := os.ReadFile(files[title])
		if err != nil {
			return err
		}
		rule := strings.Repeat("=", 79)
		fmt.Fprintf(w, "\n%s\n%s\n%s\n\n%s\n", rule, title, rule, bytes.Trim(text, "\r\n"))
	}
	return nil
}

var isNotice = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|notice|patents)([-_][a-z0-9]+)?(\.md|\.txt)?$`).MatchString

// addNotices looks in the folders of a package and of what it embeds, and in
// those above them, up to the top of its module.
func (p linked) addNotices(files map[string]string, goRoot string) error {
	owner, top := "Go", goRoot
	if p.Module != nil {
		owner, top = strings.TrimSpace(p.Module.Path+" "+p.Module.Version), p.Module.Dir
	}
	found := false
	for _, file := range append(p.EmbedFiles, ".") {
		for folder := filepath.Join(p.Dir, path.Dir(file)); strings.HasPrefix(folder, top); folder = filepath.Dir(folder) {
			entries, err := os.ReadDir(folder)
			if err != nil {
				return err
			}
			for _, entry := range entries {
				if entry.IsDir() || !isNotice(entry.Name()) {
					continue
				}
				found = true
				if isOwn := p.Module != nil && p.Module.Main && folder == top; !isOwn {
					file := filepath.Join(folder, entry.Name())
					files[owner+": "+filepath.ToSlash(file[len(top)+1:])] = file
				}
			}
		}
	}
	if !found {
		return fmt.Errorf("%s has no licence file in %s", owner, top)
	}
	return nil
}
