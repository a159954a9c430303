package apitest

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

// everyProvider starts a scripted model, and returns options under which every provider in these tests is that one.
func everyProvider(t *testing.T, script ...scripted.Reply) (*scripted.Model, rein.Options) {
	t.Helper()
	model, err := scripted.Start(script...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if model.Close(); len(model.Faults()) > 0 {
			t.Errorf("refused requests: %q", model.Faults())
		}
	})
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "ANTHROPIC_API_KEY=k", "AWS_BEARER_TOKEN_BEDROCK=k", "AWS_EC2_METADATA_DISABLED=true", "CLAUDE_CODE_MAX_RETRIES=0"}
	for _, name := range []string{"ANTHROPIC", "ANTHROPIC_BEDROCK_MANTLE", "OPENAI", "GEMINI", "DEEPSEEK"} {
		env = append(env, name+"_BASE_URL="+model.URL)
	}
	return model, rein.Options{Dir: t.TempDir(), Env: env}
}

func openWith(t *testing.T, options rein.Options) *rein.Session {
	t.Helper()
	session, err := rein.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func modelsAsked(model *scripted.Model) string {
	var ids []string
	for _, request := range model.Requests() {
		ids = append(ids, request.Model)
	}
	return strings.Join(ids, " ")
}

// A randomStep is a reply, and the model that gives it.
type randomStep struct {
	model, thought, text string
	calls                int
}

// randomReply uses call ids that the model's own protocol allows, and another may not.
func randomReply(random *rand.Rand, n int, step *randomStep) (reply scripted.Reply) {
	if random.IntN(4) > 0 {
		step.thought = fmt.Sprintf("Thought %d.", n)
		reply = append(reply, scripted.Think(step.thought))
	}
	if step.calls == 0 || random.IntN(2) > 0 {
		step.text = fmt.Sprintf("Text %d.", n)
		reply = append(reply, scripted.Say(step.text))
	}
	for i := range step.calls {
		call := scripted.Call("Read", "file_path", []string{"a.txt", "a.png", "a.pdf", fmt.Sprint("missing", n)}[random.IntN(4)])
		switch {
		case strings.HasPrefix(step.model, "openai/"):
			call.ID = fmt.Sprintf("call|%050d.%d", n, i)
		case !strings.Contains(step.model, "claude"):
			call.ID = []string{"", "call_0", fmt.Sprintf("functions.Read:%d", i)}[random.IntN(3)]
		}
		reply = append(reply, call)
	}
	return reply
}

// The scripted model refuses a history that is not valid in its protocol, and reasoning that is another model's or out of place.
func TestAnyChangeOfProviderKeepsTheConversation(t *testing.T) {
	names := []string{"claude-haiku-4-5", "bedrock/anthropic.claude-opus-5-5", "openai/one", "openai/two", "openai-chat/three", "gemini/four", "deepseek/five"}
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)))
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			steps := make([]randomStep, 14)
			var script []scripted.Reply
			sessions := make(chan *rein.Session, 1)
			for n := range steps {
				steps[n].model, steps[n].calls = names[random.IntN(len(names))], random.IntN(3)*min(len(steps)-1-n, 1)
				script = append(script, randomReply(random, n, &steps[n]))
				if n > 0 { // The change is made while the reply before still streams.
					script[n-1] = append(script[n-1], scripted.Do(func(ctx context.Context) {
						session := <-sessions
						defer func() { sessions <- session }()
						if err := session.SetModel(ctx, steps[n].model); err != nil {
							t.Error(err)
						}
					}))
				}
			}
			model, options := everyProvider(t, script...)
			put(t, options.Dir, "a.txt", "Words.")
			put(t, options.Dir, "a.png", picture.String())
			put(t, options.Dir, "a.pdf", "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"+
				"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n")
			options.Model, options.Settings = steps[0].model, `{"fileCheckpointingEnabled": false}`
			sessions <- openWith(t, options)
			for len(model.Requests()) < len(steps) {
				session := <-sessions
				if next := len(model.Requests()); next > 0 && random.IntN(2) == 0 {
					options.Model = steps[next].model
					session = openWith(t, resumed(t, session, options))
				}
				sessions <- session
				if end := play(session.Send(t.Context(), "Go on.")).end(); end.Err != nil {
					t.Fatalf("after %s: %v", modelsAsked(model), end.Err)
				}
			}
			for n, request := range model.Requests() {
				if !strings.HasSuffix(steps[n].model, request.Model) {
					t.Fatalf("request %d went to %s, not %s", n, request.Model, steps[n].model)
				}
				for i, earlier := range steps[:n] {
					if earlier.thought != "" && request.Has(earlier.thought) != (earlier.model == steps[n].model) || !request.Has(earlier.text) {
						t.Errorf("request %d, to %s, has the wrong parts of reply %d, from %s", n, steps[n].model, i, earlier.model)
					}
				}
			}
		})
	}
}

func TestAnotherModelMakesThePlan(t *testing.T) {
	const id = "11111111-1111-4111-8111-111111111111"
	for _, c := range []struct{ settings, want, notice string }{
		{`{"model": "opusplan"}`, "claude-opus-5-5 claude-sonnet-5-5 claude-opus-5-5", "claude-opus-5-5 makes the plan"},
		{`{"model": "deepseek/doer", "planModel": "openai/planner"}`, "planner doer planner", "openai/planner makes the plan"},
		{`{"model": "deepseek/doer", "planModel": "nowhere/planner"}`, "doer doer doer", "nowhere/planner cannot be used"},
	} {
		model, options := everyProvider(t,
			scripted.Reply{scripted.Think("Hm."), scripted.Call("Write", "file_path", "~/.claude/plans/"+id+".md", "content", "Do it."), scripted.Call("ExitPlanMode")},
			say("Done."), say("Another plan."))
		options.Settings, options.AskUser, options.PermissionMode, options.SessionID = c.settings, true, "plan", id
		session := openWith(t, options)
		first := play(session.Send(t.Context(), "Plan it"), on(func(q rein.Question) { q.Answer(rein.Answer{Allow: true}) }))
		options.SessionID = ""
		play(openWith(t, resumed(t, session, options)).Send(t.Context(), "Plan more"))
		told := slices.ContainsFunc(eventsOf[rein.Notice](first), func(n rein.Notice) bool { return strings.Contains(n.Text, c.notice) })
		if got := modelsAsked(model); got != c.want || !told {
			t.Errorf("%s: asked %s, with the notices %v", c.settings, got, eventsOf[rein.Notice](first))
		}
	}
}

func TestAResumeRemembersOpusplan(t *testing.T) {
	for _, c := range []struct{ flag, command, want string }{
		{"opusplan", "", "claude-opus-5-5"}, {"haiku", "/model opusplan", "claude-opus-5-5"}, {"opusplan", "/model sonnet", "claude-sonnet-5-5"},
	} {
		model, options := everyProvider(t, say("One."), say("A plan."))
		options.Model = c.flag
		session := openWith(t, options)
		if play(session.Send(t.Context(), "Go")); c.command != "" {
			play(session.Send(t.Context(), c.command))
		}
		options.Model, options.PermissionMode = "", "plan"
		play(openWith(t, resumed(t, session, options)).Send(t.Context(), "Plan"))
		if got := modelsAsked(model); !strings.HasSuffix(got, " "+c.want) {
			t.Errorf("%+v: asked %s", c, got)
		}
	}
}

func TestSideJobsStayWithTheUsersProvider(t *testing.T) {
	const hook = `"hooks": {"Stop": [{"hooks": [{"type": "prompt", "prompt": "Done?", "model": %q}]}]}`
	for _, c := range []struct{ hookModel, env, more, want string }{
		{"", "", "", "claude-haiku-5-5 main"},
		{"", "ANTHROPIC_SMALL_FAST_MODEL=claude-haiku-4-5", "", "claude-haiku-4-5 main"},
		{"", "", `, "smallModel": "gemini/small"`, "small small"},
		{"sonnet", "", "", "claude-sonnet-5-5 claude-sonnet-5-5"},
		{"sonnet", "ANTHROPIC_API_KEY=", `, "model": "openai/first"`, "first main"},
	} {
		model, options := everyProvider(t, say("One."), say("Two."))
		asked := make(chan string, 2)
		model.AnswerSide(func(request *scripted.Request) scripted.Reply {
			asked <- request.Model
			return say(`{"ok": true}`)
		})
		options.Env, options.Settings = append(options.Env, c.env), "{"+fmt.Sprintf(hook, c.hookModel)+c.more+"}"
		session := openWith(t, options)
		play(session.Send(t.Context(), "Go"))
		play(session.Send(t.Context(), "/model openai/main"))
		play(session.Send(t.Context(), "Go"))
		if close(asked); <-asked+" "+<-asked != c.want {
			t.Errorf("%+v: other models were asked", c)
		}
	}
}

func TestTheClassifierFollowsAChangeOfModel(t *testing.T) {
	model, options := everyProvider(t, bash("./unknown-program"), say("Done."))
	asked := make(chan string, 2)
	model.AnswerSide(func(request *scripted.Request) scripted.Reply {
		asked <- request.Model
		return say("No verdict.")
	})
	options.PermissionMode = "auto"
	session := openWith(t, options)
	play(session.Send(t.Context(), "/model openai/main"))
	play(session.Send(t.Context(), "Go"))
	if close(asked); <-asked != "main" {
		t.Error("another model judged the call")
	}
}
