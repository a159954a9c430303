// Package llama runs llama.cpp's server for as long as a session needs a model on this machine.
package llama

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/proc"
)

const (
	// A start is given up once the server has been silent for maxSilence, or has taken maxStart in all.
	maxSilence = 10 * time.Minute
	maxStart   = 12 * time.Hour
	stopGrace  = 3 * time.Second
)

// A Server is a llama-server that is ready. It listens on loopback, and only to those who have its key.
type Server struct {
	// BaseURL is that of its Chat Completions.
	BaseURL, Key string

	model string
	args  []string
	env   environ.Env

	// turn is held by whoever starts or stops the process, and guards the rest.
	turn    chan struct{}
	stopped bool
	tree    *proc.Tree
	// lifeline is closed, at the latest, when rein is killed. The server then ends.
	lifeline *os.File
	output   *output
}

// start returns once the server has loaded a model: a GGUF file, or OWNER/REPO[:QUANT] at Hugging
// Face, which it first downloads to its own cache. Progress is told how far that has come.
func start(ctx context.Context, model string, env environ.Env, progress func(string)) (*Server, error) {
	program, err := env.LookPath("llama-server")
	if err != nil {
		return nil, errors.New("a local model needs llama-server, which is not on PATH: install llama.cpp, as with `brew install llama.cpp`, `conda install llama.cpp` or `winget install llama.cpp`")
	}
	source, err := sourceOf(model)
	if err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	s := &Server{BaseURL: "http://127.0.0.1:" + port + "/v1", Key: rand.Text(), model: model, turn: make(chan struct{}, 1)}
	s.env = env.With("LLAMA_API_KEY=" + s.Key)
	s.args = append([]string{program, "--host", "127.0.0.1", "--port", port, "--jinja"}, source...)
	progress("Starting llama-server with " + model + ".")
	if err := s.start(ctx, progress); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, progress func(string)) error {
	if err := s.launch(progress); err != nil {
		return fmt.Errorf("%s cannot start: %w", s.args[0], err)
	}
	if err := s.awaitReady(ctx); err != nil {
		s.end()
		return fmt.Errorf("llama-server did not load %s: %w%s", s.model, err, s.output.lastWords())
	}
	return nil
}

// Revive starts a server again, at the same address, if it has died.
func (s *Server) Revive(ctx context.Context, progress func(string)) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if s.stopped || s.isRunning() {
		return nil
	}
	s.end()
	progress(fmt.Sprintf("llama-server has ended with exit code %d, so rein starts it again%s", s.tree.ExitCode(), cmp.Or(s.output.lastWords(), ".")))
	return s.start(ctx, progress)
}

func sourceOf(model string) ([]string, error) {
	if strings.HasSuffix(strings.ToLower(model), ".gguf") {
		if _, err := os.Stat(model); err != nil {
			return nil, fmt.Errorf("the local model cannot be read: %w", err)
		}
		return []string{"--model", model}, nil
	}
	if owner, repository, _ := strings.Cut(model, "/"); owner == "" || repository == "" || owner[0] == '-' {
		return nil, fmt.Errorf("%.200q is no local model: give a .gguf file, or OWNER/REPO[:QUANT] at Hugging Face", model)
	}
	return []string{"-hf", model}, nil
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

func (s *Server) launch(progress func(string)) error {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer watched.Close()
	out, screen, err := newOutput(progress)
	if err != nil {
		return errors.Join(err, lifeline.Close())
	}
	defer screen.Close()
	args := s.args
	if runtime.GOOS != "windows" { // A model takes too much memory to be left behind.
		args = append([]string{"/bin/sh", "-c", `exec 3<&0; (read -r _ <&3; kill $$) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-`, "sh"}, args...)
	}
	tree, err := proc.Start(&exec.Cmd{Path: args[0], Args: args, Env: s.env, Stdin: watched, Stdout: screen, Stderr: screen})
	if err != nil {
		return errors.Join(err, lifeline.Close())
	}
	s.tree, s.lifeline, s.output = tree, lifeline, out
	return nil
}

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, maxStart, fmt.Errorf("it took longer than %v", maxStart))
	defer cancel()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 2 * time.Second} // No proxy stands before loopback.
	for ticks := time.Tick(100 * time.Millisecond); ; {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(s.BaseURL, "/v1")+"/health", nil)
		if err != nil {
			return err
		}
		if response, err := client.Do(request); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return nil
			}
		}
		select {
		case <-s.tree.Done():
			return fmt.Errorf("it ended with exit code %d", s.tree.ExitCode())
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticks:
			if s.output.silence() > maxSilence {
				return fmt.Errorf("it has shown no sign of life for %v", maxSilence)
			}
		}
	}
}

func (s *Server) isRunning() bool {
	select {
	case <-s.tree.Done():
		return false
	default:
		return true
	}
}

// Stop ends the server for good, and waits for that.
func (s *Server) Stop() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.stopped = true
	s.end()
}

func (s *Server) end() {
	s.tree.Stop(stopGrace)
	s.lifeline.Close()
	s.output.close()
}
