"""Simulated participants in one study, each answering every 3 seconds, without and with a dashboard open.

    python -m benchmarks.speed.web_crowd [--people 50] [--seconds 30] [--workers 1] [--demo smoke]

Each makes the page's own calls: a turn, which is timed, and then the best so far. They do not draw; add
web_click.py's time in the browser for that. The dashboard is a real page in Chromium.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import numpy as np

from benchmarks.speed.web_click import chromium, serving_afresh
from dialin import demos

TARGET_MS, PAUSE = 500, 3
TLS = httpx.create_ssl_context()  # unused, but slow to make for each client


def participate(invitation: str, people: int, seconds: float, number: int) -> list[float]:
    page, token = invitation.split("#token=")
    rng = np.random.default_rng(number)
    api = page.replace("/studies/", "/api/studies/")
    with httpx.Client(base_url=api, timeout=120, verify=TLS) as client:
        time.sleep(PAUSE * number / people)
        client.headers["Authorization"] = f"Bearer {token}"
        joined = client.post("join", json={"key": f"simulated person {number}"}).raise_for_status().json()
        client.headers["Authorization"] = f"Bearer {joined['token']}"
        limits = {each["name"]: each["limits"] for each in client.get("page").json()["parameters"]}
        low, high = np.array(list(limits.values())).T
        favourite = np.random.default_rng(0).random(len(low)) + rng.normal(0, 0.15, len(low))
        trial, waits, began = client.post("turn").raise_for_status().json()["trial"], [], time.monotonic()
        for turn in range(1, int(seconds / PAUSE) + 1):
            time.sleep(max(began + turn * PAUSE - time.monotonic(), 0))
            options = (np.array([list(option.values()) for option in trial["options"]]) - low) / (high - low)
            miss = np.linalg.norm(options - favourite, axis=1) + rng.normal(0, 0.05, len(options))
            step = {"do": "answer", "trial": trial["id"], "answer": "ABCD"[miss.argmin()]}
            start = time.perf_counter()
            trial = client.post("turn", json={"step": step}).raise_for_status().json()["trial"]
            waits.append(1000 * (time.perf_counter() - start))
            client.get("leader").raise_for_status()
        return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--workers", default="1")
    parser.add_argument("--demo", default="smoke", choices=["smoke", "match", "spring"])
    arguments = parser.parse_args()
    command = ["serve", str(demos.study_file(arguments.demo)), "--workers", arguments.workers]
    highs = []
    for watched in (False, True):
        with (
            serving_afresh(*command) as links,
            chromium() as browser,
            ThreadPoolExecutor(arguments.people) as pool,
        ):
            while not _is_up(links["Participants"]):
                time.sleep(0.2)
            if watched:
                browser.new_page().goto(links["Dashboard"])
            one = partial(participate, links["Participants"], arguments.people, arguments.seconds)
            waits = np.concatenate(list(pool.map(one, range(arguments.people))))
        median, high = np.percentile(waits, [50, 95])
        highs.append(high)
        print(
            f"dashboard {'open' if watched else 'closed':6}  {len(waits)} answers  median {median:.0f} ms  "
            f"95th {high:.0f} ms  95th / target {high / TARGET_MS:.2f}"
        )
    print(f"95th with the dashboard / without: {highs[1] / highs[0]:.2f}")


def _is_up(link: str) -> bool:
    try:
        return httpx.get(link).is_success
    except httpx.TransportError:
        return False


if __name__ == "__main__":
    main()
