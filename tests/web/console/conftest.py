import re
import shutil
from contextlib import ExitStack

import httpx2
import pytest
from tls_proxy import tls_proxy

_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Visitor(httpx2.Client):
    """Plain HTTP with a cookie jar."""

    def log_in(self, key, **more):
        return self.post("/ui/login", data={"key": key, **more})

    def submit(self, path, **form):
        csrf = re.search(r'name="csrf" value="(\w+)"', self.get("/ui/inbox").text)[1]
        return self.post(path, data={"csrf": csrf, **form})

    @property
    def logged_in(self):
        return {200: True, 303: False}[self.get("/ui/workareas").status_code]


@pytest.fixture
def visit(served):
    """A new visitor to the test's server, or to the one at `url`."""
    with ExitStack() as stack:
        yield lambda url=served.url, **options: stack.enter_context(
            Visitor(base_url=url, trust_env=False, verify=False, **options)
        )


@pytest.fixture
def link(served, memory):
    """The owner's one-time link."""
    return f"{served.url}/ui/login?link={memory.login_link().token}"


@pytest.fixture
def owner(visit, link):
    visitor = visit()
    visitor.get(link)
    return visitor


@pytest.fixture
def anas_key(memory):
    return memory.issue_key("ana", person="ana", role="reviewer", held_by="human").key


@pytest.fixture(params=["direct", "behind TLS"])
def console(request, served, tmp_path):
    """The console's address."""
    if request.param == "direct":
        yield f"{served.url}/ui"
    else:
        with tls_proxy(served.port, tmp_path) as url:
            yield f"{url}/ui"


# For a module only: while Playwright runs, its thread can start no other event loop.
@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs `chromium` on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_FLAGS)


@pytest.fixture
def browse(chromium):
    """Opens an address in a fresh profile. A script error or a breach of the content policy
    fails the test, and so does a request to any server but that one."""
    faults = []
    with ExitStack() as stack:

        def open_page(url, **options):
            page = stack.enter_context(chromium.new_context(**options)).new_page()
            own = url[: url.index("/ui") + 3]
            page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
            page.goto(url)
            return page

        yield open_page
    assert faults == []
