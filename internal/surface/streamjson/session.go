package streamjson

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/session/extra"
	"github.com/rein/rein/internal/session/hosted"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/surface/sequel"
	"github.com/rein/rein/internal/version"
)

// changes are what the host has set that no [rein.Status] tells, for the next session.
type changes struct {
	thinking *int
	// servers are the configs of the last mcp_set_servers, and off those that were turned off.
	servers []string
	off     map[string]bool
}

// open opens the first session. If that fails, it ends the conversation with a result that says why.
func (c *Conversation) open() bool {
	if c.life.Err() != nil {
		return false
	}
	session, parts, err := c.openWith(c.options)
	if err != nil {
		c.fail(err)
		return false
	}
	c.adopt(session, parts)
	return true
}

func (c *Conversation) openWith(options rein.Options) (*rein.Session, *hosted.Session, error) {
	parts := &hosted.Session{}
	extra.Of(&options).Hosted = parts
	session, err := rein.Open(c.life, options)
	return session, parts, err
}

func (c *Conversation) fail(err error) {
	c.send(Failure(err))
	c.abort(err)
}

func (c *Conversation) adopt(session *rein.Session, parts *hosted.Session) {
	c.session, c.parts = session, parts
	c.toldMode, c.totals = session.Status().Mode, totals{began: time.Now(), byModel: map[string]modelUsage{}}
	c.mirror = newMirror(c.config.Mirror, session.Status().Transcript, c.options.Fork)
	c.wire = Translator{SessionID: session.ID(), Partial: c.config.Partial, Hooks: c.config.Hooks, AgentText: c.config.AgentText, Live: c.config.Served}
	if c.wire.capabilities = []string{"interrupt_receipt_v1", "interrupt_cancel_queued_v1"}; !c.config.Served {
		c.wire.capabilities = append(c.wire.capabilities, "mcp_read_resource_v1")
	}
	if c.config.Opened != nil {
		c.config.Opened(session)
	}
}

func (c *Conversation) close(session *rein.Session) { sequel.Close(session, c.config.Warn) }

// inherit gives the session what the host had set in the one before it.
func (c *Conversation) inherit(old rein.Status) {
	session, off := c.session, slices.Collect(maps.Keys(c.changes.off))
	err := errors.Join(session.SetMode(old.Mode), session.SetEffort(old.Effort), session.SetThinking(c.changes.thinking))
	if session.Status().Model != old.Model {
		err = errors.Join(err, session.SetModel(c.life, old.Model))
	}
	if c.changes.servers != nil {
		noWait, cancel := context.WithCancel(c.life) // The first turn waits for them.
		cancel()
		err = errors.Join(err, session.SetMCP(noWait, c.changes.servers, nil))
	}
	for _, name := range off {
		_ = session.DisconnectMCP(name) // It may have been removed since.
	}
	if err != nil {
		c.observe(rein.Notice{Text: fmt.Sprintf("Not all that was set holds in the new session: %v.", err)})
	}
}

// clear puts a new session in the place of the current one, which stays if that fails.
func (c *Conversation) clear(p *prompt) error {
	old := c.session
	status, o := old.Status(), sequel.Options(c.options, old)
	o.Model = c.options.Model // It stays the one that set_model goes back to.
	session, parts, err := c.openWith(o)
	if err != nil {
		return fmt.Errorf("/clear: %w", err)
	}
	c.stopWork()
	for _, job := range status.Jobs {
		c.jobStopped(job)
	}
	c.withdraw(func(a *ask) bool { return a.question != nil })
	reset := object{"type": "conversation_reset", "new_conversation_id": session.ID(), "trigger": "clear",
		"uuid": uuid.NewString(), "session_id": old.ID(), "timestamp": transcript.Timestamp(time.Now())}
	if p.id != "" {
		reset["user_message_uuid"] = p.id
	}
	c.mirror.flush(c.send)
	c.send(reset)
	c.adopt(session, parts)
	c.inherit(status)
	c.chore(func() func() { // Its last hooks may be the host's.
		c.close(old)
		return func() {}
	})
	return nil
}

// initialize opens the session as the host describes it. A host that cannot have
// what it asks for gets no session at all: its prompt is on its way, and must not run unguarded.
func (c *Conversation) initialize(r request) {
	var in struct {
		initialize
		Manifests map[string]manifest `json:"sdkMcpServerManifests"`
		AgentText bool                `json:"forwardSubagentText"`
	}
	err := decode(r.body, &in)
	switch isNew := in.shapes() && (c.opening == nil || !reflect.DeepEqual(*c.opening, in.initialize)); {
	case err != nil && (c.hasBegun || c.opening != nil):
		c.reply(r, nil, err)
		return
	case err != nil:
	case isNew && (c.hasBegun || c.opening != nil):
		c.reply(r, nil, errors.New("the session is set up already, so these hooks, servers or prompts cannot take effect: send them first, and once"))
		return
	case isNew || c.session == nil:
		c.servers.expect(in.Manifests)
		err = c.reopen(&in.initialize)
	}
	if err != nil {
		c.reply(r, nil, err)
		c.fail(err)
		return
	}
	if in.AgentText {
		c.config.AgentText, c.wire.AgentText = true, true
	}
	c.respond(r, object{"subtype": "success", "response": c.introduction(), "pending_permission_requests": c.asks.pending("can_use_tool"),
		"pending_elicitation_requests": c.asks.pending("elicitation"), "pending_user_dialog_requests": []object{}})
	for _, key := range []string{"toolAliases", "planModeInstructions", "promptSuggestions", "agentProgressSummaries"} {
		if isGiven(gjson.GetBytes(r.body, key)) {
			c.config.Warn(key + " has no effect in this version of rein.")
		}
	}
}

// reopen opens the session, in the place of one that an earlier request has needed and no turn has used.
func (c *Conversation) reopen(in *initialize) error {
	if in.shapes() {
		c.opening = in
	}
	if err := in.addTo(&c.options, c); err != nil {
		return err
	}
	old, options := c.session, c.options
	var status rein.Status
	if old != nil {
		c.stopWork()
		if status = old.Status(); options.Name == "" {
			options.Name = status.Name
		}
		c.close(old)
		c.session = nil
	}
	session, parts, err := c.openWith(options)
	if err != nil {
		return err
	}
	if c.adopt(session, parts); old != nil {
		c.inherit(status)
	}
	return nil
}

// introduction is the answer to initialize.
func (c *Conversation) introduction() object {
	status, agents := c.session.Status(), []object{}
	for _, agent := range c.session.AgentTypes() {
		described := object{"name": agent.Name, "description": agent.Description}
		if agents = append(agents, described); agent.Model != "" {
			described["model"] = agent.Model
		}
	}
	return object{"commands": c.commands(), "agents": agents, "models": c.models(), "account": object{"apiKeySource": status.KeySource},
		"output_style": status.OutputStyle, "available_output_styles": c.session.OutputStyles(), "current_permission_mode": status.Mode,
		"claude_code_version": version.String(), "pid": os.Getpid(), "session_state": c.state(),
		"hooks_applied": true, "hook_on_failure_supported": true, "plugins_applied": true, "mcp_servers_applied": true}
}
