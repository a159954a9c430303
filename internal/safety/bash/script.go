// Package bash works out what a shell command would run and which files it
// would touch, without running it. It knows nothing of rules or modes.
package bash

// A Place is where a command would run.
type Place struct {
	// Dir and Home are absolute.
	Dir, Home string
}

// A Script is the analysis of one command line.
type Script struct {
	// Parts lists every simple command that may run, in substitutions,
	// functions, wrappers and nested shells too. A wrapper and the command
	// that it wraps are two parts.
	Parts []Part
	// Opaque says why a program may run that Parts does not name, as a phrase
	// such as "the program is the value of $c". It is empty if Parts is whole.
	// If it is set, the last part stands for that program: it is Other and
	// ExactOnly, and its Text is the whole command.
	Opaque string
	// Inherited names a variable that the command takes from the environment,
	// where it may hold a secret. It is empty if there is none.
	Inherited string
	// Stateful is true if the command may move the shell to another folder or
	// leave a process running behind it.
	Stateful bool
}

// Class says how much a part can do.
type Class int

const (
	// Other may do anything.
	Other Class = iota
	// FileEdit changes only the files that the part lists: mkdir, touch, rm,
	// rmdir, mv, cp, sed -i, or a read-only program with its output redirected.
	FileEdit
	// ReadOnly changes nothing, and reads only the files that the part lists.
	// A plain wrapper such as timeout is ReadOnly: what it runs is another part.
	ReadOnly
)

// A Part is one simple command.
type Part struct {
	// Words are the program, as written, and its arguments, with quotes
	// removed. A word whose value cannot be known keeps its source text. A
	// part that only assigns or redirects has none. A leading ~ stays.
	Words []string
	// Assignments are those before the program that are not known to be harmless.
	// Allow rules match them and Words.
	Assignments []string
	// Text is both, joined by single spaces.
	Text string
	// Forms are the spellings that deny and ask rules match: Text, and the
	// command without assignments, with the program's base name, without git's
	// global options, and so on.
	Forms []string
	// Stem is the leading part of the barest form that is certain. It is set
	// only if a word after the program has a value that cannot be known, as in
	// "git" for `git $verb`: any rule that may match a longer text applies.
	Stem string
	// ExactOnly is true if only a rule that spells out the whole of Text may
	// allow the part, because its arguments decide what runs (find -exec, watch).
	ExactOnly bool
	Class     Class
	Files     []File
	// UsesGit is true if the program is git, which also runs whatever commands
	// the repository at Dir has configured.
	UsesGit bool
	// Dir is the folder in which the part runs, or "" if it cannot be known.
	Dir string
	// Danger names a pattern that deserves a question whatever the rules allow,
	// as a phrase such as "it runs a download as a script".
	Danger string
	// PowerShell is true if that shell runs the part, or the program that runs it.
	PowerShell bool
	// Launch is set if the program is PowerShell or cmd. It holds the program's
	// name in one spelling, and the arguments.
	Launch []Word
}

// Access says what a part does to a file.
type Access int

// The ways to touch a file. List sees names and sizes, but no content.
const (
	List Access = iota
	Read
	Write
	Remove
)

// A File is a path that a part names, as an argument or in a redirection.
type File struct {
	// Path is absolute. It keeps its ".." elements, which mean something else
	// after a link. If Unknown is set, it is the source text.
	Path   string
	Access Access
	// Redirect is true if the shell opens the file, not the program. A rule
	// that allows the program does not allow such a write.
	Redirect bool
	// Recursive is true if all that lies below Path is touched too.
	Recursive bool
	// Filtered is true if the part picks among what lies below Path, as find
	// does with -name, and so need not touch all of it.
	Filtered bool
	// Unnamed is true if those may be any, new ones too, as for patch.
	Unnamed bool
	// Names, if set, is a pattern that the name of each file so picked matches.
	Names string
	// BelowNames is true if all that lies in a folder so picked is touched too.
	BelowNames bool
	// Sought is true if, should nothing be at Path, its name is looked for all through its folder.
	Sought bool
	// Tracked is true if, of what lies below Path, only the files that git tracks
	// are touched. WholeRepo widens that to the repository in which Path lies.
	Tracked, WholeRepo bool
	// FollowsLinks is true if the part also follows the links below Path.
	FollowsLinks bool
	// OpensLinks is true if it follows only those that lead to files.
	OpensLinks bool
	// Glob is true if Path is a pattern, with literal characters escaped by a
	// backslash, that the shell will expand.
	Glob bool
	// Unknown is true if the path depends on a value that cannot be known.
	Unknown bool
}

// ReadOnly reports whether the script can run beside others: it changes
// neither a file nor the shell.
func (s *Script) ReadOnly() bool {
	for _, p := range s.Parts {
		if p.Class != ReadOnly {
			return false
		}
	}
	return s.Opaque == "" && !s.Stateful
}
