"""The status page, in headless Chromium."""
import shutil
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import Cluster, Dataset, tpc, wait_until

pytestmark = pytest.mark.full

MARKUP = "<img src=x onerror='document.title=1'>"
SHARED_CTE = f"""with "<i>c" as (select * from "<b>t" union all select * from s) -- {MARKUP}
select count(*) from "<i>c" c1 join "<i>c" c2 on c1.a = c2.b, range(1000000000000) r(i) where hash(i, c1.a) = 1"""


@pytest.fixture(scope="module")
def browser():
    # Imported here because only the full set of packages has it.
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    for flag in ["headless=new", "no-sandbox", "disable-dev-shm-usage", "disable-gpu", "window-size=1440,900",
                 "no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


def each(browser, selector, expression="element.textContent"):
    script = f"return [...document.querySelectorAll(arguments[0])].map((element) => {expression})"
    return browser.execute_script(script, selector)


def test_a_running_query_shows_its_graph_as_text_and_can_be_cancelled(browser, tmp_path):
    data = Dataset.create(tmp_path, workers=2)
    for index, name in enumerate(["<b>t", "s"]):
        data.add(name, "select i as a, i as b from range(1000) r(i)", on=[index])
    with ThreadPoolExecutor(1) as pool, Cluster(data) as cluster, cluster.new_session() as session:
        answer = pool.submit(session.rows, SHARED_CTE, cte_mode="colocated", join_strategy="shuffle", adaptive="off")
        browser.get(f"http://127.0.0.1:{cluster.http_port}/")
        wait_until(lambda: each(browser, "#timeline .task"), "finished tasks on the timeline")

        assert each(browser, "#query-title .state") == ["running"]
        assert each(browser, "#workers .state") == ["up", "up"]
        cte = each(browser, "#graph .node.cte text")
        assert cte[0] == "CTE <i>c" and cte[2:] == ["w0: sinks 1, sources 2", "w1: sinks 1, sources 2"]
        assert sum("CTE sink" in title for title in each(browser, "#graph .fragment .title")) == 2
        assert len(each(browser, "#graph .edge.cte")) >= 4

        assert MARKUP in each(browser, "#sql")[0] and "<b>t" in each(browser, "#graph")[0]
        assert not each(browser, "img, i, #graph b") and browser.title == "Skein"

        browser.find_element("id", "cancel").click()
        with pytest.raises(psycopg.errors.QueryCanceled):
            answer.result()
        wait_until(lambda: each(browser, "#query-title .state") == ["cancelled"], "the page to show the cancel")
        assert browser.get_log("browser") == []
        browser.get("about:blank")


def test_a_large_plan_has_every_fragment_and_no_overlap(browser):
    suite = tpc.Suite("tpcds", 1)
    with Cluster(suite.shared(2)) as cluster:
        plan = cluster.explain(suite.queries()[14], analyze=True)
        browser.get(f"http://127.0.0.1:{cluster.http_port}/")
        wait_until(lambda: each(browser, "#graph .fragment"), "the graph")
        assert len(each(browser, "#graph .fragment")) == len(plan["fragments"]) > 5
        boxes = each(browser, "#graph .box", "element.getBoundingClientRect().toJSON()")
        for index, box in enumerate(boxes):
            assert not any(box["left"] < other["right"] and other["left"] < box["right"] and
                           box["top"] < other["bottom"] and other["top"] < box["bottom"] for other in boxes[:index])
        assert browser.get_log("browser") == []
        browser.get("about:blank")
