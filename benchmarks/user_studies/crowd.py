"""Simulated participants who are all in one study with three conditions at once, over HTTP.

    python -m benchmarks.user_studies.crowd [--people 200] [--pause 10] [--questions 10] [--workers 1]

They arrive within one pause, and each thinks for about that many seconds before a step. A turn is timed from
the request to the next screen's reply. The study is in SQLite, with four parameters and galleries of four.
"""

import argparse
import asyncio
import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import httpx
import numpy as np

import dialin
from benchmarks.speed.web_click import serving
from dialin.evaluation.records import records_of
from dialin.protocol import Protocol

TARGET_MS = 200
TLS = httpx.create_ssl_context()  # unused, but slow to make for each client
FILE = """
feedback = { kind = "best-of", k = 4 }
space = { w = [0, 1, 2, 3], x = { low = 0, high = 1 }, y = { low = 0, high = 1 }, z = { low = 0, high = 1 } }
[page]
show_best = false
conditions = { pooled = {}, alone = { pool = false }, control = { acquisition = "random" } }
stages = [{ kind = "tune", questions = %d }, { kind = "rate", designs = ["best"] }]
"""


async def participate(invitation: str, number: int, pause: float) -> list[float]:
    page, token = invitation.split("#token=")
    rng, waits = np.random.default_rng(number), []
    favourite = np.array([0.3, 0.7, 0.5]) + rng.normal(0, 0.1, 3)
    async with httpx.AsyncClient(
        base_url=page.replace("/studies/", "/api/studies/"), timeout=300, verify=TLS
    ) as http:

        async def post(route: str, **body: Any) -> Any:
            reply = await http.post(route, json=body, headers={"Authorization": f"Bearer {token}"})
            return reply.raise_for_status().json()

        await asyncio.sleep(rng.uniform(0, pause))
        token, step = (await post("join", key=f"simulated person {number}"))["token"], None
        while True:
            start = time.perf_counter()
            trial = (await post("turn", step=step))["trial"]
            waits.append(1000 * (time.perf_counter() - start))
            if trial is None:
                return waits
            await asyncio.sleep(rng.uniform(0.5, 1.5) * pause)
            options = np.array([[each[name] for name in "xyz"] for each in trial["options"]])
            miss = np.linalg.norm(options - favourite, axis=1) + rng.normal(0, 0.05, len(options))
            step = {
                "do": "answer",
                "trial": trial["id"],
                "answer": "ABCD"[miss.argmin()] if len(miss) > 1 else 4,
            }


async def crowd(link: str, people: int, pause: float) -> list[list[float]]:
    async with httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(retries=10), timeout=60) as http:
        await http.get(link)
    return await asyncio.gather(*(participate(link, number, pause) for number in range(people)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=200)
    parser.add_argument("--pause", type=float, default=10)
    parser.add_argument("--questions", type=int, default=10)
    parser.add_argument("--workers", default="1")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "crowd.toml")).write_text(FILE % arguments.questions, encoding="utf-8")
        with serving("serve", str(file), "--workers", arguments.workers) as links:
            waits = np.concatenate(
                asyncio.run(crowd(links["Participants"], arguments.people, arguments.pause))
            )
        history = dialin.Study.open(file).journal.snapshot()
    sizes = Counter(
        each.order for each in records_of(history, Protocol.stored(history)) if each.status == "finished"
    )
    median, high = np.percentile(waits, [50, 95])
    print(f"finished in each condition: {sorted(sizes.values())}")
    print(f"{len(waits)} turns  median {median:.0f} ms  95th {high:.0f} ms (target {TARGET_MS})")
    used = os.times().children_user + os.times().children_system
    print(f"the server's processor time, with its start: {1000 * used / len(waits):.0f} ms a turn")


if __name__ == "__main__":
    main()
