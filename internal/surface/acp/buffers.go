package acp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/permission"
)

// filePatience is how long the client may take to read or write a file.
const filePatience = time.Minute

// folders are a session's working folders. A client knows a file only under its
// own spelling of the folder, whereas rein resolves links.
type folders []struct{ spelled, real string }

func newFolders(options rein.Options) (f folders) {
	for _, dir := range append([]string{options.Dir}, options.AddDirs...) {
		if filepath.IsAbs(dir) {
			f = append(f, struct{ spelled, real string }{dir, permission.RealDisk{}.Resolve(dir)})
		}
	}
	return f
}

// spell returns the client's name for an absolute path, and whether it lies in a working folder.
func (f folders) spell(path string) (string, bool) {
	for _, dir := range f {
		for _, base := range []string{dir.real, dir.spelled} {
			if rest, ok := fspath.Below(base, path); ok {
				return filepath.Join(dir.spelled, rest), true
			}
		}
	}
	return path, false
}

// buffers are the client's view of the files in the working folders.
type buffers struct {
	*session
	can sdk.FileSystemCapabilities
}

// ReadFile leaves to the disk a file that the client cannot give. Only its
// silence is an error, since it may then hold work that a change would wipe.
func (b buffers) ReadFile(ctx context.Context, path string) (string, error) {
	path, isInside := b.folders.spell(path)
	if !isInside || !b.can.ReadTextFile {
		return "", errors.ErrUnsupported
	}
	ctx, cancel := b.bound(ctx)
	defer cancel()
	read, err := sdk.SendRequest[sdk.ReadTextFileResponse](b.server.conn, ctx, sdk.ClientMethodFsReadTextFile, sdk.ReadTextFileRequest{SessionId: b.id, Path: path})
	if err != nil && ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if err != nil || read.Content == "" { // Some answer with no text when they fail.
		return "", errors.ErrUnsupported
	}
	return read.Content, nil
}

// WriteFile does not go round a client that refuses.
func (b buffers) WriteFile(ctx context.Context, path, text string) error {
	path, isInside := b.folders.spell(path)
	if !isInside || !b.can.WriteTextFile {
		return errors.ErrUnsupported
	}
	ctx, cancel := b.bound(ctx)
	defer cancel()
	err := b.server.conn.SendRequestNoResult(ctx, sdk.ClientMethodFsWriteTextFile, sdk.WriteTextFileRequest{SessionId: b.id, Path: path, Content: text})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return errors.New(describe(err))
	}
	return nil
}

func (b buffers) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	patience := min(b.server.Patience, filePatience)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the editor did not answer within %s", patience))
	stop := context.AfterFunc(b.life, cancel)
	return ctx, func() { stop(); cancel() }
}
