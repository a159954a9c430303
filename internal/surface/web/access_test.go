package web

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/rein/rein/internal/scripted"
)

// everyRoute has a request for each line of the table, and for each file of the page.
func everyRoute(t *testing.T, id string) map[string]proof {
	all := map[string]proof{"GET /signin": byPass}
	for _, route := range routes() {
		if pattern := strings.ReplaceAll(route.pattern, "{id}", id); strings.HasPrefix(pattern, "/") {
			all["GET "+pattern], all["POST "+pattern], all["OPTIONS "+pattern+"x"] = route.proof, route.proof, route.proof
		} else {
			all[pattern] = route.proof
		}
	}
	check(t, fs.WalkDir(pageFiles, "page", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all["GET "+strings.TrimPrefix(path, "page")] = byPass
		}
		return err
	}))
	return all
}

func TestEveryRouteRefusesStrangers(t *testing.T) {
	s := newSite(t).start()
	bearer, port := "Bearer "+s.token, s.url[strings.LastIndex(s.url, ":"):]
	cookie, _, _ := strings.Cut(s.try("POST /v1/pass", "").header.Get("Set-Cookie"), ";")
	for route, proof := range everyRoute(t, s.newID()) {
		refuses := func(status int, route string, headers ...string) {
			t.Helper()
			got := s.ask(route, "", append(headers, "Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==")...)
			if got.status != status || strings.Contains(got.body, s.folder) {
				t.Errorf("%s with %q: %d %.200s", route, headers, got.status, got.body)
			}
			if !strings.Contains(got.header.Get("Content-Security-Policy"), "default-src 'none'") || got.header.Get("Referrer-Policy") != "no-referrer" || got.header.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s has the headers %v", route, got.header)
			}
		}
		refuses(401, route)
		refuses(401, route, "Authorization", "Bearer ")
		refuses(401, route, "Authorization", bearer+"x")
		refuses(401, route, "Sec-WebSocket-Protocol", "rein.v1, bearer.wrong")
		refuses(401, route+"?token="+s.token+"&access_token="+s.token)
		refuses(401, route, "Cookie", s.passName()+"="+s.token)
		if proof != byPass {
			refuses(401, route, "Cookie", cookie)
		}
		for _, origin := range []string{"https://other.example", "null", "", "http://127.0.0.1:1", "https://127.0.0.1" + port, s.url + ".other.example"} {
			refuses(403, route, "Authorization", bearer, "Origin", origin)
		}
		for _, host := range []string{"other.example" + port, "localhost.other.example", "192.0.2.1" + port} {
			refuses(403, route, "Authorization", bearer, "Host", host, "Origin", "http://"+host)
			refuses(403, route, "Authorization", bearer, "Host", host)
		}
	}
	if got := s.ask("GET /", "", "Cookie", cookie); got.status != 200 || got.body == signInForm || strings.Contains(got.header.Get("Content-Security-Policy"), "unsafe") {
		t.Errorf("the page with its cookie: %d %v", got.status, got.header)
	}
	if got := s.ask("GET /", ""); got.body != signInForm {
		t.Errorf("a stranger gets %.200s", got.body)
	}
	is(t, s.ask("GET /v1/server", "", "Authorization", bearer, "Host", "localhost:9", "Origin", "http://localhost:9").Result, "device.name", "laptop")
}

func TestADeviceIsPairedAndRevoked(t *testing.T) {
	s := newSite(t).start()
	made := s.do("POST /v1/codes")
	code := made.Get("code").Str
	is(t, made, "url", s.url+"/signin#code="+code)
	body := `{"code":"` + strings.ToLower(code) + `","name":"phone\u001b[2J"}`
	paired := s.ask("POST /v1/pair", body)
	token, id := paired.Get("token").Str, paired.Get("device.id").Str
	is(t, s.ask("POST /v1/pair", body).Result, "code", "unauthorized")
	if stored, _ := os.ReadFile(s.devices.Path()); token == "" || strings.Contains(string(stored), token) || strings.Contains(paired.Get("device.name").Str, "\x1b") {
		t.Fatalf("pairing gave %s, and stored %s", paired.body, stored)
	}

	phone, laptop := s.dial(token), s.dial(s.token)
	cookie, _, _ := strings.Cut(s.ask("POST /v1/pass", "", "Authorization", "Bearer "+token).header.Get("Set-Cookie"), ";")
	is(t, s.do("GET /v1/devices"), "devices.#.current", "[true,false]", "devices.#.connected", "[true,true]")
	s.do("DELETE /v1/devices/" + id)
	if status := phone.awaitEnd(); status != 4401 {
		t.Errorf("the socket closed with %d", status)
	}
	if a, b := s.ask("GET /v1/server", "", "Authorization", "Bearer "+token), s.ask("GET /", "", "Cookie", cookie); a.status != 401 || b.status != 401 {
		t.Errorf("the revoked device gets %d and %d", a.status, b.status)
	}
	is(t, s.try("DELETE /v1/devices/"+id, "").Result, "code", "not_found")

	laptop.write(object{"type": "ping", "id": "1"})
	laptop.await("type", "ok")
	check(t, os.WriteFile(s.devices.Path(), []byte("{"), 0o600))
	if status, got := laptop.awaitEnd(), s.try("GET /v1/server", ""); status != websocket.StatusInternalError || got.status != 500 {
		t.Errorf("with a damaged record, the socket closed with %d and a request got %d", status, got.status)
	}
}

func TestListeningNeedsTLSOrAProxy(t *testing.T) {
	s := newSite(t)
	for want, change := range map[string]func(*Config){
		"needs TLS":       func(c *Config) { c.Host = "0.0.0.0" },
		"other machines":  func(c *Config) { c.Host = "" },
		"or neither":      func(c *Config) { c.CertFile = "cert.pem" },
		"PEM files":       func(c *Config) { c.CertFile, c.KeyFile = os.DevNull, os.DevNull },
		"https address":   func(c *Config) { c.ProxyURL = "http://rein.example" },
		"without a path":  func(c *Config) { c.ProxyURL = "https://rein.example/rein" },
		"name no address": func(c *Config) { c.Port = 70000 },
	} {
		config := s.setup
		change(&config)
		if _, err := Listen(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error should say %q: %v", want, err)
		}
	}

	s.setup.ProxyURL = "https://Rein.example:443/"
	s.start()
	if _, err := Listen(s.setup); err == nil || !strings.Contains(err.Error(), "running already, at https://rein.example:") {
		t.Errorf("a second server: %v", err)
	}
	for _, c := range []struct {
		host, origin string
		status       int
	}{{"rein.example", "https://rein.example", 200}, {"127.0.0.1:7346", "https://rein.example", 200}, {"rein.example", "http://rein.example", 403}, {"other.example", "https://rein.example", 403}} {
		got := s.ask("POST /v1/pass", "", "Authorization", "Bearer "+s.token, "Host", c.host, "Origin", c.origin)
		if got.status != c.status || c.status == 200 && !strings.Contains(got.header.Get("Set-Cookie"), "Secure") {
			t.Errorf("%v: %d %v", c, got.status, got.header)
		}
	}
	if s.stop(); RunningAt(s.setup.Home) != "" {
		t.Error("a server that has stopped still seems to run")
	}
}

func TestTLS(t *testing.T) {
	s, donor := newSite(t), httptest.NewTLSServer(nil)
	defer donor.Close()
	certificate := donor.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	check(t, err)
	s.setup.CertFile, s.setup.KeyFile = filepath.Join(s.folder, "cert.pem"), filepath.Join(s.folder, "key.pem")
	check(t, os.WriteFile(s.setup.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}), 0o600))
	check(t, os.WriteFile(s.setup.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	s.start()
	for host, isOwn := range map[string]bool{"example.com": true, "other.example": false} { // The certificate has the first.
		conn, _, err := websocket.Dial(t.Context(), s.url+"/v1/socket", &websocket.DialOptions{HTTPClient: donor.Client(), Host: host, //nolint:bodyclose // The connection owns it.
			HTTPHeader: http.Header{"Authorization": {"Bearer " + s.token}, "Origin": {"https://" + host}}})
		if (err == nil) != isOwn {
			t.Errorf("as %s: %v", host, err)
		} else if isOwn {
			_ = conn.CloseNow()
		}
	}
	if s.tls.MinVersion < tls.VersionTLS12 || s.try("GET /v1/server", "").status != http.StatusBadRequest {
		t.Error("the server answers without modern TLS")
	}
}

func TestAClientGetsNoMoreThanTheFlagsAllow(t *testing.T) {
	s := newSite(t)
	readDevices := scripted.Call("Read", "file_path", string(s.setup.Home)+"/rein/serve/devices.json")
	writeDevices := scripted.Call("Write", "file_path", string(s.setup.Home)+"/rein/serve/devices.json", "content", "{}")
	s.model.Branch("Go", reply{readDevices, writeDevices}, reply{scripted.Call("Bash", "command", "touch made")}, say("Done."))
	v := s.start().viewNew()
	is(t, s.try("POST /v1/sessions", `{"folder":"/"}`).Result, "code", "forbidden")
	is(t, s.try("GET /v1/sessions/..%2Fx", "").Result, "code", "not_found")
	for _, body := range []string{
		`{"subtype":"initialize","hooks":{"Stop":[{"hookCallbackIds":["a"]}]}}`,
		`{"subtype":"initialize","MCPSERVERS":{"a":{"command":"true"}}}`,
		`{"subtype":"mcp_set_servers","servers":{"a":{"command":"true"}}}`,
		`{"subtype":"get_status","subtype":"mcp_set_servers"}`,
		`{"Subtype":"get_status"}`,
	} {
		is(t, v.send(`{"type":"control_request","request_id":1,"request":`+body+`}`), "code", "forbidden")
	}
	// Go would take the second type for the first.
	is(t, v.send(`{"type":"user","Type":"control_request","request_id":1,"request":{"subtype":"mcp_set_servers"}}`), "code", "bad_request")
	is(t, v.request(`{"subtype":"set_permission_mode","mode":"bypassPermissions"}`), "error_code", "bypass_not_launched")
	is(t, v.request(`{"subtype":"apply_flag_settings","settings":{"permissions":{"allow":["Bash"]}}}`), "subtype", "error")
	for _, command := range []string{"/add-dir /", "/permissions allow Bash", "/sandbox off", "/config model haiku", "/export x.md", "/clear"} {
		is(t, v.turn(command), "is_error", true, "session_id", v.session)
	}

	v.prompt("Go")
	question := v.awaitMessage("control_request")
	is(t, question, "request.tool_name", "Bash")
	suggestion := question.Get("request.permission_suggestions.0").Raw
	for _, update := range []string{
		`{"type":"addDirectories","destination":"session","directories":["/"]}`,
		`{"type":"addRules","destination":"session","behavior":"allow","rules":[{"toolName":"Bash"}]}`,
		`{"type":"setMode","destination":"userSettings","mode":"acceptEdits"}`,
		`{"type":"setMode","destination":"localSettings","mode":"acceptEdits"}`,
		`{"type":"addRules","destination":"localSettings","behavior":"allow","rules":[{"toolName":"Bash"}]}`,
		strings.Replace(suggestion, `"session"`, `"projectSettings"`, 1),
		strings.Replace(suggestion, "addRules", "replaceRules", 1),
	} {
		is(t, v.answer(question, `{"behavior":"allow","updatedPermissions":[`+update+`]}`), "code", "forbidden")
	}
	is(t, v.answer(question, `{"behavior":"allow","updatedPermissions":[`+suggestion+`,{"type":"setMode","destination":"session","mode":"bypassPermissions"}]}`), "type", "ok")
	is(t, v.awaitMessage("result"), "permission_denials.#.tool_name", `["Read","Write"]`)
	is(t, v.request(`{"subtype":"get_status"}`), "response.mode", "default")
}
