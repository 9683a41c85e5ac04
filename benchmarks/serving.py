"""What ``serve`` adds to a call, and its rate under load, with a default model of Scene-15."""

import asyncio
import re
import time
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from statistics import median

import featcomb_app
from benchmarks import datasets
from benchmarks.measuring import SCRATCH, featcomb, run_parts, seconds, show
from benchmarks.servers import Server, started

CALLS, CLIENTS, REQUESTS = 400, 32, 20_000


@cache
def _model() -> Path:
    featcomb("train", datasets.root() / "scene15/train", "-o", SCRATCH / "serving.model")
    return SCRATCH / "serving.model"


def _images() -> list[bytes]:
    return [path.read_bytes() for path in datasets.images_in(datasets.root() / "scene15/test").paths]


def latency() -> None:
    model, images = featcomb_app.load(_model()), _images()[::7][:CALLS]
    model.classify(images[:20])
    with started("serve", _model()) as server:
        calls = partial(model.classify, top=1), partial(server.ask, "/classify")
        times = [[seconds(partial(call, image)) for call in calls] for image in images]
    python, served = (1000 * median(column) for column in zip(*times, strict=True))
    show("Median of one image", f"Python {python:.1f} ms, serve {served:.1f} ms: {served - python:+.1f} ms")


async def _flood(server: Server, images: list[bytes]) -> tuple[int, list[float]]:
    """The failures, and the memory after each tenth. The client is bare, as it shares the cores."""
    work, failures, memory = zip(range(1, REQUESTS + 1), cycle(images)), [], []

    async def client() -> None:
        reader, writer = await asyncio.open_connection(server.address.hostname, server.address.port)
        for number, image in work:
            head = f"POST /classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(image)}\r\n\r\n"
            writer.write(head.encode() + image)
            answer = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", answer)[1]))
            if not answer.startswith(b"HTTP/1.1 200"):
                failures.append(number)
            if number % (REQUESTS // 10) == 0:
                memory.append(server.megabytes)
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return len(failures), memory


def load() -> None:
    images, out = _images(), SCRATCH / "serving.csv"
    labelling = (
        len(images)
        / featcomb("label", _model(), datasets.root() / "scene15/test", "-o", out, "--overwrite").seconds
    )
    with started("serve", _model()) as server:
        start = time.perf_counter()
        failures, memory = asyncio.run(_flood(server, images))
        rate = REQUESTS / (time.perf_counter() - start)
    show(f"{CLIENTS} clients, {REQUESTS} requests", f"{rate:.0f} a second, {failures} failed")
    show("label, as a whole command", f"{labelling:.0f} a second; serve has {rate / labelling:.0%} of that")
    show("MB after each tenth", " ".join(f"{value:.0f}" for value in memory))


if __name__ == "__main__":
    run_parts(__doc__, {"latency": latency, "load": load})
