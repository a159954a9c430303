package powershell

import (
	"strconv"
	"strings"
)

// A usage lists a cmdlet's parameters, in entries that white space separates. An
// entry is a name and its aliases, joined by |. After them, = says that it takes
// a value, and =1 that it is also the first that can be given without its name.
type usage string

// common are the parameters of every cmdlet.
const common usage = `erroraction|ea= warningaction|wa= verbose|vb outbuffer|ob= outvariable|ov= errorvariable|ev= warningvariable|wv=
	informationvariable|iv= pipelinevariable|pv=`

// find returns the parameter that a name, or its start, means. It is "" if there is
// none or several. A start of one of the cmdlet's own hides the common ones: -Out is -OutFile.
func (u usage) find(written string) (name string, takesValue bool) {
	matches := 0
	for _, list := range []usage{u, common} {
		hidden := matches > 0
		for entry := range strings.FieldsSeq(string(list)) {
			spellings, _, hasValue := strings.Cut(entry, "=")
			lead, _, _ := strings.Cut(spellings, "|")
			started := false
			for spelling := range strings.SplitSeq(spellings, "|") {
				if spelling == written {
					return lead, hasValue
				}
				started = started || strings.HasPrefix(spelling, written)
			}
			if started && !hidden {
				name, takesValue, matches = lead, hasValue, matches+1
			}
		}
	}
	if matches != 1 {
		return "", false
	}
	return name, takesValue
}

// at returns the parameter at a position, counted from 1, or "".
func (u usage) at(position int) string {
	for entry := range strings.FieldsSeq(string(u)) {
		if strings.HasSuffix(entry, "="+strconv.Itoa(position)) {
			return entry[:strings.IndexAny(entry, "|=")]
		}
	}
	return ""
}

// bound is a cmdlet's arguments, sorted as PowerShell would.
type bound struct {
	// values has an entry for each parameter that is given, and the items of a list apart.
	values map[string][]word
	// spelled is the arguments with the whole name of each parameter.
	spelled []string
	// strays are the values that belong to no parameter for certain.
	strays []word
	// unlisted is true if a parameter is not in the usage, or may be hidden in a variable.
	unlisted bool
	// unknown is true if a value is not written out.
	unknown bool
	// setsVariable is true if output goes to a variable that means something to PowerShell.
	setsVariable bool
}

func (b *bound) has(name string) bool {
	_, given := b.values[name]
	return given
}

func (u usage) bind(args []word) *bound {
	b := &bound{values: map[string][]word{}}
	var positional []word
	for i, ended := 0, false; i < len(args); i++ {
		w := args[i]
		if w.text == "--" && !w.quoted && !ended {
			ended = true
			continue
		}
		if w.kind != parameterWord || ended {
			b.unlisted = b.unlisted || w.isSplat()
			positional = append(positional, b.note(w))
			continue
		}
		written, colon := strings.CutSuffix(strings.ToLower(strings.TrimLeftFunc(w.text, isDash)), ":")
		name, takesValue := u.find(written)
		if name == "" {
			b.unlisted, name = true, written
		}
		b.spelled, b.values[name] = append(b.spelled, "-"+name), append(b.values[name], []word{}...)
		if (takesValue || colon) && i+1 < len(args) {
			i++
			b.unlisted = b.unlisted || args[i].kind == parameterWord
			b.give(name, args[i], takesValue)
		}
	}
	b.place(u, positional)
	return b
}

// note records a value's spelling, and whether it is known.
func (b *bound) note(w word) word {
	b.spelled = append(b.spelled, w.text)
	for _, item := range w.each() {
		b.unknown = b.unknown || item.kind == unknownWord && !item.isConstant()
	}
	return w
}

func (b *bound) give(name string, value word, takesValue bool) {
	b.values[name] = append(b.values[name], b.note(value).each()...)
	if !takesValue && value.variable == "" {
		b.strays = append(b.strays, value.each()...)
	}
	if variable := strings.ToLower(value.text); strings.HasSuffix(name, "variable") {
		b.setsVariable = b.setsVariable || value.kind != literalWord || variable == "pwd" || strings.HasPrefix(variable, "ps") ||
			strings.ContainsFunc(variable, func(r rune) bool { return !isName(r) })
	}
}

// place gives the values without a name to the parameters that are still free.
func (b *bound) place(u usage, positional []word) {
	position := 1
	for _, w := range positional {
		for b.has(u.at(position)) || u.at(position) == "path" && b.has("literalpath") {
			position++
		}
		name := u.at(position)
		if name != "" {
			b.values[name] = w.each()
		}
		// A parameter that is not listed may have taken a value, and so moved the others.
		if name == "" || b.unlisted {
			b.strays = append(b.strays, w.each()...)
		}
	}
}
