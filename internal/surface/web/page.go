package web

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io"
	"net/http"
	"path"
	"strings"
)

//go:embed page
var pageFiles embed.FS

// signInForm is all that a stranger gets, so it holds its own script and style.
//
//go:embed signin.html
var signInForm string

func isEntrance(path string) bool { return path == "/" || path == "/signin" }

func (s *Server) servePage(c *call) (any, error) {
	if c.Method != http.MethodGet && c.Method != http.MethodHead {
		return nil, noRoute(c)
	} else if c.URL.Path == "/signin" {
		serveSignIn(c.w, http.StatusOK)
		return nil, nil
	}
	name := cmp.Or(strings.TrimPrefix(c.URL.Path, "/"), "index.html")
	content, err := pageFiles.ReadFile("page/" + name)
	if err != nil {
		return nil, noRoute(c)
	}
	// The system's own table of types may be wrong, and a browser then refuses a module.
	types := map[string]string{".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".mjs": "text/javascript; charset=utf-8",
		".css": "text/css; charset=utf-8", ".svg": "image/svg+xml", ".png": "image/png", ".json": "application/json", ".webmanifest": "application/manifest+json"}
	c.w.Header().Set("Content-Type", cmp.Or(types[path.Ext(name)], "text/plain; charset=utf-8"))
	_, _ = c.w.Write(content) // The client has gone.
	return nil, nil
}

func serveSignIn(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Security-Policy", basePolicy+"img-src data:; script-src "+inlineSource("script")+"; style-src "+inlineSource("style"))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, signInForm) // The client has gone.
}

// inlineSource returns what allows the form's one element of a kind, in a content security policy.
func inlineSource(tag string) string {
	_, rest, _ := strings.Cut(signInForm, "<"+tag+">")
	content, _, _ := strings.Cut(rest, "</"+tag+">")
	sum := sha256.Sum256([]byte(strings.ReplaceAll(content, "\r\n", "\n"))) // As a browser reads it.
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
