// Typecheck checks the types of the module in the current folder, tests included,
// for each operating system that it is given. To build for them would take minutes,
// nearly all of it on generating code for dependencies.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

func main() {
	failed := false
	for _, system := range os.Args[1:] {
		check(system, func(err error) {
			fmt.Fprintf(os.Stderr, "%s: %v\n", system, err)
			failed = true
		})
	}
	if failed {
		os.Exit(1)
	}
}

// A listed package is what go list says of one.
type listed struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	// DepOnly is true outside the module.
	DepOnly bool
}

func check(system string, report func(error)) {
	list := exec.Command("go", "list", "-deps", "-test", "-json=ImportPath,Dir,GoFiles,ImportMap,DepOnly", "./...")
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+system), os.Stderr
	out, err := list.Output()
	if err != nil {
		report(err)
		return
	}
	positions, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); { // Each follows those that it imports.
		var p listed
		if err := packages.Decode(&p); err != nil {
			report(err)
			return
		}
		if checked[p.ImportPath] != nil || filepath.Ext(p.ImportPath) == ".test" { // The go command generates that.
			continue
		}
		config := types.Config{IgnoreFuncBodies: p.DepOnly, Sizes: types.SizesFor("gc", runtime.GOARCH), Error: report,
			Importer: importer(func(path string) *types.Package { return checked[cmp.Or(p.ImportMap[path], path)] })}
		checked[p.ImportPath], _ = config.Check(p.ImportPath, positions, p.parse(positions, report), nil) // Each error is reported.
	}
}

func (p listed) parse(positions *token.FileSet, report func(error)) (files []*ast.File) {
	for _, name := range p.GoFiles {
		if file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution); err != nil {
			report(err)
		} else {
			files = append(files, file)
		}
	}
	return files
}

type importer func(path string) *types.Package

func (find importer) Import(path string) (*types.Package, error) { return find(path), nil }
