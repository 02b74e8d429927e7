"""Headless Chromium, which reaches nothing but loopback."""
from typing import Any

from .process import wait_until


class Browser:
    def __init__(self) -> None:
        # Imported here because only the full set of packages has it.
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service

        options = webdriver.ChromeOptions()
        for flag in ["headless=new", "no-sandbox", "disable-dev-shm-usage", "disable-gpu", "window-size=1440,900",
                     "no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
            options.add_argument(f"--{flag}")
        options.accept_insecure_certs = True
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        self._actions = webdriver.ActionChains

    def open(self, address: str) -> None:
        """Loads it anew, with the pointer in a corner, even if only the part after # differs."""
        self.driver.get("about:blank")
        self.driver.get(address)
        self.point_at("h1")

    def each(self, selector: str, expression: str = "element.textContent") -> list[Any]:
        script = f"return [...document.querySelectorAll(arguments[0])].map((element) => {expression})"
        return list(self.driver.execute_script(script, selector))

    def wait_for(self, selector: str, texts: list[str] | None = None) -> list[str]:
        """Until something matches, with these texts if they are given."""
        def found() -> list[str]:
            now = self.each(selector)
            return now if texts is None or now == texts else []

        return wait_until(found, f"{selector} to show {texts or 'anything'}")

    def wait_for_refresh(self) -> None:
        """Until the page has shown answers that it asked for after this call."""
        script = "return answeredAt"
        for _ in range(2):
            before = self.driver.execute_script(script)
            wait_until(lambda: self.driver.execute_script(script) > before, "the page to refresh")

    def element(self, selector: str) -> Any:
        self.wait_for(selector)
        return self.driver.find_element("css selector", selector)

    def point_at(self, selector: str) -> None:
        self._actions(self.driver, duration=0).move_to_element(self.element(selector)).perform()

    def click_in_place(self) -> None:
        self._actions(self.driver, duration=0).click().perform()

    def press(self, keys: str) -> None:
        self._actions(self.driver, duration=0).send_keys(keys).perform()

    def errors(self) -> list[str]:
        """Since the last call: what scripts threw and the page's policy refused, but not failed requests."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]
