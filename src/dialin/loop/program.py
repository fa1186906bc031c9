"""A program as the function: parameters go into its arguments, and its last line of output is the result."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from typing import Any

from dialin.details import DETAILS
from dialin.errors import Error, Invalid, finite, hint, shown, table
from dialin.loop.attempt import Result, WorkerLost
from dialin.records import Spec

TAIL_BYTES = 65_536
# Ended from outside: SIGHUP, SIGINT, SIGKILL or SIGTERM, also as a shell reports them; Ctrl-C on Windows.
_KILLED = {-1, -2, -9, -15, 129, 130, 137, 143, 0xC000013A}
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


class Program:
    def __init__(self, command: Sequence[str], spec: Spec, timeout: float | None = None) -> None:
        self._command, self._spec, self._timeout = list(command), spec, timeout
        self._processes: set[subprocess.Popen[bytes]] = set()
        self._lock, self._stopped = threading.Lock(), False
        if timeout is not None and finite("--timeout", timeout) <= 0:
            raise Invalid(f"--timeout must be above 0; got {timeout}.")
        if not command or not (shutil.which(command[0]) or "{" in command[0]):
            raise Invalid(
                f"There is no program {shown(command[0] if command else '')} to run. Give the program and "
                "each argument as words of their own after --, such as: -- python train.py --rate {rate}"
            )
        named = {name for argument in command for name in _PLACEHOLDER.findall(argument)}
        self._names = [*spec.space.vectors, *spec.space.names]
        if unused := [name for name in spec.space.declared if name not in named]:
            for argument in command:
                alone = re.fullmatch(r"(?:[\w-]+=)?\{([\w -]+)\}", argument)
                if alone and alone[1] not in self._names:
                    raise Invalid(
                        f"The command has {{{alone[1]}}}, which is no parameter. {hint(alone[1], unused)}"
                    )

    def arguments(self, params: dict[str, Any]) -> list[str]:
        """Other braces are left alone. An absent parameter is empty, and `--name={absent}` is left out."""
        params = params | self._spec.space.flat(params)
        absent = tuple(f"={{{name}}}" for name in self._names if name not in params)

        def value(match: re.Match[str]) -> str:
            if match[1] not in self._names:
                return match[0]
            return each if isinstance(each := params.get(match[1], ""), str) else json.dumps(each)

        return [_PLACEHOLDER.sub(value, word) for word in self._command if not word.endswith(absent)]

    def __call__(self, trial_id: int, params: dict[str, Any]) -> Result:
        environment = os.environ | {"DIALIN_TRIAL": str(trial_id), "DIALIN_PARAMS": json.dumps(params)}
        # A file, not a pipe: output of any length costs no memory, and a child left behind blocks nothing.
        with tempfile.TemporaryFile() as output:
            status = self._run(self.arguments(params), environment, output)
            output.seek(max(output.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
            lines = output.read().decode("utf-8-sig", errors="replace").strip().splitlines()
        if status in _KILLED or (status and self._stopped):
            raise WorkerLost(f"the program was ended from outside, with status {status}")
        if status:
            raise Error(f"The program ended with status {status}.")
        return self._result(lines[-1].strip() if lines else "")

    def _run(self, arguments: list[str], environment: dict[str, str], output: Any) -> int:
        # By itself, Windows finds only .exe files, and looks beside this Python before it looks on PATH.
        arguments[0] = shutil.which(arguments[0]) or arguments[0]
        if arguments[0].lower().endswith((".bat", ".cmd")):  # Windows hands these to its shell, unescaped
            for word in filter(re.compile(r'[&|<>^%!"\r\n]').search, arguments[1:]):
                raise Invalid(f"A batch file would read {shown(word)} as commands. Run the program itself.")
        with self._lock:
            if self._stopped:
                raise WorkerLost("the run was stopped")
            process = subprocess.Popen(
                arguments, stdin=subprocess.DEVNULL, stdout=output, env=environment, start_new_session=True
            )
            self._processes.add(process)
        try:
            return process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            raise Error(f"The program took more than {self._timeout:g} seconds.") from None
        finally:
            _end(process)
            with self._lock:
                self._processes.remove(process)

    def stop(self) -> None:
        """End the programs that are running, and start no more."""
        with self._lock:
            self._stopped = True
            for process in self._processes:
                _end(process)

    def _result(self, line: str) -> Result:
        if not line.startswith("{"):
            answer = self._spec.feedback.parse(line)
            if isinstance(answer, str):
                raise Invalid(
                    f"The program's last line of output must be the result alone; got {shown(line)}."
                )
            return Result(answer)
        try:
            keys = json.loads(line)
        except ValueError as error:
            raise Invalid(f"The program's last line is not JSON ({error}); got {shown(line)}.") from None
        if "answer" not in keys or "answer" in self._spec.signs:
            return Result(keys)
        table("The program's result", keys, ["answer", "params", *DETAILS])
        return Result(keys.pop("answer"), **keys)


def _end(process: "subprocess.Popen[bytes]") -> None:
    """End the program, if it still runs, and whatever it started."""
    if process.poll() is not None:
        return
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
