package streamjson

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/surface/sequel"
)

// rewindFiles waits for the running turn.
func (c *Conversation) rewindFiles(args arguments) (any, error) {
	root := c.session.Status().Root
	return c.rewinding(rein.RewindRequest{Prompt: args.PromptID, KeepConversation: true, Preview: args.DryRun}, func(report rein.RewindReport) any {
		paths, added, removed := []string{}, 0, 0
		for _, file := range report.Files {
			paths, added, removed = append(paths, absolute(root, file.Path)), added+file.Added, removed+file.Removed
		}
		return object{"canRewind": true, "filesChanged": paths, "insertions": added, "deletions": removed,
			"skippedLinks": 0, "conflicts": report.Conflicts, "not_covered": report.NotCovered}
	})
}

// rewind does not wait, since the turn would outdate the preview by which a person has decided.
func (c *Conversation) rewind(args arguments) (any, error) {
	if c.inTurn() {
		return nil, errors.New("a turn is running: interrupt it, or wait for its end")
	}
	return c.rewinding(rein.RewindRequest{Prompt: args.PromptID, Redo: args.Redo, KeepFiles: args.KeepFiles, KeepConversation: args.KeepConversation,
		Force: args.Force, Preview: args.DryRun, Diff: args.DryRun}, func(report rein.RewindReport) any { return report })
}

// rewinding returns the work of a request whose Prompt is the host's id for one.
func (c *Conversation) rewinding(request rein.RewindRequest, answer func(rein.RewindReport) any) (any, error) {
	request.Prompt = cmp.Or(c.records[request.Prompt], request.Prompt)
	if !request.Redo && uuid.Validate(request.Prompt) != nil { // A rewind would take anything else for a number, or for the start of a uuid.
		return nil, fmt.Errorf(`"user_message_id" must be the uuid of a prompt, and no prompt has %.80q`, request.Prompt)
	}
	session, jobs := c.session, c.session.Status().Jobs
	return slow(func() (any, func(), error) {
		report, err := session.Rewind(c.life, request)
		if errors.Is(err, fs.ErrNotExist) && !sequel.IsStored(session) {
			err = errors.New("there is nothing to take back: no prompt is stored")
		}
		if err != nil || request.Preview {
			return answer(report), nil, err
		}
		return answer(report), func() {
			for _, job := range jobs {
				if _, runs := c.job(job.ID); !runs {
					c.jobStopped(job)
				}
			}
			if report.Conversation {
				c.send(c.wire.system("conversation_rewound", object{})...)
			}
		}, nil
	}), nil
}

func absolute(root, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root, path)
}
