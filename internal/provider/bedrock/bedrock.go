// Package bedrock leads the Messages client to Amazon Bedrock: its routes, its
// signatures and its binary stream.
//
// It uses AWS's signer and two of its credential providers. The bedrock package
// of Anthropic's SDK would bring clients for STS and SSO, which slow every
// start, and would read the process's environment instead of the session's.
package bedrock

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/anthropic"
)

// The variables that replace the two base URLs.
const (
	runtimeVar = "ANTHROPIC_BEDROCK_BASE_URL"
	mantleVar  = "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"
)

// A Route is where one model is served.
type Route struct {
	// BaseURL is the server, and Variable the one that may have named it.
	BaseURL, Variable string
	// ID is Bedrock's name for the model.
	ID string
	// Mantle is true of the endpoint that takes the Messages API as it is.
	Mantle bool
	region string
}

// FindRoute returns the route to a model, given Anthropic's id for it or Bedrock's.
func FindRoute(env environ.Env, id string) (Route, error) {
	region := cmp.Or(env.Get("AWS_REGION"), env.Get("AWS_DEFAULT_REGION"))
	if region == "" {
		region = cmp.Or(readProfile(env)["region"], "us-east-1")
	}
	if strings.Trim(region, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return Route{}, fmt.Errorf("%.40q is not a region: set AWS_REGION to one such as us-east-1", region)
	}
	r := Route{ID: id, region: region}
	switch {
	case !strings.HasPrefix(id, "claude-"):
		// The runtime serves such an id only through an inference profile.
		r.Mantle = strings.HasPrefix(id, "anthropic.") && !strings.Contains(id, "-v") && (env.Get(runtimeVar) == "" || env.Get(mantleVar) != "")
	case env.IsSet("CLAUDE_CODE_USE_MANTLE") && !env.IsSet("CLAUDE_CODE_USE_BEDROCK"):
		r.Mantle, r.ID = true, "anthropic."+id
	default:
		r.ID = geography(region) + ".anthropic." + versioned(id)
	}
	r.Variable, r.BaseURL = runtimeVar, "https://bedrock-runtime."+region+".amazonaws.com"
	if r.Mantle {
		r.Variable, r.BaseURL = mantleVar, "https://bedrock-mantle."+region+".api.aws/anthropic"
	}
	r.BaseURL = cmp.Or(env.Get(r.Variable), r.BaseURL)
	return r, nil
}

// geography returns the prefix of the inference profiles that a region can use.
func geography(region string) string {
	for _, prefix := range []string{"us-gov", "us", "eu"} {
		if strings.HasPrefix(region, prefix+"-") {
			return prefix
		}
	}
	return "global"
}

// versioned adds what Bedrock adds to the ids of older models.
func versioned(id string) string {
	if id == "claude-opus-4-6" {
		return id + "-v1"
	}
	if family, date := provider.Release(id); date != "" {
		return family + "-" + date + "-v1:0"
	}
	return id
}

// Apply sends a client's requests down the route.
func (r Route) Apply(config *anthropic.Config) {
	if config.ID = r.ID; r.Mantle {
		return
	}
	model := "/model/" + strings.ReplaceAll(url.PathEscape(r.ID), ":", "%3A")
	config.Platform = &anthropic.Platform{Version: "bedrock-2023-05-31", Invokes: true,
		StreamPath: model + "/invoke-with-response-stream", WholePath: model + "/invoke"}
	config.HTTP.Transport = eventTransport{config.HTTP.Transport}
}

// Sign returns a transport that signs each request with the source's credentials.
func (r Route) Sign(next http.RoundTripper, source Source) http.RoundTripper {
	service, signer := "bedrock", v4.NewSigner()
	if r.Mantle {
		service = "bedrock-mantle"
	}
	return &provider.Signer[aws.Credentials]{Next: next, Fetch: source.fetch, Refusal: http.StatusForbidden,
		Sign: func(request *http.Request, credentials aws.Credentials) error {
			hash := sha256.New()
			if request.GetBody != nil {
				body, err := request.GetBody()
				if err != nil {
					return err
				}
				defer body.Close()
				if _, err := io.Copy(hash, body); err != nil {
					return err
				}
			}
			return signer.SignHTTP(request.Context(), credentials, request, hex.EncodeToString(hash.Sum(nil)), service, r.region, time.Now())
		}}
}
