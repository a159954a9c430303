"""A Harbor environment for machines without Docker: each command runs in bubblewrap, over one scratch root."""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult

OWN = ("app", "logs", "tests", "installed-agent", "tmp", "root")


class Bubble(BaseEnvironment):
    @staticmethod
    def type():
        return "bubble"

    def _validate_definition(self):
        pass

    async def start(self, force_build):
        self.root, self.groups = Path(tempfile.mkdtemp()), []
        for name in OWN + ("logs/agent", "logs/verifier", "logs/artifacts"):
            (self.root / name).mkdir()

    async def stop(self, delete):
        for group in self.groups:
            try:
                os.killpg(group, 15)
            except ProcessLookupError:
                pass

    def inside(self, path):
        return self.root / str(path).lstrip("/")

    async def upload_file(self, source_path, target_path):
        shutil.copy(source_path, self.inside(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self.inside(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(self.inside(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self.inside(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        mounts = [word for name in OWN for word in ("--bind", str(self.root / name), "/" + name)]
        mounts += [word for name in ("usr", "bin", "lib", "lib64", "etc", "proc") for word in ("--ro-bind-try", "/" + name, "/" + name)]
        process = await asyncio.create_subprocess_exec(
            shutil.which("bwrap"), *mounts, "--dev", "/dev", "--chdir", cwd or "/app", "bash", "-c", command, start_new_session=True,
            env={"PATH": "/usr/bin:/bin", "HOME": "/root", **(env or {})}, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE)
        self.groups.append(process.pid)
        stdout, stderr = await process.communicate()
        return ExecResult(stdout=stdout.decode(), stderr=stderr.decode(), return_code=process.returncode)
