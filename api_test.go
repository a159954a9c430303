package rein_test

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	modulePath = "github.com/rein/rein"
	apiFile    = "testdata/api.txt"
)

// An api is the root package as a program in another module sees it.
type api struct {
	t        *testing.T
	importer types.Importer
	root     *types.Package
	// names holds the name in the root package of each type that has one.
	names map[*types.TypeName]string
	// comments holds the documentation of each type.
	comments map[string]string
}

// TestTheAPI holds the exported API to its listing. With UPDATE=1 it adds to the
// listing; a line of it is a promise, which only an edit by hand can take back.
func TestTheAPI(t *testing.T) {
	t.Parallel()
	a := loadAPI(t)
	now := a.lines()
	listing, err := os.ReadFile(apiFile)
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(listing), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range listed {
		if !slices.Contains(now, line) {
			t.Errorf("a released part of the API has changed or gone: %s", line)
		}
	}
	if os.Getenv("UPDATE") != "" && !t.Failed() {
		if err := os.WriteFile(apiFile, []byte(strings.Join(now, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range now {
		if !slices.Contains(listed, line) {
			t.Errorf("new, and for ever once released (run this test with UPDATE=1 if it is meant): %s", line)
		}
	}
}

func loadAPI(t *testing.T) *api {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		exports[path] = file
	}
	files := token.NewFileSet()
	a := &api{t: t, names: map[*types.TypeName]string{}, comments: map[string]string{},
		importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	a.root = a.load(modulePath)
	for _, object := range exported(a.root) {
		if named, ok := types.Unalias(object.Type()).(*types.Named); ok && is[*types.TypeName](object) {
			a.names[named.Obj()] = object.Name()
		}
	}

	var sources []*ast.File
	paths, _ := filepath.Glob("*.go") // The pattern is valid.
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		source, err := parser.ParseFile(files, path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, source)
	}
	documented, err := doc.NewFromFiles(files, sources, modulePath)
	if err != nil {
		t.Fatal(err)
	}
	for _, one := range documented.Types {
		a.comments[one.Name] = one.Doc
	}
	return a
}

func (a *api) load(path string) *types.Package {
	loaded, err := a.importer.Import(path)
	if err != nil {
		a.t.Fatal(err)
	}
	return loaded
}

func exported(p *types.Package) (objects []types.Object) {
	for _, name := range p.Scope().Names() {
		if token.IsExported(name) {
			objects = append(objects, p.Scope().Lookup(name))
		}
	}
	return objects
}

func is[T any](value any) bool { _, ok := value.(T); return ok }

// lines returns one for each name, field and method.
func (a *api) lines() (lines []string) {
	for _, object := range exported(a.root) {
		name := object.Name()
		switch object := object.(type) {
		case *types.Const:
			lines = append(lines, fmt.Sprintf("const %s %s = %s", name, a.spell(object.Type()), object.Val().ExactString()))
		case *types.Var:
			lines = append(lines, fmt.Sprintf("var %s %s", name, a.spell(object.Type())))
		case *types.Func:
			lines = append(lines, "func "+name+strings.TrimPrefix(a.spell(object.Type()), "func"))
		case *types.TypeName:
			lines = append(lines, a.typeLines(object)...)
		}
	}
	slices.Sort(lines)
	return lines
}

func (a *api) typeLines(object *types.TypeName) []string {
	name, members := object.Name(), a.members(object)
	shape := "struct"
	switch underlying := object.Type().Underlying().(type) {
	case *types.Interface:
		shape = fmt.Sprintf("interface of %d methods", underlying.NumMethods()) // Another would break those who implement it.
	case *types.Struct:
		if types.Comparable(underlying) { // A new slice or map would break a program's ==.
			members["=="] = " is defined"
		}
		if types.AssignableTo(object.Type(), a.root.Scope().Lookup("Event").Type()) {
			members["(Event)"] = " is implemented"
		}
	default:
		shape = a.spell(underlying)
		a.checkConstants(object)
	}
	lines := []string{"type " + name + " " + shape}
	for _, member := range slices.Sorted(maps.Keys(members)) {
		lines = append(lines, "type "+name+", "+member+members[member])
		if object.IsAlias() && token.IsExported(member) && !regexp.MustCompile(`\b`+member+`\b`).MatchString(a.comments[name]) {
			a.t.Errorf("the documentation shows no member of an alias, so the comment on %s must name %s", name, member)
		}
	}
	return lines
}

// members returns the type of each exported field and method, by its name.
func (a *api) members(object *types.TypeName) map[string]string {
	members := map[string]string{}
	if fields, ok := object.Type().Underlying().(*types.Struct); ok {
		for i := range fields.NumFields() {
			if field := fields.Field(i); field.Exported() {
				members[field.Name()] = strings.TrimRight(" "+a.spell(field.Type())+" "+fields.Tag(i), " ")
			}
		}
	}
	// The methods of the value come last, since a move to the pointer would break programs.
	for _, receiver := range []types.Type{types.NewPointer(object.Type()), object.Type()} {
		for method := range types.NewMethodSet(receiver).Methods() {
			name := method.Obj().Name()
			switch {
			case !token.IsExported(name):
			case object.Name() == "HistoryEdit" && name == "Apply": // It takes rein's own history.
				members[name] = "(...)"
			case is[*types.Pointer](receiver):
				members[name] = strings.TrimPrefix(a.spell(method.Obj().Type()), "func") + " on a pointer"
			default:
				members[name] = strings.TrimPrefix(a.spell(method.Obj().Type()), "func")
			}
		}
	}
	return members
}

// checkConstants requires that each value of an internal type has a name here too.
func (a *api) checkConstants(object *types.TypeName) {
	named, ok := types.Unalias(object.Type()).(*types.Named)
	if !ok {
		return
	}
	for _, theirs := range exported(a.load(named.Obj().Pkg().Path())) {
		inner, ok := theirs.(*types.Const)
		if ok && types.Identical(inner.Type(), named) && !slices.ContainsFunc(exported(a.root), func(ours types.Object) bool {
			outer, ok := ours.(*types.Const)
			return ok && types.Identical(outer.Type(), named) && outer.Val().ExactString() == inner.Val().ExactString()
		}) {
			a.t.Errorf("a program cannot name %s", inner)
		}
	}
}

// spell writes a type as a program would, without the names of parameters. It
// fails the test if a program cannot.
func (a *api) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		name, known := a.names[t.Obj()]
		if !known {
			name, _, _ = strings.Cut(t.String(), "[")
		}
		if strings.HasPrefix(name, modulePath) {
			a.t.Errorf("the API mentions %s, which a program cannot name: give it an alias", name)
		}
		return name + a.spellAll("[%s]", slices.Collect(t.TypeArgs().Types()))
	case *types.Pointer:
		return "*" + a.spell(t.Elem())
	case *types.Slice:
		return "[]" + a.spell(t.Elem())
	case *types.Map:
		return "map[" + a.spell(t.Key()) + "]" + a.spell(t.Elem())
	case *types.Chan:
		return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + a.spell(t.Elem())
	case *types.Signature:
		return a.spellSignature(t)
	default:
		if strings.Contains(t.String(), modulePath) {
			a.t.Errorf("give %s a name", t)
		}
		return strings.ReplaceAll(t.String(), "interface{}", "any")
	}
}

func (a *api) spellSignature(s *types.Signature) string {
	var constraints, parameters, results []types.Type
	for parameter := range s.TypeParams().TypeParams() {
		constraints = append(constraints, parameter.Constraint())
	}
	for parameter := range s.Params().Variables() {
		parameters = append(parameters, parameter.Type())
	}
	for result := range s.Results().Variables() {
		results = append(results, result.Type())
	}
	list := a.spellAll("%s", parameters)
	if s.Variadic() {
		list += "..."
	}
	return "func" + a.spellAll("[%s]", constraints) + "(" + list + ")" + a.spellAll(" (%s)", results)
}

func (a *api) spellAll(format string, list []types.Type) string {
	if len(list) == 0 {
		return ""
	}
	var texts []string
	for _, t := range list {
		texts = append(texts, a.spell(t))
	}
	return fmt.Sprintf(format, strings.Join(texts, ", "))
}
