"""The system's own Firefox, headless, driven by Mozilla's Marionette client."""

import json
import os
import shutil
import subprocess
import time

from marionette_driver.errors import MarionetteException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.postgres import free_port

PATIENCE = 60  # seconds
# With no proxy and no look-up of names, only the tests' servers at 127.0.0.1 are in reach.
OFFLINE = {
    "network.proxy.type": 0,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "datareporting.policy.dataSubmissionEnabled": False,
}
QUICK = {"dom.ipc.processPrelaunch.enabled": False, "ui.prefersReducedMotion": 1, "browser.startup.page": 0}


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


class Firefox:
    """One visitor, with a profile of their own. Each call waits for what it needs. `driver` does the rest."""

    def __init__(self, program, profile):
        profile.mkdir()
        preferences = OFFLINE | QUICK | {"marionette.port": (port := free_port())}
        lines = [
            f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items()
        ]
        (profile / "user.js").write_text("\n".join(lines), encoding="utf-8")
        self.process = subprocess.Popen(
            [program, "--headless", "--marionette", "--no-remote", "--profile", profile],
            env=os.environ | {"HOME": str(profile)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.driver = Marionette("127.0.0.1", port=port)
        try:
            self.driver.start_session({"acceptInsecureCerts": True}, timeout=PATIENCE)
        except BaseException:
            self.process.kill()
            raise

    def close(self):
        self.driver.delete_session(send_request=False)
        self.process.terminate()
        self.process.wait()

    def goto(self, link):
        self.driver.navigate(link)

    def reload(self):
        self.driver.refresh()

    def resize(self, width, height):
        """Firefox makes no window narrower than about 500 pixels."""
        self.driver.set_window_rect(width=width, height=height)

    def evaluate(self, expression):
        return self.driver.execute_script(f"return ({expression})", sandbox=None)

    def until(self, expression):
        """The first true value of this JavaScript, or of this Python function."""
        deadline, problem = time.monotonic() + PATIENCE, None
        while time.monotonic() < deadline:
            try:
                if value := expression() if callable(expression) else self.evaluate(expression):
                    return value
            except MarionetteException as error:  # as while a page is replaced
                problem = error
            time.sleep(0.05)
        raise AssertionError(f"Never true: {expression}. {problem or ''}\nThe page says: {self.text()}")

    def text(self):
        """What can be seen on the page."""
        return self.evaluate("document.body.innerText")

    def sees(self, words):
        self.until(f"document.body.innerText.includes({json.dumps(words)})")

    def find(self, selector, words=""):
        """The first element that matches, shows, is enabled and has these words."""
        return self.until(
            f"[...document.querySelectorAll({json.dumps(selector)})].find((each) => each.checkVisibility()"
            f" && !each.disabled && each.textContent.includes({json.dumps(words)}))"
        )

    def click(self, selector, words=""):
        self.find(selector, words).click()

    def press(self, *keys):
        """Each is text to type, or the name of one of `Keys`, such as "ENTER" or "ARROW_LEFT"."""
        typing = self.driver.actions.sequence("key", "keyboard")
        typing.send_keys("".join(getattr(Keys, key, key) for key in keys)).perform()

    def screenshot(self, path):
        with path.open("wb") as file:
            self.driver.save_screenshot(file)
