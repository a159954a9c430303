// A program on the TypeScript Agent SDK. It plays the scenario in its argument, and prints
// what it finds as one JSON object, which sdk_peers_test.go compares with client.py's.
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";

const modules = process.env.REIN_TEST_PEERS;
const sdk = await import(`${modules}/@anthropic-ai/claude-agent-sdk/sdk.mjs`);
const { z } = createRequire(`${modules}/`)("zod");

const options = (more) => ({ pathToClaudeCodeExecutable: process.env.REIN, stderr: (text) => process.stderr.write(text), ...more });
const once = (prompt, more) => Array.fromAsync(sdk.query({ prompt, options: options(more) }));
const blocks = (messages, type) => messages.flatMap((m) => (m.type === "assistant" ? m.message.content : [])).filter((b) => b.type === type);
const result = (messages) => messages.findLast((m) => m.type === "result");
const thrown = (promise) => promise.then(() => "", (error) => error.message);

const calculator = () =>
  sdk.createSdkMcpServer({
    name: "calc",
    version: "1.2.3",
    tools: [
      sdk.tool("add", "Adds", { a: z.number(), b: z.number() }, async ({ a, b }) => ({ content: [{ type: "text", text: `sum=${a + b}` }] })),
      sdk.tool("fail", "Fails", {}, async () => { throw new Error("it broke"); }),
    ],
  });

// converse returns a query whose input stays open, with a function that runs one turn.
function converse(more) {
  let input;
  const query = sdk.query({ prompt: new ReadableStream({ start: (c) => (input = c) }), options: options(more) });
  const turn = async (content, watch) => {
    input.enqueue({ type: "user", message: { role: "user", content }, parent_tool_use_id: null });
    for (const messages = []; ; ) {
      const { value } = await query.next();
      messages.push(value);
      await watch?.(value);
      if (value.type === "result") return messages;
    }
  };
  const end = async () => {
    input.close();
    await Array.fromAsync(query);
  };
  return { query, turn, end };
}

const scenarios = {
  async oneShot() {
    const messages = await once("Read a", { includePartialMessages: true });
    const deltas = messages.filter((m) => m.type === "stream_event").map((m) => m.event.delta?.text ?? "");
    const { result: answer, num_turns: turns, total_cost_usd: cost } = result(messages);
    return { answer, turns, priced: cost > 0, streamed: deltas.join(""), thought: blocks(messages, "thinking")[0].thinking, called: blocks(messages, "tool_use")[0].name };
  },

  async callbacks() {
    const asked = [], heard = [];
    const hook = (matcher, answer) => [{ matcher, hooks: [async (input) => (heard.push(input.hook_event_name), answer)] }];
    const messages = await once("Work", {
      mcpServers: { calc: calculator() },
      allowedTools: ["mcp__calc__fail"],
      permissionMode: "default",
      canUseTool: async (tool, input, { suggestions }) => {
        asked.push(input.command ?? tool);
        if (tool === "AskUserQuestion") return { behavior: "allow", updatedInput: { ...input, answers: { "Which?": "B" } } };
        if (input.command === "touch refused") return { behavior: "deny", message: "NOT THAT" };
        if (input.command === "touch asked") return { behavior: "allow", updatedInput: { command: "touch replaced" } };
        return { behavior: "allow", updatedInput: input, updatedPermissions: suggestions };
      },
      hooks: {
        UserPromptSubmit: hook(undefined, { hookSpecificOutput: { hookEventName: "UserPromptSubmit", additionalContext: "FROM THE HOOK" } }),
        PreToolUse: hook("Write", { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: "NO WRITING" } }),
        PostToolUse: hook("Bash", {}),
        Stop: hook(undefined, {}),
      },
    });
    return { asked, heard, denied: result(messages).permission_denials.map((d) => d.tool_name) };
  },

  async conversation() {
    const { query, turn, end } = converse({
      mcpServers: { calc: calculator() },
      allowDangerouslySkipPermissions: true,
      enableFileCheckpointing: true,
      settings: { fileCheckpointingEnabled: false },
      extraArgs: { "replay-user-messages": null },
    });
    const found = { commands: (await query.supportedCommands()).some((c) => c.name === "compact") };
    await query.setPermissionMode("bypassPermissions");
    const first = await turn("Make it");
    found.made = readFileSync("made", "utf8");
    await query.rewindFiles(first.find((m) => m.isReplay).uuid);
    found.left = existsSync("made");

    const server = async () => (await query.mcpServerStatus())[0];
    const { status, serverInfo, tools } = await server();
    found.server = [status, serverInfo.version, ...tools.map((t) => t.name)];
    await query.toggleMcpServer("calc", false);
    found.server.push((await server()).status);
    await query.toggleMcpServer("calc", true);
    found.context = (await query.getContextUsage()).totalTokens > 1000;

    await query.setModel("haiku");
    found.interrupted = result(await turn("Wait", (m) => m.type === "assistant" && query.interrupt())).subtype;
    const last = await turn("Add");
    found.model = last.find((m) => m.type === "assistant").message.model;
    found.answer = result(last).result;
    await end();
    return found;
  },

  // The Python SDK has no such methods.
  async liveSettings() {
    const { query, turn, end } = converse({ mcpServers: { app: { type: "http", url: process.env.APP } } });
    await query.applyFlagSettings({ permissions: { allow: ["Edit"], deny: ["Bash(touch *)"] } });
    const refused = /--settings/.test(await thrown(query.applyFlagSettings({ permissions: null, sandbox: { enabled: true } })));
    await query.seedReadState("a", Math.floor(statSync("a").mtimeMs));
    const messages = await turn("Go");
    const page = (await query.readMcpResource("app", "ui://page")).contents[0].text;
    const receipt = await query.interrupt();
    await end();
    return { refused, denied: result(messages).permission_denials.map((d) => d.tool_name), a: readFileSync("a", "utf8"), page, receipt };
  },

  async sessions() {
    const sessionStore = new sdk.InMemorySessionStore();
    const first = await once("prompt-one", { sessionStore });
    const resume = result(first).session_id;
    const resumed = result(await once("prompt-two", { resume, sessionStore })).session_id;
    rmSync(`${process.env.HOME}/.claude/projects`, { recursive: true }); // Now only the store has it.
    const resumeSessionAt = first.findLast((m) => m.type === "assistant").uuid;
    const forked = result(await once("prompt-three", { resume, sessionStore, forkSession: true, resumeSessionAt })).session_id;
    const prompts = async (id) => (await sdk.getSessionMessages(id, { sessionStore })).flatMap((m) => JSON.stringify(m.message).match(/prompt-\w+/) ?? []);
    const local = result(await once("prompt-four")).session_id;
    return {
      sameID: [resumed === resume, forked === resume, result(await once("prompt-five", { continue: true })).session_id === local],
      stored: [await prompts(resume), await prompts(forked)],
    };
  },

  async structured() {
    const schema = z.toJSONSchema(z.object({ n: z.int(), mail: z.email() }));
    return { output: result(await once("Count", { outputFormat: { type: "json_schema", schema } })).structured_output };
  },

  async agents() {
    const agents = { counter: { description: "Counts", prompt: "YOU COUNT", tools: ["Bash"] } };
    let fromAgent;
    const canUseTool = async (_, input, { agentID }) => ((fromAgent = Boolean(agentID)), { behavior: "allow", updatedInput: input });
    const messages = await once("Delegate", { agents, canUseTool });
    return { fromAgent, nested: blocks(messages.filter((m) => m.parent_tool_use_id), "tool_use").map((b) => b.name), answer: result(messages).result };
  },

  async jobs() {
    const { query, turn, end } = converse({ allowedTools: ["Bash"] });
    await query.stopTask((await turn("Serve")).find((m) => m.subtype === "task_started").task_id);
    const after = await turn("/compact");
    await turn("/clear");
    await end();
    return { status: after.find((m) => m.subtype === "task_notification").status, compacted: after.some((m) => m.subtype === "compact_boundary") };
  },

  async permissionTool() {
    const ask = sdk.tool("ask", "Decides", { tool_name: z.string(), input: z.looseObject({}) }, async ({ input }) => ({
      content: [{ type: "text", text: JSON.stringify(input.command === "touch a" ? { behavior: "allow", updatedInput: input } : { behavior: "deny", message: "ONLY A" }) }],
    }));
    const messages = await once("Go", { mcpServers: { gate: sdk.createSdkMcpServer({ name: "gate", tools: [ask] }) }, permissionPromptToolName: "mcp__gate__ask" });
    return { denied: result(messages).permission_denials.map((d) => d.tool_input.command) };
  },

  async storedByOthers() {
    const sessionStore = new sdk.InMemorySessionStore();
    const { session_id: id } = result(await once("prompt-one", { sessionStore }));
    const [agent] = await sdk.listSubagents(id, { sessionStore });
    await sdk.renameSession(id, "Renamed");
    const { sessionId: resume } = await sdk.forkSession(id);
    await once("prompt-two", { resume });
    return { agent: (await sdk.getSubagentMessages(id, agent, { sessionStore })).length > 1, title: (await sdk.getSessionInfo(id)).customTitle };
  },

  async failures() {
    const errors = [await thrown(once("Loop", { maxTurns: 1 })), await thrown(once("Hi", { resume: "none" })), await thrown(once("Hi"))];
    return { named: [/max turns/i, /none/, /NO CREDIT/].map((cause, i) => cause.test(errors[i]) || errors[i]) };
  },

  async everyOption() {
    const messages = await once("Go", {
      additionalDirectories: [process.env.TMPDIR], allowedTools: ["Read"], disallowedTools: ["Write"], tools: ["Read", "Write", "Skill"],
      model: "opus", fallbackModel: "sonnet", effort: "low", thinking: { type: "adaptive", display: "omitted" }, taskBudget: { total: 50000 },
      betas: ["context-1m-2025-08-07"], maxTurns: 3, maxBudgetUsd: 5, includeHookEvents: true, debugFile: "debug.log",
      systemPrompt: { type: "preset", preset: "claude_code", append: "THE ADDITION", excludeDynamicSections: true },
      settingSources: ["project"], settings: { language: "Esperanto" }, managedSettings: { permissions: { deny: ["Skill"] } },
      sandbox: { enabled: false }, strictMcpConfig: true, permissionMode: "dontAsk", permissionPrompts: "none", title: "All",
      mcpServers: { broken: { command: "false" } }, mcpServersDelivery: "initialize",
      plugins: [{ type: "local", path: "plugin" }], pluginDelivery: "initialize",
      sessionId: "0b0e6c5e-7a4f-4a55-8d0c-6f1d6a1f7b11", persistSession: false,
    });
    const init = messages.find((m) => m.subtype === "init");
    return { tools: init.tools, mode: init.permissionMode, servers: init.mcp_servers, plugin: init.plugins[0].name, id: init.session_id };
  },
};

console.log(JSON.stringify(await scenarios[process.argv[2]]()));
