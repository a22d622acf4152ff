"""Drives the web page in headless Chromium, as a user would."""

import json
import re
import shutil
from urllib.parse import parse_qsl, urlencode, urlsplit

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.select import Select

from served import serve
from support import wait_until

WINDOW = (1400, 900)
CTRL = 2
TEXT = "(e.innerText ?? e.textContent).trim()"
# Settled when frames have passed, in which sizes are observed, and nothing is being asked for.
# A file asks for nothing.
SETTLE = """
const done = arguments[0];
let calm = 0;
(function check() {
  const isReady = location.protocol === "file:" || document.body?.dataset.state === "ready";
  calm = isReady ? calm + 1 : 0;
  if (calm > 3) done();
  else requestAnimationFrame(check);
})();
"""


def start_chromium(directory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in (
        "--headless=new",
        "--no-sandbox",  # which cannot be had as root, or in most containers
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-smooth-scrolling",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
        f"--user-data-dir={directory}",
    ):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE", "performance": "INFO"})
    options.add_experimental_option("perfLoggingPrefs", {"enablePage": False})
    options.ignore_local_proxy_environment_variables()
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    driver.set_script_timeout(100)
    width, height = WINDOW
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    return driver


class Page:
    """One test's use of the browser. Every action waits until the page has settled.

    A target is a CSS selector, of which only visible matches count, or an element. A test fails if
    the console has an error, or if the page has asked anything of another host.
    """

    def __init__(self, driver, sonde):
        self.driver = driver
        self.sonde = sonde
        self.server = None
        self.expected_errors = []  # regular expressions
        self._origins = set()
        self._requests = []
        self.prefer("light")

    def serve(self, *arguments, **state):
        """Starts `sonde web` on these sources and options, and opens it in this state."""
        served = serve(self.sonde, *arguments)
        self.server = served.running
        return self.open(served.url, **state)

    def open(self, url, **state):
        self._origins.add(urlsplit(url).netloc)
        separator = "&" if "?" in url else "?"
        self.driver.get(url + (separator + urlencode(state) if state else ""))
        return self.settle()

    def jump(self, **state):
        """Replaces the whole state as Forward would, which costs far less than a load."""
        token = dict(parse_qsl(urlsplit(self._url()).query))["token"]
        move = "history.pushState(null, '', arguments[0]); dispatchEvent(new Event('popstate'))"
        self.script(move, "?" + urlencode({"token": token, **state}))
        return self.settle()

    def open_file(self, path):
        """Loads a file that stands alone."""
        self.driver.get(path.as_uri())
        return self.settle()

    def settle(self):
        self.driver.execute_async_script(SETTLE)
        return self

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def _url(self):
        """Waits until it has caught up with any run of rapid changes."""
        return wait_until(lambda: self.script("return !document.body.dataset.url && location.href"))

    @property
    def state(self):
        state = dict(parse_qsl(urlsplit(self._url()).query))
        state.pop("token", None)
        return state

    def _visible(self, selector, then=""):
        matches = "[...document.querySelectorAll(arguments[0])]"
        shown = ".filter((e) => e.checkVisibility({visibilityProperty: true}))"
        return self.script(f"return {matches}{shown}{then}", selector)

    def all(self, selector):
        return self._visible(selector)

    def texts(self, selector):
        return self._visible(selector, f".map((e) => {TEXT})")

    def text(self, selector="main"):
        return "\n".join(self.texts(selector))

    def rows(self, table="main table"):
        """The text of each cell of each row."""
        cells = ".map((row) => [...row.cells].map((cell) => cell.innerText.trim()))"
        return self._visible(f"{table} tbody tr", cells)

    def find(self, target, text=None):
        """The first match, or the first that has exactly this text."""
        if not isinstance(target, str):
            return target
        matches = self._visible(target, f".map((e) => [{TEXT}, e])")
        found = [element for shown, element in matches if text in (None, shown)]
        assert found, (target, text, [shown for shown, _ in matches])
        return found[0]

    def _pointer_at(self, target, at=None):
        """`at` is in pixels from the top left corner. The default is the middle."""
        element = self.find(target)
        reveal = "" if at else "arguments[0].scrollIntoView({block: 'nearest'});"
        box = self.script(f"{reveal} return arguments[0].getBoundingClientRect()", element)
        x, y = at or (box["width"] / 2, box["height"] / 2)
        return round(box["x"] + x), round(box["y"] + y)

    def _mouse(self, kind, point, **details):
        """WebDriver would tell a double click from two single ones by the clock."""
        event = {"type": kind, "x": point[0], "y": point[1], **details}
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def hover(self, target, at=None):
        self._mouse("mouseMoved", self._pointer_at(target, at))
        return self.settle()

    def click(self, target, text=None, at=None, button="left", count=1, ctrl=False):
        point = self._pointer_at(self.find(target, text), at)
        self._mouse("mouseMoved", point)
        for number in range(1, count + 1):
            for kind in "mousePressed", "mouseReleased":
                self._mouse(kind, point, button=button, clickCount=number, modifiers=CTRL * ctrl)
            self.settle()
        return self

    def drag(self, target, start, end):
        start, end = (self._pointer_at(target, at) for at in (start, end))
        self._mouse("mouseMoved", start)
        self._mouse("mousePressed", start, button="left", clickCount=1)
        for point in [(a + b) // 2 for a, b in zip(start, end)], end:
            self._mouse("mouseMoved", point, button="left", buttons=1)
        self._mouse("mouseReleased", end, button="left", clickCount=1)
        return self.settle()

    def wheel(self, target, delta_y, at=None):
        point = self._pointer_at(target, at)
        count = "addEventListener('wheel', () => (window.hasWheeled = true), {capture: true})"
        self.script(f"window.hasWheeled = false; {count}")
        self._mouse("mouseWheel", point, deltaX=0, deltaY=delta_y)
        wait_until(lambda: self.script("return window.hasWheeled"))
        return self.settle()

    def press(self, *keys):
        """Sends text, or selenium's Keys, to whatever has the focus."""
        ActionChains(self.driver).send_keys(*keys).perform()
        return self.settle()

    def type(self, target, text):
        """Replaces the text of a field."""
        self.script("arguments[0].focus(); arguments[0].select()", self.find(target))
        return self.press(text or webdriver.Keys.BACKSPACE)

    def choose(self, name, value):
        Select(self.find(f"select[name={name}]")).select_by_value(value)
        return self.settle()

    def tab(self, title):
        return self.click(".tabs a", title)

    def menu(self, label):
        return self.click(".menu button", label)

    def back(self):
        self._url()
        self.script("window.hasMoved = false; onpopstate = () => (window.hasMoved = true)")
        self.script("history.back()")
        wait_until(lambda: self.script("return window.hasMoved"))
        return self.settle()

    def reload(self):
        self._url()
        self.driver.refresh()
        return self.settle()

    def prefer(self, scheme):
        """Sets the system's colour scheme."""
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def screenshot(self, path):
        self.driver.save_screenshot(str(path))

    def _read_requests(self):
        events = (json.loads(e["message"])["message"] for e in self.driver.get_log("performance"))
        sent = (e["params"] for e in events if e["method"] == "Network.requestWillBeSent")
        urls = [urlsplit(request["request"]["url"]) for request in sent]
        self._requests += urls
        return urls

    def batches(self):
        """The verbs of each batch request since the last call."""
        queries = (parse_qsl(u.query) for u in self._read_requests() if u.path == "/api/batch")
        return [[text.partition("?")[0] for _, text in batch] for batch in queries]

    def close(self):
        if self.driver.current_url.startswith("http"):
            self.script("localStorage.clear()")
        self.driver.get("about:blank")
        errors = [entry["message"] for entry in self.driver.get_log("browser")]
        self._read_requests()
        hosts = {url.netloc for url in self._requests if url.scheme.startswith(("http", "ws"))}
        assert hosts <= self._origins
        assert [e for e in errors if not any(re.search(x, e) for x in self.expected_errors)] == []
