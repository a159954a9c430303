"""Lets Harbor, the harness of Terminal-Bench, run rein. docs/eval.md says how."""

import asyncio
import json
import shlex
import shutil
from pathlib import Path
from typing import Any

from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

BINARY = "/installed-agent/rein"
UNATTENDED = (
    "Nobody will answer you, and your work is checked as soon as you stop. "
    "Wait for every command whose result you need; leave running only servers that the task asks for."
)

# rein ends every process that it started when it exits, and some tasks are checked against a server.
# So its input is held open, and the trial goes on once it has given its result.
SCRIPT = """
(
  {{ cat {logs}/prompt.jsonl; sleep 86400; }} |
    {{ sh -c 'echo $$ > "$0"; exec "$@"' {logs}/pid {command} > {logs}/rein.jsonl 2> {logs}/rein.log; touch {logs}/exited; }}
) < /dev/null > /dev/null 2>&1 &
until grep -qs '^{{"type":"result"' {logs}/rein.jsonl; do
  if [ -e {logs}/exited ]; then cat {logs}/rein.log >&2; exit 1; fi
  sleep 1
done
if grep -q '^{{"type":"result".*"terminal_reason":"api_error"' {logs}/rein.jsonl; then tail -n 1 {logs}/rein.jsonl >&2; exit 1; fi
"""


class Rein(BaseInstalledAgent):
    """Takes two options: binary, a static build for the task's container, and flags for rein."""

    def __init__(self, logs_dir: Path, *args: Any, binary: str = "rein", flags: str = "", **kwargs: Any) -> None:
        super().__init__(logs_dir, *args, **kwargs)
        self.binary = binary
        self.flags = shlex.split(flags)

    @staticmethod
    def name() -> str:
        return "rein"

    def get_version_command(self) -> str:
        return f"{BINARY} --version | cut -d' ' -f1"

    async def install(self, environment: BaseEnvironment) -> None:
        path = shutil.which(self.binary)
        if path is None:
            raise FileNotFoundError(f"{self.binary} is not a program: pass --agent-kwarg binary=PATH, with a build of rein for Linux")
        await environment.upload_file(path, BINARY)
        await self.exec_as_root(environment, f"chmod 755 {BINARY}")

    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        logs = shlex.quote(str(self.environment_logs_dir))
        prompt = self.logs_dir / "instruction.jsonl"
        prompt.write_text(json.dumps({"type": "user", "message": {"role": "user", "content": instruction}}) + "\n")
        await environment.upload_file(prompt, str(self.environment_logs_dir / "prompt.jsonl"))
        command = [BINARY, "--input-format", "stream-json", "--output-format", "stream-json", "--dangerously-skip-permissions",
                   "--append-system-prompt", UNATTENDED, "--settings", '{"fileCheckpointingEnabled": false, "autoMemoryEnabled": false}']
        if self.model_name:
            command += ["--model", self.model_name]
        try:
            await self.exec_as_agent(environment, SCRIPT.format(logs=logs, command=shlex.join(command + self.flags)), env=self.variables())
        except asyncio.CancelledError:  # Its time is up, so it must not work on during the check.
            await environment.exec(f"kill $(cat {logs}/pid)")
            raise

    def variables(self) -> dict[str, str]:
        """Returns the container's: only the key and the address of the model's own provider go there."""
        provider, has_provider, _ = (self.model_name or "").partition("/")
        prefix = provider.removesuffix("-chat").upper() if has_provider else "ANTHROPIC"
        variables = {"IS_SANDBOX": "1", "REIN_CONFIG_DIR": str(self.environment_logs_dir / "home")}
        for suffix in ("API_KEY", "AUTH_TOKEN", "BASE_URL", "HOST"):
            if value := self._get_env(f"{prefix}_{suffix}"):
                variables[f"{prefix}_{suffix}"] = value
        return variables

    def populate_context_post_run(self, context: AgentContext) -> None:
        output = self.logs_dir / "rein.jsonl"
        lines = output.read_text().split("\n")[:-1] if output.exists() else []
        for result in (json.loads(line) for line in lines if line.startswith('{"type":"result"')):
            models = result["modelUsage"].values()
            context.n_cache_tokens = sum(m["cacheReadInputTokens"] for m in models)
            context.n_input_tokens = sum(m["inputTokens"] + m["cacheReadInputTokens"] + m["cacheCreationInputTokens"] for m in models)
            context.n_output_tokens = sum(m["outputTokens"] for m in models)
            context.cost_usd = result["total_cost_usd"]
