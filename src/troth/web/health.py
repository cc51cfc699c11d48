"""Health, readiness and Prometheus metrics. None needs a key, so none shows any content."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from troth.model.errors import Unavailable
from troth.runtime.home import Home
from troth.store.queries import head
from troth.web.calls import in_thread, json_response

_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    """Used only on the event loop's thread."""

    def __init__(self) -> None:
        self._answers: Counter[tuple[str, int]] = Counter()
        self._buckets: dict[str, list[int]] = defaultdict(lambda: [0] * (len(_BOUNDS) + 1))
        self._seconds: dict[str, float] = defaultdict(float)

    def record(self, route: str, status: int, seconds: float) -> None:
        self._answers[route, status] += 1
        self._buckets[route][bisect_left(_BOUNDS, seconds)] += 1
        self._seconds[route] += seconds

    def lines(self) -> Iterator[str]:
        yield "# TYPE troth_requests_total counter"
        for (route, status), count in self._answers.items():
            yield f'troth_requests_total{{route="{route}",status="{status}"}} {count}'
        yield "# TYPE troth_request_seconds histogram"
        for route, counts in self._buckets.items():
            for bound, count in zip((*_BOUNDS, "+Inf"), accumulate(counts), strict=True):
                yield f'troth_request_seconds_bucket{{route="{route}",le="{bound}"}} {count}'
            yield f'troth_request_seconds_sum{{route="{route}"}} {self._seconds[route]:.6f}'
            yield f'troth_request_seconds_count{{route="{route}"}} {sum(counts)}'


def _gauges(home: Home) -> dict[str, int]:
    with suppress(Unavailable), home.backend.reading() as db:
        return {
            "store_up": 1,
            "journal_entries": head.read(db).seq,
            "embeddings_pending": home.index.status(db).pending,
        }
    return {"store_up": 0}


async def alive(request: Request) -> Response:
    return json_response(b'{"status":"ok"}')


async def ready(request: Request) -> Response:
    if not (await in_thread(lambda: _gauges(request.app.state.home)))["store_up"]:
        raise Unavailable("server.not_ready", "The store cannot be read.", "Run `troth doctor`.")
    return json_response(b'{"status":"ok","ready":true}')


async def metrics(request: Request) -> Response:
    gauges = await in_thread(lambda: _gauges(request.app.state.home))
    lines = [f"# TYPE troth_{name} gauge\ntroth_{name} {value}" for name, value in gauges.items()]
    lines += request.app.state.metrics.lines()
    return Response("\n".join(lines) + "\n", media_type="text/plain; version=0.0.4")


ROUTES = [Route("/healthz", alive), Route("/readyz", ready), Route("/metrics", metrics)]
