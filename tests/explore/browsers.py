"""Drives Chromium and Firefox alike, through Selenium. Each browser and its driver are found on PATH."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 700}

_QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
_DARK = 0  # Firefox's code. It shows the dark theme, and Chromium the light one.

# Runs before each page. The page's security policy forbids every request, so an attempt is a violation.
_WATCH_FOR_FAULTS = """() => {
    window.faults = [];
    addEventListener("error", (event) => faults.push(event.message));
    addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
    addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
}"""


def _program(*names):
    """Given a path, Selenium never tries to download anything."""
    for name in names:
        if path := shutil.which(name):
            return path
    raise FileNotFoundError(f"the browser tests need {names[0]} on PATH")


def _chromium():
    options = webdriver.ChromeOptions()
    options.enable_bidi = True
    options.binary_location = os.environ.get("CHROMIUM") or _program("chromium", "chromium-browser", "google-chrome")
    for argument in ["--headless", "--disable-gpu", "--disable-quic", "--hide-scrollbars", *_QUIET_CHROMIUM]:
        options.add_argument(argument)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # it does not start as root otherwise
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def _firefox():
    options = webdriver.FirefoxOptions()
    options.enable_bidi = True
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("layout.css.prefers-color-scheme.content-override", _DARK)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


BROWSERS = {"chromium": _chromium, "firefox": _firefox}


class Tab:
    """One browser's only tab. Elements are named by CSS selectors, and the first match is meant."""

    def __init__(self, browser):
        self.driver = BROWSERS[browser]()
        self.driver.script.pin(_WATCH_FOR_FAULTS)

    def close(self):
        self.driver.close()  # or quitting may wait ten seconds for the browser to hang up
        self.driver.quit()

    def open(self, path, size=DESKTOP, address=""):
        self.driver.get("about:blank")
        self.resize(size)
        self.driver.get(path.as_uri() + address)
        self.wait_until_ready()

    def resize(self, size):
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=size)

    def reload(self):
        self.driver.refresh()
        self.wait_until_ready()

    def wait_until_ready(self):
        self.wait_for("document.body.ariaBusy === 'false' || faults.length")
        assert not self.value("faults")

    def wait_for(self, expression):
        WebDriverWait(self.driver, 30, 0.03).until(lambda _: self.value(expression), expression)

    def value(self, expression, *arguments):
        """In a JavaScript expression, `all(selector)` is an array of the matches that are not hidden."""
        helper = (
            "const all = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());"
        )
        return self.driver.execute_script(f"{helper} return {expression}", *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.value("all(arguments[0]).map((e) => e.textContent.replaceAll('\\u00a0', ' '))", selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def boxes(self, selector):
        return self.value("all(arguments[0]).map((e) => e.getBoundingClientRect().toJSON())", selector)

    def click(self, selector):
        """Scrolls it to the middle first, as the controls cover the top."""
        target = self.find(selector)
        self.value("arguments[0].closest('nav') || arguments[0].scrollIntoView({ block: 'center' })", target)
        target.click()

    def press(self, *keys):
        ActionChains(self.driver, 0).send_keys(*keys).perform()

    def type_over(self, selector, text):
        self.click(selector)
        self.value("document.activeElement.select()")
        self.press(text or Keys.BACKSPACE)

    def select(self, selector, text):
        self.value("arguments[0].scrollIntoView({ block: 'center' })", self.find(selector))
        Select(self.find(selector)).select_by_visible_text(text)

    def has_focus(self, selector):
        return self.driver.switch_to.active_element == self.find(selector)

    # The rest knows the explorer's page.

    def seek(self, time):
        self.value("(scrub.value = arguments[0], scrub.dispatchEvent(new Event('input')))", time)

    def time(self):
        return self.value("Number(scrub.value)")

    def board(self):
        return self.value("document.querySelector('.board canvas').toDataURL()")

    def probabilities(self):
        """The first player's, in the order shown."""
        cells = self.value("all('.panel:first-child .bar').map((e) => [e.dataset.of, e.dataset.probability])")
        return {name: float(probability) for name, probability in cells if probability}
