package setup

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/smithy-go/eventstream"

	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/providertest"
)

// A cloud plays Bedrock, Vertex and their sources of credentials, on loopback.
// Each secret that it knows is "secret-" and the key's id.
type cloud struct {
	url string
	mu  sync.Mutex
	// asked describes each request for a reply, and tokens counts those that it has given out.
	asked  []string
	tokens int
}

const saidHi = "text Hi | end_turn"

func startCloud(t *testing.T) *cloud {
	c := &cloud{}
	c.url = serve(t, c.serve)
	return c
}

// workspace returns one in which every address, those of metadata included, is the cloud's.
func (c *cloud) workspace(t *testing.T, settings string, env ...string) *Workspace {
	return scratch(t, Flags{Settings: settings, Env: slices.Concat(everyServerAt(c.url),
		[]string{"AWS_EC2_METADATA_SERVICE_ENDPOINT=" + c.url, "GCE_METADATA_HOST=" + strings.TrimPrefix(c.url, "http://")}, env)})
}

func (c *cloud) serve(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	keys := func(id string) {
		fmt.Fprintf(w, `{"Code":"Success","AccessKeyId":%q,"SecretAccessKey":"secret-%[1]s","Token":"t","Expiration":"2999-01-01T00:00:00Z"}`, id)
	}
	switch path := r.URL.Path; {
	case path == "/latest/api/token":
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
		fmt.Fprint(w, "session")
	case path == "/latest/meta-data/iam/security-credentials/":
		fmt.Fprint(w, "role")
	case path == "/latest/meta-data/iam/security-credentials/role":
		keys("instance")
	case path == "/container" && r.Header.Get("Authorization") == "pod":
		keys("container")
	case path == "/token" && (bytes.Contains(body, []byte("refresh_token=r")) || bytes.Contains(body, []byte("assertion="))),
		strings.HasPrefix(path, "/computeMetadata/") && r.Header.Get("Metadata-Flavor") == "Google":
		c.tokens++
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"token%d","expires_in":3600}`, c.tokens)
	case path == "/token":
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
	default:
		c.reply(w, r, body)
	}
}

func (c *cloud) reply(w http.ResponseWriter, r *http.Request, body []byte) {
	who := r.Header.Get("Authorization") + r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-User-Project")
	if strings.HasPrefix(who, "AWS4") {
		who = verify(r, body)
	}
	head, _, _ := strings.Cut(string(body), `,"max_tokens"`)
	c.asked = append(c.asked, fmt.Sprintf("%s [%s] %s stream=%v %s", r.RequestURI, who, head, bytes.Contains(body, []byte(`"stream":true`)),
		r.Header.Get("anthropic-version")+r.Header.Get("anthropic-beta")))
	events := []string{`{"type":"message_start","message":{}}`, `{"type":"content_block_start","content_block":{"type":"text","text":"Hi"}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`}
	switch {
	case who == "forged" || strings.HasPrefix(who, "stale"):
		http.Error(w, `{"message":"The security token is expired"}`, http.StatusForbidden)
	case strings.HasSuffix(r.URL.Path, "/invoke") || strings.HasSuffix(r.URL.Path, ":rawPredict"):
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"content":[{"type":"text","text":"Hi"}],"stop_reason":"end_turn"}`)
	case strings.HasSuffix(r.URL.Path, "/invoke-with-response-stream"):
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		for _, event := range events {
			frame := eventstream.Message{}
			frame.Payload, _ = json.Marshal(map[string][]byte{"bytes": []byte(event)})
			frame.Headers.Set(":message-type", eventstream.StringValue("event"))
			frame.Headers.Set(":event-type", eventstream.StringValue("chunk"))
			_ = eventstream.NewEncoder().Encode(w, frame)
		}
	default:
		fmt.Fprint(w, "data: "+strings.Join(events, "\n\ndata: ")+"\n\n")
	}
}

// verify checks a signature by AWS's published steps, from what came over the wire. It returns who signed for what, or "forged".
func verify(r *http.Request, body []byte) string {
	parts := regexp.MustCompile(`Credential=(\w+)/(\d+/(.*)/aws4_request), SignedHeaders=(.*), Signature=(\w+)`).FindStringSubmatch(r.Header.Get("Authorization"))
	id, scope, signed := parts[1], parts[2], parts[4]
	r.Header.Set("Host", r.Host)
	lines := []string{r.Method, strings.ReplaceAll(r.RequestURI, "%", "%25"), ""}
	for name := range strings.SplitSeq(signed, ";") {
		lines = append(lines, name+":"+strings.Join(r.Header.Values(name), ","))
	}
	canonical := fmt.Sprintf("%s\n\n%s\n%x", strings.Join(lines, "\n"), signed, sha256.Sum256(body))
	key := []byte("AWS4secret-" + id)
	for _, text := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(canonical)))) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		key = mac.Sum(nil)
	}
	if fmt.Sprintf("%x", key) != parts[5] {
		return "forged"
	}
	return id + " " + parts[3]
}

// try asks a model once, and returns what the cloud saw last.
func (c *cloud) try(t *testing.T, w *Workspace, name string, request provider.Request) string {
	t.Helper()
	models, err := load(t, w).Models()
	must(t, err)
	models.Betas = []string{"b1"}
	request.MaxTokens, request.Messages = 100, providertest.LongHistory(1)
	if got, _ := providertest.Read(t, connect(t, models, name).Ask(t.Context(), &request)); got != saidHi {
		t.Fatalf("%s: got %s after %q", name, got, c.asked)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.asked[len(c.asked)-1]
}

func TestRoutesToTheClouds(t *testing.T) {
	const invoked = ` {"anthropic_version":"bedrock-2023-05-31","anthropic_beta":["b1"] stream=false `
	const vertex, predicted = "/v1/projects/p/locations/", ` {"anthropic_version":"vertex-2023-10-16" stream=`
	c := startCloud(t)
	for _, row := range []struct {
		env, model string
		noStream   bool
		want       string
	}{
		{"CLAUDE_CODE_USE_BEDROCK=1", "opus", false, "/model/us.anthropic.claude-opus-5-5/invoke-with-response-stream [env us-east-1/bedrock]" + invoked},
		{"AWS_REGION=eu-west-1", "bedrock/claude-haiku-4-5", true, "/model/eu.anthropic.claude-haiku-4-5-20251001-v1%3A0/invoke [env eu-west-1/bedrock]" + invoked},
		{"AWS_DEFAULT_REGION=sa-east-1", "bedrock/claude-opus-4-6", true, "/model/global.anthropic.claude-opus-4-6-v1/invoke [env sa-east-1/bedrock]" + invoked},
		{"", "bedrock/arn:aws:bedrock:r:1:profile/x", true, "/model/arn%3Aaws%3Abedrock%3Ar%3A1%3Aprofile%2Fx/invoke [env us-east-1/bedrock]" + invoked},
		{"AWS_BEARER_TOKEN_BEDROCK=k", "bedrock/us.anthropic.x", true, "/model/us.anthropic.x/invoke [Bearer k]" + invoked},
		{"CLAUDE_CODE_SKIP_BEDROCK_AUTH=1", "bedrock/x", true, "/model/x/invoke []" + invoked},
		{"CLAUDE_CODE_USE_MANTLE=1", "opus", false, `/v1/messages [env us-east-1/bedrock-mantle] {"model":"anthropic.claude-opus-5-5" stream=true 2023-06-01b1`},
		{"AWS_BEARER_TOKEN_BEDROCK=k", "bedrock/anthropic.claude-x", false, `/v1/messages [k] {"model":"anthropic.claude-x" stream=true 2023-06-01b1`},
		{"CLAUDE_CODE_USE_VERTEX=1", "opus", false, vertex + "global/publishers/anthropic/models/claude-opus-5-5:streamRawPredict []" + predicted + "true b1"},
		{"CLOUD_ML_REGION=us-east5", "vertex/claude-sonnet-4-5", true, vertex + "us-east5/publishers/anthropic/models/claude-sonnet-4-5@20250929:rawPredict []" + predicted + "false b1"},
		{"VERTEX_REGION_CLAUDE_HAIKU_5_5=eu", "vertex/haiku", true, vertex + "eu/publishers/anthropic/models/claude-haiku-5-5:rawPredict []" + predicted + "false b1"},
		{"ANTHROPIC_VERTEX_BASE_URL=" + c.url + "/gate/v1/", "vertex/x", true, "/gate" + vertex + "global/publishers/anthropic/models/x:rawPredict []" + predicted + "false b1"},
	} {
		w := c.workspace(t, "", "ANTHROPIC_API_KEY=other", "AWS_ACCESS_KEY_ID=env", "AWS_SECRET_ACCESS_KEY=secret-env",
			"CLAUDE_CODE_SKIP_VERTEX_AUTH=1", "ANTHROPIC_VERTEX_PROJECT_ID=p", row.env)
		if got := c.try(t, w, row.model, provider.Request{NoStream: row.noStream}); got != row.want {
			t.Errorf("%s %s:\n got %s\nwant %s", row.env, row.model, got, row.want)
		}
	}
}

func TestSourcesOfAWSCredentials(t *testing.T) {
	c, tools := startCloud(t), t.TempDir()
	printKeys := func(id string) string {
		return fmt.Sprintf(`echo '{"AccessKeyId": "%s", "SecretAccessKey": "secret-%[1]s"}'`, id)
	}
	// This stands in for the real program, which would ask AWS.
	must(t, os.WriteFile(filepath.Join(tools, "aws"), []byte("#!/bin/sh\n[ \"$2 $AWS_PROFILE\" = 'export-credentials sso' ] && "+printKeys("cli")), 0o755))
	// The first keys that this prints are refused.
	export, _ := json.Marshal(map[string]string{"awsCredentialExport": `[ -e seen ] && echo '{"Credentials": {"AccessKeyId": "export", "SecretAccessKey": "secret-export"}}' || { : >seen; ` + printKeys("stale") + "; }"})
	for _, row := range []struct {
		settings string
		env      []string
		want     string
	}{
		{"", []string{"AWS_PROFILE=work"}, "[file eu-west-1/bedrock]"},
		{`{"env": {"AWS_PROFILE": "sso"}}`, nil, "[cli us-east-1/bedrock]"},
		{"", []string{"AWS_DEFAULT_PROFILE=process"}, "[process "},
		{string(export), []string{"AWS_PROFILE=work"}, "[export "},
		{"", []string{"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + c.url + "/container", "AWS_CONTAINER_AUTHORIZATION_TOKEN=pod"}, "[container "},
		{"", []string{"AWS_EC2_METADATA_DISABLED="}, "[instance "},
	} {
		w := c.workspace(t, row.settings, row.env...)
		w.Flags.Env = w.Flags.Env.With("PATH=" + tools + string(filepath.ListSeparator) + os.Getenv("PATH"))
		write(t, filepath.Join(w.Flags.Env.Home(), ".aws", "credentials"), "\uFEFF[work]\r\n; Old.\r\naws_access_key_id=file\r\naws_secret_access_key = secret-file\r\n")
		write(t, filepath.Join(w.Flags.Env.Home(), ".aws", "config"), "[profile work]\nregion = eu-west-1\ns3 =\n  region = other\n"+
			"[profile sso]\nsso_session = s\n[profile process]\ncredential_process = "+printKeys("process"))
		if got := c.try(t, w, "bedrock/opus", provider.Request{}); !strings.Contains(got, row.want) {
			t.Errorf("%v: got %s", row, got)
		}
	}

	w := c.workspace(t, "")
	_, err := w.StoreKey("bedrock", "stored", "")
	must(t, err)
	if got := c.try(t, w, "bedrock/opus", provider.Request{}); !strings.Contains(got, "[Bearer stored]") {
		t.Errorf("got %s", got)
	}
	w.Flags.Settings = `{"env": {"ANTHROPIC_BEDROCK_BASE_URL": "` + c.url + `/other"}}`
	if source, err := load(t, w).KeySource("bedrock"); !errors.Is(err, ErrNoKey) {
		t.Errorf("the settings led %s to another server: %v", source, err)
	}
}

func TestSourcesOfGooglesCredentials(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	must(t, err)
	private := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	for _, row := range []struct{ fields, want string }{
		{`"type": "authorized_user", "client_id": "i", "client_secret": "s", "refresh_token": "r", "quota_project_id": "quota"`, "/projects/quota/.*Bearer token1quota]"},
		{fmt.Sprintf(`"type": "service_account", "client_email": "a@example.com", "private_key": %q, "project_id": "own"`, private), "/projects/own/.*Bearer token1]"},
		{"", "/projects/p/.*Bearer token1payer]"},
	} {
		c := startCloud(t)
		w := c.workspace(t, "", "NO_GCE_CHECK=", "GOOGLE_CLOUD_PROJECT=p", "GOOGLE_CLOUD_QUOTA_PROJECT=payer")
		if row.fields != "" {
			w = c.workspace(t, "")
			write(t, filepath.Join(w.Flags.Env.Home(), ".config", "gcloud", "application_default_credentials.json"), `{"token_uri": "`+c.url+`/token", `+row.fields+"}")
		}
		models, err := load(t, w).Models()
		must(t, err)
		model := connect(t, models, "vertex/opus")
		if ask(t, model)+ask(t, model) != saidHi+saidHi || !regexp.MustCompile(row.want).MatchString(c.asked[1]) {
			t.Errorf("%.40s: want one token for both of %q", row.fields, c.asked)
		}
	}
}

func TestCloudsThatAreNotSetUpSayHowAndFallBackToNothing(t *testing.T) {
	c, dir := startCloud(t), t.TempDir()
	write(t, filepath.Join(dir, "broken"), `{"private_key": secret`)
	write(t, filepath.Join(dir, "revoked"), `{"type": "authorized_user", "client_id": "i", "refresh_token": "gone", "token_uri": "`+c.url+`/token"}`)
	for env, want := range map[string]string{
		"CLAUDE_CODE_USE_BEDROCK=1":                                                            "set AWS_PROFILE",
		"CLAUDE_CODE_USE_BEDROCK=1 AWS_PROFILE=typo":                                           "correct AWS_PROFILE",
		"CLAUDE_CODE_USE_BEDROCK=1 AWS_REGION=a.test/":                                         "not a region",
		"CLAUDE_CODE_USE_BEDROCK=1 AWS_ACCESS_KEY_ID=id":                                       "secret is missing",
		"CLAUDE_CODE_USE_BEDROCK=1 AWS_CONTAINER_CREDENTIALS_FULL_URI=no-scheme":               "must be https://",
		"CLAUDE_CODE_USE_VERTEX=1":                                                             "gcloud auth",
		"CLAUDE_CODE_USE_VERTEX=1 CLAUDE_CODE_SKIP_VERTEX_AUTH=1":                              "ANTHROPIC_VERTEX_PROJECT_ID",
		"CLAUDE_CODE_USE_VERTEX=1 GOOGLE_APPLICATION_CREDENTIALS=DIR/broken":                   "does not hold Google's credentials",
		"CLAUDE_CODE_USE_VERTEX=1 GOOGLE_APPLICATION_CREDENTIALS=DIR/revoked GCLOUD_PROJECT=p": "invalid_grant",
	} {
		models, err := load(t, c.workspace(t, "", append(strings.Fields(strings.ReplaceAll(env, "DIR", dir)), "ANTHROPIC_API_KEY=other")...)).Models()
		must(t, err)
		chosen, err := models.Choose(t.Context(), "", nil)
		if err == nil {
			err = ping(t.Context(), chosen[0])
		}
		if !strings.Contains(fmt.Sprint(err), want) || c.asked != nil {
			t.Errorf("%s: got %v after %q", env, err, c.asked)
		}
	}
}

func TestCommandsKeepTheCloudsOwnCredentials(t *testing.T) {
	env := load(t, scratch(t, Flags{Env: []string{"AWS_SECRET_ACCESS_KEY=a", "GOOGLE_APPLICATION_CREDENTIALS=b", "AWS_BEARER_TOKEN_BEDROCK=c"}})).ChildEnv()
	if got := env.Get("AWS_SECRET_ACCESS_KEY") + env.Get("GOOGLE_APPLICATION_CREDENTIALS") + env.Get("AWS_BEARER_TOKEN_BEDROCK"); got != "ab" {
		t.Errorf("commands see %q", got)
	}
}
