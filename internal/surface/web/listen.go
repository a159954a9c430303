package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/state/home"
)

// A running server holds the first of these files locked, and has written its URL to the second.
const lockFile, urlFile = "server.lock", "url"

// URL returns the address to give a browser.
func (s *Server) URL() string { return s.url }

// RunningAt returns the URL of the server that uses a home, or "" if none runs.
func RunningAt(dir home.Dir) string {
	lock := flock.New(dir.Serve(lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if isFree, err := lock.TryRLock(); isFree || err != nil {
		return ""
	}
	address, _ := os.ReadFile(dir.Serve(urlFile)) // It may be just starting.
	return string(address)
}

// PairingURL returns the link that signs a browser in. A fragment reaches no log and no Referer.
func PairingURL(server, code string) string { return server + "/signin#code=" + code }

func (s *Server) listen() error {
	if err := cmp.Or(s.loadCertificate(), s.parseProxy()); err != nil {
		return err
	}
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(strings.Trim(s.config.Host, "[]"), strconv.Itoa(s.config.Port)))
	if err != nil {
		return fmt.Errorf("--host and --port name no address: %w", err)
	}
	if s.isLoopback = address.IP.IsLoopback(); !s.isLoopback && s.tls == nil && s.proxy == nil {
		return fmt.Errorf("%s can be reached from other machines, so it needs TLS: pass --tls-cert and --tls-key or, if a proxy provides it, --proxy-url", address)
	}
	if err := s.lockHome(); err != nil {
		return err
	}
	if s.listener, err = net.ListenTCP("tcp", address); err != nil {
		return errors.Join(fmt.Errorf("%w: choose another --port, or 0 for any that is free", err), s.unlock())
	}
	s.url = s.publicURL(s.listener.Addr().(*net.TCPAddr))
	if err := os.WriteFile(s.config.Home.Serve(urlFile), []byte(s.url), 0o600); err != nil {
		return errors.Join(err, s.listener.Close(), s.unlock())
	}
	return nil
}

func (s *Server) loadCertificate() error {
	if s.config.CertFile == "" && s.config.KeyFile == "" {
		return nil
	} else if s.config.CertFile == "" || s.config.KeyFile == "" {
		return errors.New("give both --tls-cert and --tls-key, or neither")
	}
	chain, chainErr := provider.ReadCredentialFile(s.config.CertFile)
	key, keyErr := provider.ReadCredentialFile(s.config.KeyFile)
	certificate, err := tls.X509KeyPair(chain, key)
	if err = cmp.Or(chainErr, keyErr, err); err != nil {
		return fmt.Errorf("--tls-cert and --tls-key must be the PEM files of a certificate and its key: %w", err)
	}
	s.tls = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return nil
}

func (s *Server) parseProxy() error {
	if s.config.ProxyURL == "" {
		return nil
	}
	given := strings.ToLower(strings.TrimSuffix(s.config.ProxyURL, "/"))
	proxy, err := url.Parse(given)
	if err != nil || proxy.Hostname() == "" || given != "https://"+proxy.Host {
		return errors.New("--proxy-url must be an https address without a path, such as https://rein.example.com")
	}
	proxy.Host = strings.TrimSuffix(proxy.Host, ":443") // As a browser writes it.
	s.proxy = proxy
	return nil
}

func (s *Server) lockHome() error {
	if err := s.devices.Create(); err != nil { // Once the file exists, sessions keep the model from it.
		return err
	}
	lock := flock.New(s.config.Home.Serve(lockFile))
	ctx, cancel := context.WithTimeout(context.Background(), time.Second/2) // RunningAt may have it for a moment.
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil && ctx.Err() != nil {
		return fmt.Errorf("a server is running already, at %s: stop it, and name every folder with --folder", RunningAt(s.config.Home))
	}
	s.unlock = lock.Close // On a file system without locks, nothing is locked.
	return nil
}

func (s *Server) publicURL(address *net.TCPAddr) string {
	if s.proxy != nil {
		return s.proxy.String()
	} else if s.tls == nil {
		return "http://" + address.String()
	}
	leaf := s.tls.Certificates[0].Leaf
	names := slices.DeleteFunc(slices.Clone(leaf.DNSNames), func(name string) bool { return strings.HasPrefix(name, "*") })
	for _, ip := range leaf.IPAddresses {
		names = append(names, ip.String())
	}
	host := strings.Trim(s.config.Host, "[]")
	if leaf.VerifyHostname(host) != nil && len(names) > 0 {
		host = names[0]
	}
	return "https://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
}
