"""The status page, in headless Chromium. The shared cluster serves it over HTTPS, with a login."""
import contextlib
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import BINARY, Cluster, Dataset, tpc, wait_until
from harness.browser import Browser

pytestmark = pytest.mark.full

MARKUP = "<img src=x onerror='document.title=1'>"
SHARED_CTE = f"""with "<i>c" as (select * from "<b>t" union all select * from s) -- {MARKUP}
select count(*) from "<i>c" c1 join "<i>c" c2 on c1.a = c2.b, range(1000000000000) r(i) where hash(i, c1.a) = 1"""
ENDLESS = "select count(*) from s, range(1000000000000) r(i) where hash(i, a) = 1"
TAB, ENTER = "\ue004", "\ue007"


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    errors = chromium.errors()
    chromium.driver.get("about:blank")
    assert errors == []


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    root = tmp_path_factory.mktemp("page")
    data = Dataset.create(root, workers=2)
    for index, name in enumerate(["<b>t", "s"]):
        data.add(name, "select i as a, i as b from range(1000) r(i)", on=[index])
    data.add("halves", "select i as a from range(200000) r(i)", "ranges")
    (data.folders[0] / "broken.parquet").write_text("This is no Parquet file.")
    certificate, key, state = root / "server.crt", root / "server.key", root / "state"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=test", "-keyout", key, "-out", certificate], check=True, capture_output=True)
    subprocess.run([BINARY, "user", "add", "test", "--state", state], input=b"secret\n", check=True)
    flags = ["--state", state, "--tls-cert", certificate, "--tls-key", key]
    with Cluster(data, coordinator_flags=flags, conninfo="password=secret") as running:
        yield running


def address(cluster, view=""):
    return f"https://test:secret@127.0.0.1:{cluster.http_port}/#{view}"


def newest(cluster):
    return cluster.value("select max(id) from skein.queries")


def run(cluster, sql, **settings):
    cluster.rows(sql, **settings)
    return newest(cluster)


def state_of(cluster, query):
    return cluster.value(f"select state from skein.queries where id = {query}")


@contextlib.contextmanager
def running(cluster, sql=ENDLESS, **settings):
    """Gives the query's id, and cancels it in the end unless the page has."""
    before = newest(cluster) or 0
    with cluster.new_session() as session, ThreadPoolExecutor(1) as pool:
        answer = pool.submit(session.rows, sql, **settings)
        try:
            yield wait_until(lambda: cluster.value(f"select max(id) from skein.queries where id > {before}"), "a query")
        finally:
            session.connection.cancel()
        with pytest.raises(psycopg.errors.QueryCanceled):
            answer.result()


def listed(browser):
    return [int(key) for key in browser.each("#queries tbody tr", "element.dataset.key")]


def test_cancel_stops_the_query_on_show_though_a_newer_one_has_come(browser, cluster):
    with running(cluster) as first:
        browser.open(address(cluster))
        browser.point_at(f"#queries tr[data-key='{first}'] td")
        assert not browser.each("#cancel"), "no query has been chosen"
        with running(cluster) as second:
            browser.wait_for(".catch-up", ["Show 1 new"])
            browser.click_in_place()
            browser.point_at("#cancel")
            assert browser.driver.current_url.endswith(f"#{first}")
            with running(cluster) as third:
                browser.wait_for_refresh()
                browser.click_in_place()
                browser.wait_for("#query-title", [f"Query {first} cancelled"])
                assert [state_of(cluster, each) for each in (first, second, third)] == ["cancelled", *["running"] * 2]
    assert not browser.each("#cancel")


def test_the_list_keeps_its_rows_and_its_focus_under_the_keyboard(browser, cluster):
    with running(cluster) as chosen:
        browser.open(address(cluster))
        browser.wait_for(f"#queries tr[data-key='{chosen}']")
        browser.driver.execute_script("document.querySelector('#queries th:last-child button').focus()")
        browser.press(TAB)
        before = listed(browser)
        later = run(cluster, "from s")
    browser.wait_for(f"#queries tr[data-key='{chosen}'] .state", ["cancelled"])
    assert listed(browser) == before and browser.each(":focus", "element.hash") == [f"#{chosen}"]
    browser.press(ENTER)
    browser.wait_for("#query-title", [f"Query {chosen} cancelled"])
    browser.driver.back()
    wait_until(lambda: listed(browser)[0] == later, "the list to catch up")


def test_queries_are_all_listed_and_can_be_searched_and_sorted(browser, cluster):
    ids = {rows: run(cluster, f"select a as needle from s where a < {rows}") for rows in [9, 100, 20, *range(30, 50)]}
    browser.open(address(cluster))
    browser.element("#queries input").send_keys("NEEDLE finished")
    wait_until(lambda: listed(browser) == sorted(ids.values(), reverse=True), "the matches, newest first")
    assert sum(browser.each("#queries tbody tr", "element.getBoundingClientRect().bottom < innerHeight")) >= 18
    for descending in [True, False]:
        browser.element("#queries th:nth-child(6) button").click()
        browser.wait_for_refresh()
        assert listed(browser) == [ids[rows] for rows in sorted(ids, reverse=descending)]
    assert browser.each(":focus") == ["Rows"]


def test_an_address_that_names_no_query_says_so(browser, cluster):
    browser.open(address(cluster, 17))
    assert "no running or recent query" in browser.wait_for("#missing")[0] and not browser.each(".stale, #cancel")


def test_a_running_query_has_bars_and_rows_and_shows_markup_as_text(browser, cluster):
    with running(cluster, SHARED_CTE, cte_mode="colocated", join_strategy="shuffle", adaptive="off") as query:
        browser.open(address(cluster, query))
        browser.element("#timeline tr:has(.task.running)").click()
        wait_until(lambda: any("running · read " in text and "read 0 " not in text
                               for text in browser.each("#timeline .of-task")), "the rows of a running task")
        wait_until(lambda: max(browser.each(".task.running .work", "element.getBBox().width")) > 50, "a long bar")
        browser.wait_for("#timeline .task.finished")

        cte = browser.each("#graph .node.cte text")
        assert cte[0] == "CTE <i>c" and cte[-2:] == ["w0: sinks 1, sources 2", "w1: sinks 1, sources 2"]
        assert sum("CTE sink" in title for title in browser.each("#graph .fragment .title")) == 2
        assert len(browser.each("#graph .edge.cte")) >= 4
        assert MARKUP in browser.each("#sql")[0] and "<b>t" in browser.each("#graph")[0]
        assert not browser.each("img, i, #graph b") and browser.driver.title == f"Query {query} · Skein"


def test_a_limit_that_has_its_rows_looks_finished(browser, cluster):
    # Every pair on w0 matches. On w1 none does, and it would search through 20 billion.
    search = "select x.a from halves x, halves y where x.a + (hash(x.a, y.a) = 0)::int < 100000 limit 5"
    browser.open(address(cluster, run(cluster, search)))
    browser.wait_for("#progress", ["100%"])
    assert browser.each("#notes b") == ["Finished early"] and browser.each("#timeline .state") == ["ended early"]
    assert not browser.each(".task.running") and browser.each("#timeline .task")
    assert set(browser.each("#graph .box", "getComputedStyle(element).strokeDasharray")) == {"none"}


@pytest.mark.parametrize("times, rows, verdict", [
    ([784, 729, 300, 310], [5, 5, 5, 5], []),
    ([9, 2, 2, 2], [5, 5, 5, 5], []),
    ([900, 300, 310, 290], [5, 5, 5, 5], ["straggler: w0 took 900 ms, the others 310 ms at most"]),
    ([300, 900, 310, 290], [5, 50, 5, 6], ["skew: w1 read 50 rows, the others 6 at most"]),
    ([900, 880, *[300] * 6], [5] * 8, ["straggler: w0, w1 took 880 ms, the others 300 ms at most"]),
])
def test_only_a_task_far_behind_all_the_others_is_blamed(browser, cluster, times, rows, verdict):
    browser.open(address(cluster, run(cluster, "select count(*) from halves where a % 7 = 1")))
    browser.wait_for("#timeline")
    # Real times cannot be chosen, so the page is given the real answer with others in it.
    browser.driver.execute_script("""
        const [times, rows] = arguments, value = structuredClone(queryView.query);
        const [scan, result] = value.plan.fragments;
        scan.tasks = times.map((time, index) =>
          ({...scan.tasks[0], worker: `w${index}`, started_ms: 0, ended_ms: time, run_ms: time, rows_in: rows[index]}));
        result.tasks[0] = {...result.tasks[0], started_ms: 0, ended_ms: 1, run_ms: 1};
        queryView.update({value: {...value, elapsed_ms: Math.max(...times)}});""", times, rows)
    assert browser.each(".straggler") == verdict


def test_tables_are_listed_with_schemas_columns_sizes_copies_and_problems(browser, cluster):
    cluster.rows("create schema sales")
    cluster.rows('create table sales.orders as select a as id, a::decimal(9, 2) as "<u>price" from s')
    browser.open(address(cluster))
    browser.element("nav a[href='#tables']").click()
    browser.wait_for("#tables .opener", ["broken", "<b>t", "halves", "s", "orders"])
    assert "broken.parquet" in browser.each("#tables td.problem")[0]
    browser.element("#tables input").send_keys("price")
    schema, name, columns, rows, size, files, copies, problem = browser.each("#tables td")
    assert (schema, name, columns, rows, copies, problem) == ("sales", "orders", "2", "1.0k", "2", "")
    assert size.endswith(" kB")
    browser.element("#tables .opener").click()
    assert browser.each("#tables .columns li") == ["id BIGINT", "<u>price DECIMAL(9,2)"]


@pytest.mark.parametrize("fault, cure", [("kill", "start"), ("freeze", "thaw")])
def test_old_data_looks_old_wherever_the_page_is_scrolled_to(browser, cluster, fault, cure):
    browser.open(address(cluster, "workers"))
    browser.wait_for("#summary .state", ["2 of 2 workers up"])
    browser.driver.execute_script("document.querySelector('main').style.height = '5000px'; scrollTo(0, 3000)")
    getattr(cluster.coordinator, fault)()
    try:
        browser.wait_for(".stale")
        [warning] = browser.each("#trouble", "[element.textContent, element.getBoundingClientRect().top, scrollY]")
        assert "Out of date" in warning[0] and 0 <= warning[1] < 50 and warning[2] == 3000
        assert browser.each("#summary") == [""]
        assert browser.each("main", "getComputedStyle(element).filter") == ["grayscale(1)"]
    finally:
        getattr(cluster.coordinator, cure)()
        cluster.wait_ready()
    browser.wait_for("body:not(.stale) #summary .state", ["2 of 2 workers up"])


def test_a_large_plan_has_every_fragment_its_ctes_and_progress_that_only_rises(browser):
    suite = tpc.Suite("tpcds", 1)
    with Cluster(suite.shared(2), settings={}) as cluster:
        browser.open(f"http://127.0.0.1:{cluster.http_port}/")
        # Far more often than the page asks by itself.
        browser.driver.execute_script("""
            window.shares = [];
            (async () => {
              while (shares.at(-1) !== 100) {
                await refresh();
                await new Promise((resolve) => setTimeout(resolve, 50));
                shares.push(parseInt(document.querySelector("#queries .share")?.textContent ?? 0));
              }
            })();""")
        plan = cluster.explain(suite.queries()[14], analyze=True, cte_mode="exchange")
        browser.wait_for("#queries td .state", ["finished"])
        shares = browser.driver.execute_script("return shares")
        assert shares == sorted(shares) and browser.each("#queries .share") == ["100%"]

        browser.element("#queries td.sql a").click()
        assert len(browser.wait_for("#graph .fragment")) == len(plan["fragments"]) > 5
        boxes = browser.each("#graph .box", "element.getBoundingClientRect().toJSON()")
        for index, box in enumerate(boxes):
            assert not any(box["left"] < other["right"] and other["left"] < box["right"] and
                           box["top"] < other["bottom"] and other["top"] < box["bottom"] for other in boxes[:index])

        def names(ids):
            return [f"F{id:02}" for id in dict.fromkeys(ids)]

        slowest = max(plan["fragments"], key=lambda fragment: fragment["time_ms"])
        assert browser.each("#timeline .slowest .opener") == names([slowest["id"]])
        assert browser.each("#graph .slowest", "element.dataset.key") == names([slowest["id"]])

        rows = browser.each("#ctes tbody tr", "[...element.cells].map((cell) => cell.textContent)")
        assert [row[0] for row in rows] == ["cross_items", "avg_sales"]
        for (_, mode, producers, readers, size, counts), cte in zip(rows, plan["ctes"]):
            assert mode == f"exchange: {cte['reason']}" and "row" in size and "no sinks" in counts
            assert producers.split() == names(each["id"] for each in plan["fragments"] if each["stage"] == cte["stage"])
            assert readers.split() == names(each["fragment"] for each in cte["readers"]) != []
        assert browser.each("#graph .node.cte .title") == ["CTE cross_items", "CTE avg_sales"]
        browser.element("#ctes .link").click()
        assert browser.each("#timeline .open .opener") == rows[0][2].split()[:1] and browser.each(".of-task")
        browser.driver.get("about:blank")
