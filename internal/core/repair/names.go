package repair

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/rein/rein/internal/message"
)

// toolSynonyms are the names that models have learned in other harnesses, as [fold] leaves them.
func toolSynonyms() map[string]string {
	return map[string]string{
		"Bash":       "sh shell terminal exec execute run runcommand runshell runshellcommand runterminalcmd executecommand executebash bashcommand",
		"PowerShell": "pwsh ps",
		"Read":       "cat view open readfile viewfile openfile fileread",
		"Write":      "writefile createfile writetofile filewrite savefile",
		"Edit":       "editfile strreplace replace replaceinfile searchreplace fileedit",
		"Grep":       "rg ripgrep search grepsearch searchfiles searchfilecontent",
		"Glob":       "findfiles filesearch globfiles",
	}
}

func parameterSynonyms() map[string]string {
	return map[string]string{
		"file_path":  "path file filename targetfile absolutepath",
		"command":    "cmd script",
		"old_string": "old oldstr oldtext search",
		"new_string": "new newstr newtext replace replacement",
		"content":    "contents text filetext",
		"pattern":    "regex query",
		"path":       "dir directory folder filepath",
	}
}

// fold leaves out the case and the punctuation, in which spellings of a name differ.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// only returns the one name that fits, or "" if none or several do.
func only(names []string, fits func(string) bool) string {
	if fitting := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !fits(name) }); len(fitting) == 1 {
		return fitting[0]
	}
	return ""
}

// toolFor returns the tool that a name stands for, or "" if that is in doubt.
func toolFor(tools Tools, name string) string {
	if tools.Has(name) {
		return name
	}
	name, _, _ = strings.Cut(name, "<|") // A token of the model's own template.
	name = name[strings.LastIndexAny(name, ".:")+1:]
	folded, all, synonyms := fold(name), tools.Names(), toolSynonyms()
	for _, fits := range []func(string) bool{
		func(tool string) bool { return fold(tool) == folded || fold(tool)+"tool" == folded },
		func(tool string) bool { return strings.HasPrefix(tool, "mcp__") && strings.HasSuffix(tool, "__"+name) },
		func(tool string) bool { return slices.Contains(strings.Fields(synonyms[tool]), folded) },
		// A server's tools, like get_user and set_user, are too much alike for this.
		func(tool string) bool { return synonyms[tool] != "" && isSlip(fold(tool), folded) },
	} {
		if tool := only(all, fits); tool != "" {
			return tool
		}
	}
	return ""
}

// isSlip reports whether a word has one letter more or less than the right one, or two swapped.
func isSlip(right, word string) bool {
	i := 0
	for i < min(len(right), len(word)) && right[i] == word[i] {
		i++
	}
	right, word = right[i:], word[i:]
	return right != "" && right[1:] == word || word != "" && word[1:] == right ||
		len(right) > 1 && word == string([]byte{right[1], right[0]})+right[2:]
}

// renameParameters gives each unknown parameter the name of the missing one that it stands for.
func renameParameters(input json.RawMessage, known []string) (_ json.RawMessage, changed bool) {
	var fields map[string]json.RawMessage
	if known == nil || json.Unmarshal(input, &fields) != nil {
		return input, false
	}
	for _, given := range slices.Sorted(maps.Keys(fields)) {
		if slices.Contains(known, given) {
			continue
		}
		meant := only(known, func(name string) bool {
			return fields[name] == nil && (fold(name) == fold(given) || slices.Contains(strings.Fields(parameterSynonyms()[name]), fold(given)))
		})
		if meant != "" {
			fields[meant], changed = fields[given], true
			delete(fields, given)
		}
	}
	if !changed {
		return input, false
	}
	mended, err := message.Marshal(fields)
	return mended, err == nil
}
