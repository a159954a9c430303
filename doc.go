// Package rein runs a coding agent inside a Go program. The rein command is a
// client of this package, so a program gets the same loop, tools, permissions
// and transcripts.
//
//	session, err := rein.Open(ctx, rein.Options{Dir: "path/to/project", AllowedTools: []string{"Edit"}})
//	if err != nil {
//		return err
//	}
//	defer session.Close()
//	for e := range session.Send(ctx, "Fix the failing test") {
//		switch e := e.(type) {
//		case rein.CallDecided:
//			fmt.Println(e.Tool, e.Summary, e.Allowed)
//		case rein.TurnEnded:
//			fmt.Println(e.Text)
//			return e.Err
//		}
//	}
//
// # Sessions and turns
//
// [Open] starts a [Session], or resumes one with [Options.Resume]. The zero [Options]
// are those of the command without flags: the process's folder and environment, with
// the user's keys, settings and instructions.
//
// [Session.Send] runs one turn while it is ranged over, and yields each [Event] in order:
//
//	TurnStarted
//	UserMessage
//	ReplyStarted                           once for each reply of the model
//	    BlockStarted, Delta..., BlockEnded   for each block of text, thinking or a call
//	ReplyEnded or ReplyWithdrawn
//	    Question, CallDecided, CallEnded     for each call, from the end of its block on
//	TurnEnded
//
// Others, such as a [Notice], may come in between. The [TurnEnded] has the answer, the
// cost, a [Receipt] of what changed, and any error. Cancel the context to interrupt a
// turn. [Session.Rewind] takes one back, with what it did to the files.
//
// # Permissions
//
// Reading the project needs no approval. Any other call is refused unless a rule in
// [Options.AllowedTools] or the settings, the mode, or [Options.Approve] lets it run.
// A program with a person at hand sets [Options.AskUser], and answers each [Question].
// Nothing lifts a rule in [Options.DisallowedTools]. A project's own hooks, servers and
// allow rules count only once it is trusted: see [Options.Trust].
//
// # A program's own parts
//
//   - [NewTool] makes a tool of a function, with a schema from its argument's type.
//   - [NewHook] runs a function at an event, where it may object or add context.
//   - [CustomModel] puts a function in the model's place, and needs no key.
//   - [Options.InProcessMCP] connects an MCP server that is part of the program.
//
// # Many sessions
//
// A process may hold hundreds of sessions. Each has its own [Options.Dir] and
// [Options.Env], and the package never changes the process's folder or environment,
// handles a signal, or writes to its output. Sessions with one home folder share its
// settings and stored sessions, so give each tenant a HOME of its own.
//
// # Compatibility
//
// What is exported keeps working in every later release. Fields, events and constants
// are added, so write struct literals with their keys, and let a switch ignore what it
// does not know.
package rein
