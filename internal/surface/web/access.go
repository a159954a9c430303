package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/rein/rein/internal/state/devices"
)

// A proof is what a route asks of its caller.
type proof int

const (
	byToken proof = iota
	// byPass takes a cookie too. Browsers send a cookie to every port of a
	// host, so it must open nothing but the page's own files.
	byPass
	// byCode leaves it to the route to spend a pairing code.
	byCode
)

var errNoToken = failure{codeUnauthorized, "the token is missing, wrong or revoked: get one with `rein serve pair` or `rein serve token NAME`"}

// basePolicy is the part of the content security policy that the sign-in form shares.
const basePolicy = "default-src 'none'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'; "

func setHeaders(h http.Header) {
	h.Set("Content-Security-Policy", basePolicy+"script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data: blob:; manifest-src 'self'; worker-src 'none'")
	h.Set("Cache-Control", "no-store")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Permissions-Policy", "camera=(), geolocation=(), microphone=()")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("X-DNS-Prefetch-Control", "off") // A link of the model's must not send its host name anywhere unclicked.
	h.Set("X-Frame-Options", "DENY")
}

// checkSource refuses what another site's page has sent, under its own name (DNS rebinding) or under ours.
func (s *Server) checkSource(r *http.Request) error {
	host := strings.ToLower(r.Host)
	var origins []string
	if s.isOwnName((&url.URL{Host: host}).Hostname()) {
		origins = append(origins, s.scheme()+host)
	}
	if s.proxy != nil && (origins != nil || strings.TrimSuffix(host, ":443") == s.proxy.Host) { // A proxy may keep the Host, or put ours.
		origins = append(origins, s.proxy.String())
	}
	if origins == nil {
		return failf(codeForbidden, "the server does not go by the name %.100q: use its own address, or name a proxy with --proxy-url", r.Host)
	}
	for _, origin := range r.Header.Values("Origin") {
		if !slices.Contains(origins, strings.ToLower(origin)) {
			return failf(codeForbidden, "a page from %.100q may not use the server", origin)
		}
	}
	return nil
}

// isOwnName ignores the port, which a tunnel may change. An IP address cannot be rebound.
func (s *Server) isOwnName(name string) bool {
	if ip, err := netip.ParseAddr(name); err == nil {
		return ip.IsLoopback() || !s.isLoopback
	}
	return name == "localhost" || s.tls != nil && s.tls.Certificates[0].Leaf.VerifyHostname(name) == nil
}

func (s *Server) scheme() string {
	if s.tls != nil {
		return "https://"
	}
	return "http://"
}

// identify returns the device that has made a request.
func (s *Server) identify(r *http.Request, needs proof) (devices.Device, error) {
	token := tokenOf(r)
	cookie, noCookie := r.Cookie(s.passName())
	hasPass := needs == byPass && noCookie == nil
	if needs == byCode {
		return devices.Device{}, nil
	} else if token == "" && !hasPass {
		return devices.Device{}, errNoToken
	}
	known, err := s.devices.List()
	if err != nil {
		return devices.Device{}, errNoDevices
	}
	for _, d := range known {
		if d.Has(token) || hasPass && subtle.ConstantTimeCompare([]byte(cookie.Value), []byte(passOf(d))) == 1 {
			return d, nil
		}
	}
	return devices.Device{}, errNoToken
}

// errNoDevices names no path, since a stranger may get it.
var errNoDevices = failure{codeFailed, "the record of devices cannot be read: `rein serve devices` says why"}

func tokenOf(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	for _, offers := range r.Header.Values("Sec-WebSocket-Protocol") { // The only header that a browser's socket can set.
		for offer := range strings.SplitSeq(offers, ",") {
			if token, ok := strings.CutPrefix(strings.TrimSpace(offer), "bearer."); ok {
				return token
			}
		}
	}
	return ""
}

// passName differs between the servers on one host.
func (s *Server) passName() string {
	return fmt.Sprintf("rein_page_%.4x", sha256.Sum256([]byte(s.config.Home)))
}

func passOf(d devices.Device) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("page "+d.Hash))) }

func (s *Server) givePass(c *call) (any, error) {
	const year = 365 * 24 * 60 * 60
	http.SetCookie(c.w, &http.Cookie{Name: s.passName(), Value: passOf(c.device), Path: "/", MaxAge: year, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: s.tls != nil || strings.HasPrefix(c.Header.Get("Origin"), "https:")})
	return object{}, nil
}

func (s *Server) pair(c *call) (any, error) {
	var body struct{ Code, Name string }
	if err := c.decode(&body); err != nil {
		return nil, err
	} else if body.Code == "" { // It is no guess.
		return nil, failure{codeUnauthorized, `"code" must be a pairing code: get one with ` + "`rein serve pair`"}
	}
	device, token, err := s.devices.Pair(body.Code, body.Name)
	switch {
	case errors.Is(err, devices.ErrBadCode):
		return nil, failure{codeUnauthorized, err.Error()}
	case errors.Is(err, devices.ErrFull):
		return nil, failure{codeBusy, err.Error()}
	case err != nil:
		return nil, errNoDevices
	}
	s.config.Warn(fmt.Sprintf("Paired %s, as %s.", device.Name, device.ID))
	return object{"token": token, "device": describeDevice(device)}, nil
}

func (s *Server) newCode(*call) (any, error) {
	code, expires, err := s.devices.NewCode()
	return object{"code": code, "url": PairingURL(s.url, code), "expires": expires}, err
}

func describeDevice(d devices.Device) object {
	return object{"id": d.ID, "name": d.Name, "paired": d.Paired}
}

func (s *Server) listDevices(c *call) (any, error) {
	known, err := s.devices.List()
	list, clients := []object{}, s.allClients()
	for _, d := range known {
		row := describeDevice(d)
		row["current"], row["connected"] = d.ID == c.device.ID, slices.ContainsFunc(clients, func(c *client) bool { return c.device.ID == d.ID })
		list = append(list, row)
	}
	return object{"devices": list}, err
}

func (s *Server) revokeDevice(c *call) (any, error) {
	_, err := s.devices.Revoke(c.PathValue("id"))
	if errors.Is(err, devices.ErrUnknown) {
		return nil, failure{codeNotFound, err.Error()}
	}
	s.dropRevoked()
	return object{}, err
}

// dropRevoked goes by the file, so that it also follows `rein serve revoke`.
func (s *Server) dropRevoked() {
	clients := s.allClients()
	if clients == nil {
		return
	}
	known, err := s.devices.List()
	for _, c := range clients {
		if err != nil {
			c.hangUp(closeUnchecked)
		} else if !slices.ContainsFunc(known, func(d devices.Device) bool { return d.Hash == c.device.Hash }) {
			c.hangUp(closeRevoked)
		}
	}
}
