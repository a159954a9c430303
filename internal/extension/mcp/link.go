package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/version"
)

// handshakeVersion is the last version of the protocol that opens with initialize.
const handshakeVersion = "2025-11-25"

// A link is one connection to a server.
type link struct {
	// ctx ends with the connection, and its cause says why.
	ctx context.Context
	end context.CancelCauseFunc

	client    *sdk.Client
	session   *sdk.ClientSession
	transport sdk.Transport
	conn      sdk.Connection
	// folders are the roots that the server has been given.
	folders []string
}

// dial connects and lists, within the time for a start.
//
// It opens with initialize, and tries the later handshake only if that is
// refused. The other order would lose the many servers that exit, or say
// nothing, when their first request is one that they do not know.
func (s *server) dial(ctx context.Context) (*link, listing, error) {
	deadline := time.Now().Add(s.hub.host.Limits.Start)
	l, first, err := s.dialVersion(ctx, deadline, handshakeVersion)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && l.session == nil && slices.Contains([]int64{
		sdk.CodeUnsupportedProtocolVersion, sdk.CodeHeaderMismatch, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidRequest, jsonrpc.CodeInvalidParams,
	}, refusal.Code) {
		return s.dialVersion(ctx, deadline, "")
	}
	return l, first, err
}

// dialVersion returns a link even with an error, but then a closed one.
func (s *server) dialVersion(ctx context.Context, deadline time.Time, protocol string) (l *link, first listing, err error) {
	l = &link{transport: s.transport()}
	l.ctx, l.end = context.WithCancelCause(ctx)
	l.client = s.newClient(l)
	s.hub.mu.Lock()
	folders := s.hub.folders
	s.listed = s.announced
	s.hub.mu.Unlock()
	l.setRoots(folders)

	// A deadline on the context would not do: an event stream lives as long as its context.
	timer := time.AfterFunc(time.Until(deadline), func() {
		l.end(fmt.Errorf("it did not start within %v (MCP_TIMEOUT sets that, in milliseconds)", s.hub.host.Limits.Start))
	})
	defer timer.Stop()
	err = guarded(func() (err error) {
		if l.session, err = l.client.Connect(l.ctx, l, &sdk.ClientSessionOptions{ProtocolVersion: protocol}); err != nil {
			return err
		}
		first, err = s.list(l.ctx, l.session)
		return err
	})
	if err != nil {
		err = cmp.Or(context.Cause(l.ctx), err)
		l.close()
		if p, ok := l.transport.(*program); ok {
			err = p.explain(err)
		}
		return l, listing{}, err
	}
	go func() { l.end(cmp.Or(l.session.Wait(), errors.New("it closed the connection"))) }()
	return l, first, nil
}

// Connect makes the link a transport whose connection is closed when the link
// ends. The SDK's own Close would first wait for every request.
func (l *link) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := l.transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	l.conn = conn
	context.AfterFunc(l.ctx, func() { conn.Close() })
	return conn, nil
}

// close returns once nothing of the connection is left.
func (l *link) close() {
	if l.end(errors.New("the connection was closed")); l.conn != nil {
		l.conn.Close()
	}
	if l.session != nil {
		l.session.Close()
	}
}

func (s *server) newClient(l *link) *sdk.Client {
	changed := func() { s.hub.update(func() { s.announced++ }) }
	client := sdk.NewClient(&sdk.Implementation{Name: "rein", Version: version.String()}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{
			RootsV2:     &sdk.RootCapabilities{ListChanged: true}, //nolint:staticcheck // Servers of the earlier versions rely on roots.
			Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{}},
		},
		ElicitationHandler: func(ctx context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			ctx, cancel := endWith(ctx, l.ctx)
			defer cancel()
			return s.elicit(ctx, r.Params), nil
		},
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { changed() },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { changed() },
		ResourceListChangedHandler:  func(context.Context, *sdk.ResourceListChangedRequest) {}, // With a handler, the SDK keeps its cache fresh.
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) { s.progress(r.Params) },
	})
	client.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, r sdk.Request) (result sdk.Result, err error) {
			err = guarded(func() (err error) {
				result, err = next(ctx, method, r)
				return err
			})
			return result, err
		}
	})
	return client
}

// setRoots tells the server of any change to the working folders.
//
//nolint:staticcheck // Servers of the earlier versions rely on roots.
func (l *link) setRoots(folders []string) {
	for _, folder := range l.folders {
		if !slices.Contains(folders, folder) {
			l.client.RemoveRoots(fspath.URI(folder))
		}
	}
	var added []*sdk.Root
	for _, folder := range folders {
		if !slices.Contains(l.folders, folder) {
			added = append(added, &sdk.Root{URI: fspath.URI(folder), Name: filepath.Base(folder)})
		}
	}
	l.client.AddRoots(added...)
	l.folders = folders
}

// guarded turns a panic into an error. The SDK trusts a server to send no null
// where an object belongs, and a broken server must fail alone.
func guarded(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("it sent a message that cannot be handled (%v)", p)
		}
	}()
	return f()
}

// endWith returns a context that also ends with other, and for the same cause.
func endWith(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() { stop(); cancel(nil) }
}
