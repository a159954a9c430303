package bedrock

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/provider"
)

func profileName(env environ.Env) string {
	return cmp.Or(env.Get("AWS_PROFILE"), env.Get("AWS_DEFAULT_PROFILE"), "default")
}

// readProfile returns the chosen profile's values from AWS's two files. One that cannot be read counts as empty.
func readProfile(env environ.Env) map[string]string {
	read := func(variable, name string) string {
		path := env.Get(variable)
		if path == "" && env.Home() != "" {
			path = filepath.Join(env.Home(), ".aws", name)
		}
		text, _ := provider.ReadCredentialFile(path)
		return string(text)
	}
	name := profileName(env)
	values := section(read("AWS_CONFIG_FILE", "config"), "profile "+name, name)
	maps.Copy(values, section(read("AWS_SHARED_CREDENTIALS_FILE", "credentials"), name))
	return values
}

// section returns the values under the headings of an INI file that have one of the names.
func section(text string, names ...string) map[string]string {
	values := map[string]string{}
	var inside bool
	// A value may be a table, whose lines are indented further than its name.
	tableIndent := -1
	for line := range strings.Lines(text) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		line = strings.TrimSpace(line)
		switch key, value, isPair := strings.Cut(line, "="); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			heading, _, _ := strings.Cut(line[1:], "]")
			inside, tableIndent = slices.Contains(names, strings.Join(strings.Fields(strings.ReplaceAll(heading, `"`, "")), " ")), -1
		case !inside || !isPair || tableIndent >= 0 && indent > tableIndent:
		case strings.TrimSpace(value) == "":
			tableIndent = indent
		default:
			values[strings.ToLower(strings.TrimSpace(key))], tableIndent = strings.TrimSpace(value), -1
		}
	}
	return values
}
