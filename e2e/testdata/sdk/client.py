"""A program on the Python Agent SDK. It plays the scenario in its argument, and prints
what it finds as one JSON object, which sdk_peers_test.go compares with client.mjs's."""

import asyncio
import json
import os
import re
import shutil
import sys
from pathlib import Path

import claude_agent_sdk as sdk


def options(**more):
    return sdk.ClaudeAgentOptions(cli_path=os.environ["REIN"], **more)


async def once(prompt, **more):
    return [m async for m in sdk.query(prompt=prompt, options=options(**more))]


def of(messages, kind):
    return [m for m in messages if isinstance(m, kind)]


def blocks(messages, kind):
    return of([b for m in of(messages, sdk.AssistantMessage) for b in m.content], kind)


def result(messages):
    return of(messages, sdk.ResultMessage)[-1]


async def thrown(work):
    try:
        await work
    except Exception as error:
        return str(error)
    return ""


def calculator():
    @sdk.tool("add", "Adds", {"a": int, "b": int})
    async def add(args):
        return {"content": [{"type": "text", "text": f"sum={args['a'] + args['b']}"}]}

    @sdk.tool("fail", "Fails", {})
    async def fail(_):
        raise RuntimeError("it broke")

    return sdk.create_sdk_mcp_server(name="calc", version="1.2.3", tools=[add, fail])


async def oneShot():
    messages = await once("Read a", include_partial_messages=True)
    deltas = [m.event.get("delta", {}).get("text", "") for m in of(messages, sdk.StreamEvent)]
    last = result(messages)
    return {"answer": last.result, "turns": last.num_turns, "priced": last.total_cost_usd > 0, "streamed": "".join(deltas),
            "thought": blocks(messages, sdk.ThinkingBlock)[0].thinking, "called": blocks(messages, sdk.ToolUseBlock)[0].name}


async def callbacks():
    asked, heard = [], []

    def hook(matcher, answer):
        async def run(event, _call, _context):
            heard.append(event["hook_event_name"])
            return answer

        return [sdk.HookMatcher(matcher=matcher, hooks=[run])]

    async def can_use_tool(tool, given, context):
        asked.append(given.get("command", tool))
        if tool == "AskUserQuestion":
            return sdk.PermissionResultAllow(updated_input={**given, "answers": {"Which?": "B"}})
        if asked[-1] == "touch refused":
            return sdk.PermissionResultDeny(message="NOT THAT")
        if asked[-1] == "touch asked":
            return sdk.PermissionResultAllow(updated_input={"command": "touch replaced"})
        return sdk.PermissionResultAllow(updated_permissions=context.suggestions)

    messages = await once("Work", mcp_servers={"calc": calculator()}, allowed_tools=["mcp__calc__fail"], permission_mode="default", can_use_tool=can_use_tool, hooks={
        "UserPromptSubmit": hook(None, {"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": "FROM THE HOOK"}}),
        "PreToolUse": hook("Write", {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "NO WRITING"}}),
        "PostToolUse": hook("Bash", {}),
        "Stop": hook(None, {}),
    })
    return {"asked": asked, "heard": heard, "denied": [d["tool_name"] for d in result(messages).permission_denials]}


async def conversation():
    async with sdk.ClaudeSDKClient(options(
        mcp_servers={"calc": calculator()}, enable_file_checkpointing=True, settings='{"fileCheckpointingEnabled": false}',
        extra_args={"replay-user-messages": None, "allow-dangerously-skip-permissions": None},
    )) as client:

        async def turn(prompt, interrupt=False):
            await client.query(prompt)
            messages = []
            async for message in client.receive_response():
                messages.append(message)
                if interrupt and isinstance(message, sdk.AssistantMessage):
                    await client.interrupt()
            return messages

        async def server():
            return (await client.get_mcp_status())["mcpServers"][0]

        found = {"commands": any(c["name"] == "compact" for c in (await client.get_server_info())["commands"])}
        await client.set_permission_mode("bypassPermissions")
        first = await turn("Make it")
        found["made"] = Path("made").read_text()
        await client.rewind_files(of(first, sdk.UserMessage)[0].uuid)
        found["left"] = Path("made").exists()

        calc = await server()
        found["server"] = [calc["status"], calc["serverInfo"]["version"], *(t["name"] for t in calc["tools"])]
        await client.toggle_mcp_server("calc", False)
        found["server"].append((await server())["status"])
        await client.toggle_mcp_server("calc", True)
        found["context"] = (await client.get_context_usage())["totalTokens"] > 1000

        await client.set_model("haiku")
        found["interrupted"] = result(await turn("Wait", interrupt=True)).subtype
        last = await turn("Add")
        return {**found, "model": of(last, sdk.AssistantMessage)[0].model, "answer": result(last).result}


async def sessions():
    store = sdk.InMemorySessionStore()

    async def prompts(session):
        return re.findall(r"prompt-\w+", json.dumps([m.message for m in await sdk.get_session_messages_from_store(store, session)]))

    first = await once("prompt-one", session_store=store)
    resume = result(first).session_id
    resumed = result(await once("prompt-two", resume=resume, session_store=store)).session_id
    shutil.rmtree(Path.home() / ".claude/projects")  # Now only the store has it.
    at = of(first, sdk.AssistantMessage)[-1].uuid
    forked = result(await once("prompt-three", resume=resume, session_store=store, fork_session=True, resume_session_at=at)).session_id
    local = result(await once("prompt-four")).session_id
    continued = result(await once("prompt-five", continue_conversation=True)).session_id
    return {"sameID": [resumed == resume, forked == resume, continued == local], "stored": [await prompts(resume), await prompts(forked)]}


async def structured():
    schema = {"$defs": {"N": {"type": "integer"}}, "type": "object", "properties": {"n": {"$ref": "#/$defs/N"}, "mail": {"type": "string"}}}
    return {"output": result(await once("Count", output_format={"type": "json_schema", "schema": schema})).structured_output}


async def agents():
    found = {}

    async def can_use_tool(_tool, _given, context):
        found["fromAgent"] = bool(context.agent_id)
        return sdk.PermissionResultAllow()

    counter = sdk.AgentDefinition(description="Counts", prompt="YOU COUNT", tools=["Bash"])
    messages = await once("Delegate", agents={"counter": counter}, can_use_tool=can_use_tool)
    nested = [m for m in of(messages, sdk.AssistantMessage) if m.parent_tool_use_id]
    return {**found, "nested": [b.name for b in blocks(nested, sdk.ToolUseBlock)], "answer": result(messages).result}


async def jobs():
    async with sdk.ClaudeSDKClient(options(allowed_tools=["Bash"])) as client:

        async def turn(prompt):
            await client.query(prompt)
            return [m async for m in client.receive_response()]

        await client.stop_task(of(await turn("Serve"), sdk.TaskStartedMessage)[0].task_id)
        after = await turn("/compact")
        await turn("/clear")
    return {"status": of(after, sdk.TaskNotificationMessage)[0].status, "compacted": any(m.subtype == "compact_boundary" for m in of(after, sdk.SystemMessage))}


async def permissionTool():
    @sdk.tool("ask", "Decides", {"tool_name": str, "input": dict})
    async def ask(args):
        answer = {"behavior": "allow", "updatedInput": args["input"]} if args["input"]["command"] == "touch a" else {"behavior": "deny", "message": "ONLY A"}
        return {"content": [{"type": "text", "text": json.dumps(answer)}]}

    messages = await once("Go", mcp_servers={"gate": sdk.create_sdk_mcp_server(name="gate", tools=[ask])}, permission_prompt_tool_name="mcp__gate__ask")
    return {"denied": [d["tool_input"]["command"] for d in result(messages).permission_denials]}


async def storedByOthers():
    store = sdk.InMemorySessionStore()
    session = result(await once("prompt-one", session_store=store)).session_id
    [agent] = await sdk.list_subagents_from_store(store, session)
    sdk.rename_session(session, "Renamed")
    await once("prompt-two", resume=sdk.fork_session(session).session_id)
    return {"agent": len(await sdk.get_subagent_messages_from_store(store, session, agent)) > 1, "title": sdk.get_session_info(session).custom_title}


async def failures():
    errors = [await thrown(once("Loop", max_turns=1)), await thrown(once("Hi", resume="none")), await thrown(once("Hi"))]
    return {"named": [cause in error or error for cause, error in zip(["max turns", "none", "NO CREDIT"], errors)]}


async def everyOption():
    messages = await once(
        "Go", add_dirs=[os.environ["TMPDIR"]], allowed_tools=["Read"], disallowed_tools=["Write", "Skill"], tools=["Read", "Write", "Skill"],
        model="opus", fallback_model="sonnet", effort="low", thinking={"type": "adaptive", "display": "omitted"}, task_budget={"total": 50000},
        betas=["context-1m-2025-08-07"], max_turns=3, max_budget_usd=5, include_hook_events=True,
        system_prompt={"type": "preset", "preset": "claude_code", "append": "THE ADDITION", "exclude_dynamic_sections": True},
        setting_sources=["project"], settings='{"language": "Esperanto"}', sandbox={"enabled": False}, strict_mcp_config=True, permission_mode="dontAsk",
        mcp_servers={"broken": {"command": "false"}}, plugins=[{"type": "local", "path": "plugin"}],
        session_id="0b0e6c5e-7a4f-4a55-8d0c-6f1d6a1f7b11", extra_args={"debug-file": "debug.log", "no-session-persistence": None},
    )
    init = next(m.data for m in of(messages, sdk.SystemMessage) if m.subtype == "init")
    return {"tools": init["tools"], "mode": init["permissionMode"], "servers": init["mcp_servers"], "plugin": init["plugins"][0]["name"], "id": init["session_id"]}


print(json.dumps(asyncio.run(globals()[sys.argv[1]]())))
