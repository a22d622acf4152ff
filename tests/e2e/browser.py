"""Drives the web page in headless Chromium, as a user would."""

import json
import re
import shutil
from urllib.parse import parse_qsl, urlencode, urlsplit

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.select import Select

from served import Served, serve
from support import wait_until

WINDOW = (1400, 900)
# Settled when a frame has passed, in which sizes are observed, and nothing is being asked for.
SETTLE = """
const done = arguments[0];
let calm = 0;
(function check() {
  calm = document.body?.dataset.state === "ready" ? calm + 1 : 0;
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


def served_url(running):
    return Served(running).url


class Page:
    """One test's use of the browser. Every action waits until the page has settled.

    A target is a CSS selector, of which only visible matches count, or an element. A test fails if
    the console has an error, or if the page has asked anything of another host.
    """

    def __init__(self, driver, sonde):
        self.driver = driver
        self.sonde = sonde
        self.server = None
        self.url = None
        self.expected_errors = []  # regular expressions
        self._origins = set()
        self._requests = []
        self.prefer("light")

    def serve(self, *arguments, **state):
        """Starts `sonde web` on these sources and options, and opens it in this state."""
        served = serve(self.sonde, *arguments)
        self.server = served.running
        return self.open(served.url, **state)

    def open(self, url=None, **state):
        """Loads the page afresh, by default from the same server."""
        self.url = url or self.url
        self._origins.add(urlsplit(self.url).netloc)
        separator = "&" if "?" in self.url else "?"
        self.driver.get(self.url + (separator + urlencode(state) if state else ""))
        return self.settle()

    def open_file(self, path):
        """Loads a file that stands alone, and so has nothing to wait for."""
        self.driver.get(path.as_uri())
        return self

    def settle(self):
        if self.driver.current_url.startswith("http"):
            self.driver.execute_async_script(SETTLE)
        return self

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    @property
    def state(self):
        """The URL's. After a run of rapid changes it lags, so wait_until() what is expected."""
        state = dict(parse_qsl(urlsplit(self.driver.current_url).query))
        state.pop("token", None)
        return state

    def _visible(self, selector, then=""):
        matches = "[...document.querySelectorAll(arguments[0])]"
        shown = ".filter((e) => e.checkVisibility({visibilityProperty: true}))"
        return self.script(f"return {matches}{shown}{then}", selector)

    def all(self, selector):
        return self._visible(selector)

    def texts(self, selector):
        return self._visible(selector, ".map((e) => (e.innerText ?? e.textContent).trim())")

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
        texts = self.texts(target)
        assert texts and text in (None, *texts), (target, text, texts)
        return self.all(target)[0 if text is None else texts.index(text)]

    def _pointer_at(self, target, at=None):
        """`at` is in pixels from the top left corner. The default is the middle."""
        element = self.find(target)
        reveal = "" if at else "arguments[0].scrollIntoView({block: 'nearest'});"
        box = self.script(f"{reveal} return arguments[0].getBoundingClientRect()", element)
        x, y = at or (box["width"] / 2, box["height"] / 2)
        return round(box["x"] + x), round(box["y"] + y)

    def _moved_to(self, target, at):
        actions = ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(*self._pointer_at(target, at))
        actions.w3c_actions.key_action.pause()
        return actions

    def _perform(self, actions):
        actions.perform()
        return self.settle()

    def hover(self, target, at=None):
        return self._perform(self._moved_to(target, at))

    def click(self, target, text=None, at=None):
        return self._perform(self._moved_to(self.find(target, text), at).click())

    def double_click(self, target, text=None, at=None):
        return self._perform(self._moved_to(self.find(target, text), at).double_click())

    def right_click(self, target, text=None, at=None):
        return self._perform(self._moved_to(self.find(target, text), at).context_click())

    def drag(self, target, start, end):
        x, y = end[0] - start[0], end[1] - start[1]
        actions = self._moved_to(target, start).click_and_hold().move_by_offset(x // 2, y // 2)
        return self._perform(actions.move_by_offset(x - x // 2, y - y // 2).release())

    def wheel(self, target, delta_y, at=None, delta_x=0, ctrl=False):
        x, y = self._pointer_at(target, at)
        count = "addEventListener('wheel', () => (window.hasWheeled = true), {capture: true})"
        self.script(f"window.hasWheeled = false; {count}")
        event = {"type": "mouseWheel", "x": x, "y": y, "deltaX": delta_x, "deltaY": delta_y}
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {**event, "modifiers": 2 * ctrl})
        wait_until(lambda: self.script("return window.hasWheeled"))
        return self.settle()

    def press(self, *keys):
        """Sends text, or selenium's Keys, to whatever has the focus."""
        return self._perform(ActionChains(self.driver).send_keys(*keys))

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
        self.script("window.hasMoved = false; onpopstate = () => (window.hasMoved = true)")
        self.script("history.back()")
        wait_until(lambda: self.script("return window.hasMoved"))
        return self.settle()

    def reload(self):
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
