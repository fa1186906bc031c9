"""An A/B test's speed, each figure as a ratio to a baseline of the same run.

    python -m benchmarks.bandit.speed [memory] [http] [open] [--peer PYTHON] [--storage URL]

memory  `assign` against MABWiser's Thompson predict and partial_fit. PYTHON has mabwiser installed.
http    durable assignments against an empty endpoint of the same server, on 64 connections.
open    the time and memory to open a test of a million visitors, against one of a thousand.
"""

import argparse
import asyncio
import json
import multiprocessing
import secrets
import socket
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import dialin

CONNECTIONS, TOKEN = 64, secrets.token_hex(16)
MABWISER = """
import time
from mabwiser.mab import MAB, LearningPolicy
bandit = MAB(["A", "B"], LearningPolicy.ThompsonSampling())
bandit.fit(["A", "B"], [0, 1])
times = []
for _ in range(5):
    start = time.process_time()
    for visitor in range(2000):
        bandit.partial_fit([bandit.predict()], [int(visitor % 7 == 0)])
    times.append((time.process_time() - start) / 2000)
print(min(times))
"""


def seconds_a_visitor(visitors: int) -> float:
    """From an empty test, with the rewards and every update of the weights."""
    names, test = [f"visitor-{n}" for n in range(visitors)], dialin.Bandit(["A", "B"])
    start = time.process_time()
    for number, name in enumerate(names):
        test.assign(name)
        if number % 7 == 0:
            test.reward(name)
    return (time.process_time() - start) / visitors


def memory(peer: str) -> None:
    theirs = float(subprocess.check_output([peer, "-c", MABWISER]))
    for visitors in 2000, 20_000, 100_000:
        ours = min(seconds_a_visitor(visitors) for _ in range(3))
        times = f"{1e6 * ours:.1f} µs, MABWiser {1e6 * theirs:.0f} µs"
        print(f"assign, over {visitors:,} visitors: {times}: {theirs / ours:.1f}x as fast")


def serve(listener: socket.socket, storage: str) -> None:
    import uvicorn
    from fastapi import Response

    from dialin.web.app import create_app
    from dialin.web.served import ServedBandit

    async def empty() -> Response:
        return Response(b"{}")

    app = create_app([ServedBandit(dialin.Bandit(["A", "B"], name="speed", storage=storage), token=TOKEN)])
    app.post("/empty")(empty)
    app.router.routes.insert(0, app.router.routes.pop())  # matched first, so that it is truly the least work
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


async def requests_a_second(port: int, path: str, each: int) -> float:
    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for _ in range(each):
            body = json.dumps({"visitor": secrets.token_hex(8)})
            head = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}"
            writer.write(f"POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
            if b" 200 " not in (reply := await reader.readuntil(b"}")):
                raise RuntimeError(reply)
        writer.close()

    start = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(CONNECTIONS)))
    return CONNECTIONS * each / (time.perf_counter() - start)


def http(storage: str) -> None:
    with socket.create_server(("127.0.0.1", 0), backlog=CONNECTIONS) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        (server := multiprocessing.Process(target=serve, args=(listener, storage))).start()
        port, paths = listener.getsockname()[1], ["/empty", "/api/bandits/speed/assign"]
        try:
            rates = [[asyncio.run(requests_a_second(port, path, 40)) for path in paths] for _ in range(6)]
        finally:
            server.terminate()
            server.join()
    empty, assign = np.median(rates[1:], axis=0)
    print(f"HTTP: {assign:,.0f} durable assignments a second, empty {empty:,.0f}: {assign / empty:.2f}x")


def cost_to_open(path: Path, visitors: int) -> tuple[float, int]:
    test = dialin.Bandit(["A", "B"], storage=path)
    for start in range(0, visitors, 20_000):
        numbers = range(start, min(start + 20_000, visitors))
        with test.batch(numbers):
            for visitor in numbers:
                test.assign(visitor, at=visitor)
                if visitor % 20 == 0:
                    test.reward(visitor, at=visitor + 30)

    def first_use() -> float:
        start = time.process_time()
        opened = dialin.Bandit.open(path)
        opened.assign(visitors // 2)
        opened.summary()
        return time.process_time() - start

    seconds = min(first_use() for _ in range(20))
    tracemalloc.start()
    first_use()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def opening(folder: Path) -> None:
    small, large = (cost_to_open(folder / f"{visitors}.db", visitors) for visitors in (1000, 1_000_000))
    print(f"open: {1e3 * large[0]:.1f} ms for a million visitors: {large[0] / small[0]:.2f}x a thousand's")
    print(f"      {large[1] / 1e3:.0f} kB at the peak: {large[1] / small[1]:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["memory", "http", "open"])
    parser.add_argument("--peer", default=sys.executable)
    parser.add_argument("--storage", help="for http: a scratch database, in place of a temporary file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts = {
            "memory": lambda: memory(options.peer),
            "http": lambda: http(options.storage or f"{folder}/speed.db"),
            "open": lambda: opening(Path(folder)),
        }
        for part in options.parts:
            parts[part]()


if __name__ == "__main__":
    main()
