// Package vertex leads the Messages client to Google's Vertex AI.
//
// It signs in with x/oauth2 alone. The vertex package of Anthropic's SDK would
// bring gRPC and Google's API client, which slow every start.
package vertex

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/anthropic"
)

// BaseURLVar is the variable that replaces the base URL.
const BaseURLVar = "ANTHROPIC_VERTEX_BASE_URL"

// A Route is where one model is served.
type Route struct {
	BaseURL             string
	project, region, id string
}

// FindRoute returns the route to a model, given Anthropic's id for it or
// Vertex's. The project is that of the credentials, unless a variable names one.
func FindRoute(env environ.Env, id, project string) (Route, error) {
	r := Route{id: id, project: cmp.Or(env.Get("ANTHROPIC_VERTEX_PROJECT_ID"), env.Get("GOOGLE_CLOUD_PROJECT"), env.Get("GCLOUD_PROJECT"), project)}
	if r.project == "" {
		return r, errors.New("no Google Cloud project is chosen: set ANTHROPIC_VERTEX_PROJECT_ID")
	}
	family, date := provider.Release(id)
	if date != "" {
		r.id = family + "@" + date
	}
	variable := regionVar(env, family)
	switch r.region = cmp.Or(env.Get(variable), "global"); {
	case strings.Trim(r.region, "abcdefghijklmnopqrstuvwxyz0123456789-") != "":
		return r, fmt.Errorf("%.40q is not a region: set %s to one such as global or us-east5", r.region, variable)
	case r.region == "global":
		r.BaseURL = "https://aiplatform.googleapis.com"
	case r.region == "us" || r.region == "eu":
		r.BaseURL = "https://aiplatform." + r.region + ".rep.googleapis.com"
	default:
		r.BaseURL = "https://" + r.region + "-aiplatform.googleapis.com"
	}
	// Gateways are documented both with the version and without.
	r.BaseURL = provider.TrimURL(cmp.Or(strings.TrimSpace(env.Get(BaseURLVar)), r.BaseURL), "/v1")
	return r, nil
}

// regionVar returns the variable that sets a model's region: its own, with the version first or last, or else that of all.
func regionVar(env environ.Env, family string) string {
	name, version, _ := strings.Cut(strings.ToUpper(strings.ReplaceAll(strings.TrimPrefix(family, "claude-"), "-", "_")), "_")
	for _, model := range []string{version + "_" + name, name + "_" + version} {
		if variable := "VERTEX_REGION_CLAUDE_" + model; env.Get(variable) != "" {
			return variable
		}
	}
	return "CLOUD_ML_REGION"
}

// Apply sends a client's requests down the route.
func (r Route) Apply(config *anthropic.Config) {
	model := fmt.Sprintf("/v1/projects/%s/locations/%s/publishers/anthropic/models/%s", url.PathEscape(r.project), r.region, url.PathEscape(r.id))
	config.Platform = &anthropic.Platform{Version: "vertex-2023-10-16", StreamPath: model + ":streamRawPredict", WholePath: model + ":rawPredict"}
}
