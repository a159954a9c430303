package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/state/bundle"
	"github.com/rein/rein/internal/version"
)

// A Conversation is a session that speaks stream-json.
type Conversation interface {
	Receive(line []byte) error
	Run(ctx context.Context, write func(line []byte) error) error
}

// A worker is the far end: a folder, a checkout in it, and one conversation.
type worker struct {
	conn     *link.Conn
	env      environ.Env
	converse func(*Link) Conversation
	// link is set once the conversation runs.
	link atomic.Pointer[Link]

	// mu is held for each request about the folder.
	mu           sync.Mutex
	folder, dir  string
	place        Place
	lock         *flock.Flock
	checkout     *bundle.Checkout
	conversation atomic.Pointer[Conversation]
	running      sync.WaitGroup
}

// Serve is a worker on two streams, until they or ctx end, or home falls silent.
// It then ends the conversation, and removes its folder unless that holds work which home lacks.
func Serve(ctx context.Context, in io.Reader, out io.Writer, env environ.Env, converse func(*Link) Conversation) error {
	w := &worker{env: env, converse: converse}
	w.conn = link.NewConn(map[string]link.Handler{
		askHello:   link.Handle(w.hello),
		askPut:     inOrder(w, func(_ context.Context, p piece) (nothing, error) { return nothing{}, writePiece(w.file(), p) }),
		askUnpack:  inOrder(w, w.unpack),
		askOpen:    inOrder(w, w.open),
		askPack:    inOrder(w, w.pack),
		askGet:     inOrder(w, func(_ context.Context, p piece) (piece, error) { return readPiece(w.file(), p.Offset) }),
		askHave:    inOrder(w, w.have),
		askDisk:    link.Handle(answerDisk),
		askPrepare: link.Handle(func(_ context.Context, in preparing) (description, error) { return w.link.Load().prepare(in) }),
	}, w.hear, startPatience)
	w.conn.Start(in, out)
	select {
	case <-w.conn.Life.Done():
	case <-ctx.Done():
	}
	w.conn.Close(context.Cause(ctx))
	w.running.Wait()
	err := w.leave(context.WithoutCancel(ctx))
	if why := context.Cause(w.conn.Life); !errors.Is(why, link.ErrHungUp) {
		return errors.Join(why, err)
	}
	return err
}

var errOrder = errors.New("the request comes out of order")

func inOrder[In, Out any](w *worker, answer func(context.Context, In) (Out, error)) link.Handler {
	return link.Handle(func(ctx context.Context, in In) (out Out, err error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.folder == "" {
			return out, errOrder
		}
		return answer(ctx, in)
	})
}

func (w *worker) hear(line []byte) {
	if conversation := w.conversation.Load(); conversation != nil {
		if err := (*conversation).Receive(line); err != nil {
			w.conn.End(err)
		}
	}
}

func (w *worker) file() string { return filepath.Join(w.folder, "bundle") }

func (w *worker) hello(ctx context.Context, in hello) (Place, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case in.Protocol != protocol:
		return Place{}, fmt.Errorf("the worker is rein %s, which speaks protocol %d and not %d: install the same rein on both sides", version.String(), protocol, in.Protocol)
	case w.lock != nil || !fspath.IsName(in.ID) || in.Patience <= 0:
		return Place{}, errOrder
	case !fspath.IsName(in.Project):
		in.Project = "project"
	}
	w.conn.SetPatience(in.Patience)
	folder, err := w.claim(ctx, in.ID)
	if err != nil {
		return Place{}, fmt.Errorf("the worker has no folder to work in: %w", err)
	}
	w.folder = folder
	w.place.Top, w.place.Temp = filepath.Join(folder, "work", in.Project), filepath.Join(folder, "tmp")
	w.place.Home, w.place.Platform = permission.RealDisk{}.Resolve(cmp.Or(w.env.Home(), folder)), runtime.GOOS+"/"+runtime.GOARCH
	return w.place, errors.Join(os.MkdirAll(filepath.Dir(w.place.Top), 0o700), os.Mkdir(w.place.Temp, 0o700))
}

// claim makes the folder. It is the same for each worker of an id, so that the paths in the conversation hold.
func (w *worker) claim(ctx context.Context, id string) (string, error) {
	const lockWait = time.Minute // The last one may not have noticed yet that it was cut off.
	cache := w.env.Get("XDG_CACHE_HOME")
	if cache == "" && w.env.Home() == "" {
		return "", errors.New("set HOME or XDG_CACHE_HOME there")
	}
	parent, err := filepath.Abs(filepath.Join(cmp.Or(cache, filepath.Join(w.env.Home(), ".cache")), "rein", "workers"))
	if err := errors.Join(err, os.MkdirAll(parent, 0o700)); err != nil {
		return "", fmt.Errorf("%w (XDG_CACHE_HOME chooses another place)", err)
	}
	folder := filepath.Join(permission.RealDisk{}.Resolve(parent), id)
	ctx, cancel := context.WithTimeoutCause(ctx, lockWait, errors.New("an earlier worker of this agent is still running"))
	defer cancel()
	lock := flock.New(folder + ".flock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	w.lock = lock
	if aside := folder + time.Now().UTC().Format("-20060102T150405.000"); os.Rename(folder, aside) == nil {
		w.place.SetAside = aside
	}
	return folder, os.Mkdir(folder, 0o700)
}

func (w *worker) unpack(ctx context.Context, in unpacking) (_ nothing, err error) {
	if w.checkout != nil || !filepath.IsLocal(in.Dir) {
		return nothing{}, errOrder
	}
	if w.checkout, err = bundle.Unpack(ctx, w.place.Top, w.file(), in.Ticket, w.env); err != nil {
		return nothing{}, err
	}
	w.dir = filepath.Join(w.place.Top, in.Dir)
	return nothing{}, errors.Join(os.MkdirAll(w.dir, 0o755), os.Remove(w.file()))
}

func (w *worker) open(_ context.Context, in opening) (nothing, error) {
	if w.checkout == nil || w.link.Load() != nil || len(in.Models) == 0 {
		return nothing{}, errOrder
	}
	// A job could end after the turn has, when nobody is left to hear of it.
	env := w.env.With(in.Env...).With("HOME="+w.place.Home, "TMPDIR="+w.place.Temp, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1")
	l := &Link{Dir: w.dir, Env: env, Tools: append([]string{}, in.Tools...), conn: w.conn, opening: in}
	conversation := w.converse(l)
	w.link.Store(l)
	w.conversation.Store(&conversation)
	w.running.Go(func() {
		err := conversation.Run(w.conn.Life, w.conn.SendLine)
		w.conn.End(cmp.Or(err, link.ErrHungUp))
	})
	return nothing{}, nil
}

func (w *worker) pack(ctx context.Context, atHome packed) (work packed, err error) {
	if _, err := w.have(ctx, atHome); err != nil {
		return work, err
	}
	if work.Tip, err = w.checkout.Tip(ctx); err == nil && work.Tip != w.checkout.AtHome {
		err = w.checkout.Pack(ctx, w.file(), work.Tip)
	}
	return work, err
}

func (w *worker) have(_ context.Context, work packed) (nothing, error) {
	if w.checkout == nil {
		return nothing{}, errOrder
	}
	w.checkout.AtHome = work.Tip
	return nothing{}, nil
}

// leave is called once nothing else runs.
func (w *worker) leave(ctx context.Context) error {
	if w.lock == nil {
		return nil
	}
	defer w.lock.Close()
	if w.link.Load() != nil {
		if tip, err := w.checkout.Tip(ctx); err != nil || tip != w.checkout.AtHome {
			return errors.Join(fmt.Errorf("%s is kept, since it holds work that did not get home", w.place.Top), err)
		}
	}
	// The lock goes last, or the next worker could make a folder that this one removes.
	return errors.Join(os.RemoveAll(w.folder), os.Remove(w.lock.Path()))
}
