package skill

import (
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/frontmatter"
)

// An AgentFile is a Markdown file under agents. Such files are found and guarded
// as commands are, but what they mean is for package role to say.
type AgentFile struct {
	extension.Origin
	// Name is its path below agents, as in sub:name.
	Name   string
	Fields frontmatter.Fields
	// Body reads the rest of the file, as it is then.
	Body func() (string, error)
	// Trusted reports whether it may run anything or widen any rule.
	Trusted func() bool
}

// ReadAgents returns what read makes of each agent's file, in the order of the
// sources. It calls read from several goroutines, and leaves out a nil.
func ReadAgents[T any](sources []Source, read func(AgentFile) (*T, error)) ([]*T, []extension.Problem) {
	var files []file
	var problems []extension.Problem
	for i := range sources {
		found, failed := find(&sources[i], agents)
		files, problems = append(files, found...), append(problems, failed...)
	}
	all, failed := readEach(files, func(f file, buffer []byte) (*T, error) {
		fields, _, err := f.head(buffer)
		if err != nil {
			return nil, err
		}
		body := func() (string, error) {
			_, body, err := f.again()
			return body, err
		}
		return read(AgentFile{extension.Origin{Scope: f.source.Scope, Path: f.path, Plugin: f.source.Plugin}, f.name, fields, body, f.source.trusted})
	})
	return all, append(problems, failed...)
}
