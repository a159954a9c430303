package setup

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rein/rein/internal/extension/mcp"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/extension/mcp/oauth"
	"github.com/rein/rein/internal/proc"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/state/devices"
)

func (w *Workspace) tokenStore() oauth.Store { return oauth.Store{Home: w.Home} }

// LoginMCP signs in to a remote server that may start, and stores the token.
func (s *Setup) LoginMCP(ctx context.Context, server config.Server, user oauth.User) error {
	switch {
	case server.Blocked != "":
		return fmt.Errorf("%q may not be used: %s", server.Name, server.Blocked)
	case server.Type == config.Stdio:
		return fmt.Errorf("%q is a local program, which takes its credentials from its environment: add it with -e NAME=value", server.Name)
	}
	base := s.mcpTransport()
	challenge, err := s.challenge(ctx, server, base)
	if err != nil {
		return err
	}
	return (&oauth.Client{Server: server, Store: s.tokenStore(), Base: base}).Login(ctx, challenge, user)
}

// challenge connects without a token, to hear what the server asks for. Some ask only once their tools are listed.
func (s *Setup) challenge(ctx context.Context, server config.Server, base http.RoundTripper) (oauth.Challenge, error) {
	host, err := s.mcpHost()
	if err != nil {
		return oauth.Challenge{}, err
	}
	var heard atomic.Pointer[oauth.Challenge]
	var answered, hasOwn atomic.Bool
	host.HTTPClient = func(config.Server) *http.Client {
		return s.mcpClient(server, roundTripper(func(request *http.Request) (*http.Response, error) {
			hasOwn.Store(request.Header.Get("Authorization") != "")
			response, err := base.RoundTrip(request)
			if err != nil {
				return nil, err
			}
			answered.Store(true)
			if challenge := oauth.ChallengeOf(response); challenge.Refused {
				heard.Store(&challenge)
				response.Body.Close()
				return nil, oauth.ErrNeedsLogin
			}
			return response, nil
		}), base)
	}
	status := mcp.Probe(ctx, host, server)
	heard.CompareAndSwap(nil, &oauth.Challenge{})
	switch {
	case hasOwn.Load():
		err = errors.New("its entry sends an Authorization header, so no token would be used: remove the header first")
	case !answered.Load():
		err = status.Err
	}
	return *heard.Load(), err
}

// LogoutMCP forgets a server's tokens, and reports whether it had any.
func (w *Workspace) LogoutMCP(server config.Server) (found bool, err error) {
	return w.tokenStore().Logout(server)
}

// OpenBrowser shows a web address with $BROWSER, or else the system's opener. It
// does not wait, and the browser outlives rein.
func (s *Setup) OpenBrowser(address string) error {
	commands := filepath.SplitList(s.Flags.Env.Get("BROWSER"))
	if whole := s.Flags.Env.Get("BROWSER"); strings.Contains(whole, " ") { // Its arguments may hold the list's separator.
		commands = slices.Insert(commands, 0, whole)
	}
	if len(commands) == 0 {
		commands = map[string][]string{"darwin": {"open"}, "windows": {"rundll32 url.dll,FileProtocolHandler"}}[runtime.GOOS]
		commands = append(commands, "xdg-open")
	}
	err := errors.New("BROWSER names no program")
	for _, command := range commands {
		if cmd := s.browser(command, address); cmd != nil {
			if _, err = proc.Start(cmd); err == nil {
				break
			}
		}
	}
	return err
}

// browser passes the address as one argument, in place of any %s. No shell reads it.
func (s *Setup) browser(command, address string) *exec.Cmd {
	words := strings.Fields(command)
	if _, err := os.Stat(command); err == nil && filepath.IsAbs(command) {
		words = []string{command}
	}
	if len(words) == 0 {
		return nil
	}
	if !strings.Contains(command, "%s") {
		words = append(words, "%s")
	}
	for i := range words[1:] {
		words[i+1] = strings.ReplaceAll(words[i+1], "%s", address)
	}
	cmd := &exec.Cmd{Path: words[0], Args: words, Dir: s.userHome(), Env: s.ChildEnv()}
	if !filepath.IsAbs(words[0]) {
		cmd.Path, cmd.Err = s.Flags.Env.LookPath(words[0])
	}
	return cmd
}

// mcpSecretFiles lists the files of rein's that hold a server's credentials, those of its own server included.
func (w *Workspace) mcpSecretFiles() (paths []string) {
	for _, path := range []string{w.tokenStore().Path(), devices.Store{Home: w.Home}.Path()} {
		if _, err := os.Lstat(path); err == nil {
			paths = append(paths, path)
		}
	}
	if store := w.mcpStore(); store.MayHoldSecrets() {
		paths = append(paths, store.Path())
	}
	return paths
}

// mcpRules hides those files from the model.
func (w *Workspace) mcpRules() (rules []permission.Rule) {
	for _, path := range w.mcpSecretFiles() {
		rules = append(rules, hide(path))
	}
	return rules
}
