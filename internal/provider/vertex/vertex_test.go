package vertex

import "testing"

// No request is made here: the route says where one would go.
func TestTheHostFollowsTheRegion(t *testing.T) {
	for variable, want := range map[string]string{
		"":                                       "https://aiplatform.googleapis.com",
		"CLOUD_ML_REGION=eu":                     "https://aiplatform.eu.rep.googleapis.com",
		"VERTEX_REGION_CLAUDE_5_5_OPUS=us-east5": "https://us-east5-aiplatform.googleapis.com",
		"CLOUD_ML_REGION=a.test/":                "",
	} {
		if route, err := FindRoute([]string{variable}, "claude-opus-5-5", "p"); route.BaseURL != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %+v, %v", variable, route, err)
		}
	}
}
