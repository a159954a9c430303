// Package docs holds the manual. Its only code is the test that ties the page of limits to the source.
package docs

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A row of limits.md ends with a comment that names its constants, as package.name.
func TestTheLimitsAreThoseOfTheCode(t *testing.T) {
	page, err := os.ReadFile("limits.md")
	if err != nil {
		t.Fatal(err)
	}
	code := readConstants(t)
	rows := regexp.MustCompile(`(?m)^\|[^|]*\|([^|]*)\|.*<!-- (.*) -->`).FindAllStringSubmatch(string(page), -1)
	if len(rows) == 0 {
		t.Fatal("no row names a constant")
	}
	for _, row := range rows {
		figures := strings.NewReplacer(", ", " ", ",", "", ";", "").Replace(row[1])
		for name := range strings.FieldsSeq(row[2]) {
			if written := code.spellings(name); !slices.ContainsFunc(written, func(figure string) bool { return strings.Contains(figures, " "+figure+" ") }) {
				t.Errorf("the page has %q, but the code has %q for %s", row[1], written, name)
			}
		}
	}
}

// constants are the expressions of each package.name. Functions may share a name, and so may packages.
type constants map[string][]ast.Expr

func readConstants(t *testing.T) constants {
	all := constants{}
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "testdata") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == len(spec.Names) {
				for i, name := range spec.Names {
					key := file.Name.Name + "." + name.Name
					all[key] = append(all[key], spec.Values[i])
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// spellings returns the ways in which the page may write a constant.
func (c constants) spellings(name string) (written []string) {
	pkg, _, _ := strings.Cut(name, ".")
	units := map[string]time.Duration{"": 1, " KiB": 1 << 10, " MiB": 1 << 20, " GiB": 1 << 30,
		" ms": time.Millisecond, " s": time.Second, " min": time.Minute, " h": time.Hour, " days": 24 * time.Hour}
	for _, expr := range c[name] {
		n, ok := constant.Int64Val(constant.ToInt(c.value(pkg, expr)))
		for unit, size := range units {
			if ok && n%int64(size) == 0 {
				written = append(written, fmt.Sprint(n/int64(size), unit))
			}
		}
	}
	return written
}

func (c constants) value(pkg string, expr ast.Expr) constant.Value {
	switch e := expr.(type) {
	case *ast.BasicLit:
		return constant.MakeFromLiteral(e.Value, e.Kind, 0)
	case *ast.Ident:
		if found := c[pkg+"."+e.Name]; found != nil {
			return c.value(pkg, found[0])
		}
	case *ast.SelectorExpr:
		times := map[string]time.Duration{"Millisecond": time.Millisecond, "Second": time.Second, "Minute": time.Minute, "Hour": time.Hour}
		return constant.MakeInt64(int64(times[e.Sel.Name]))
	case *ast.BinaryExpr:
		x, y := c.value(pkg, e.X), c.value(pkg, e.Y)
		if by, _ := constant.Uint64Val(y); e.Op == token.SHL {
			return constant.Shift(x, e.Op, uint(by))
		}
		return constant.BinaryOp(x, e.Op, y)
	}
	return constant.MakeUnknown()
}
