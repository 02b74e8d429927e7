// Shows the view that the address names, asks the coordinator once a second, and says so when it does not answer.

const REFRESH_MILLISECONDS = 1000,
  TABLES_MILLISECONDS = 5000,
  STALE_MILLISECONDS = 4000,
  REQUEST_MILLISECONDS = 15000;

const queryView = new QueryView(byId("query-view"), cancelQuery);
const scrolledTo = new Map();
let view = null,
  refreshes = 0,
  timer = 0;
let answeredAt = 0,
  askedAt = 0,
  tablesAskedAt = 0,
  failure = "",
  summary = "";

// Gives {value}, or {refusal} where there is no such thing or this user may not see it. Any other failure throws.
async function request(path, options = {}) {
  // fetch refuses an address that holds a password, and the page's own may.
  const address = new URL(path, location.origin + location.pathname);
  const response = await fetch(address, {...options, signal: AbortSignal.timeout(REQUEST_MILLISECONDS)}).catch(() => {
    throw new Error("the coordinator does not answer");
  });
  const body = await response.json().catch(() => {
    throw new Error(`the answer, with status ${response.status}, is not the coordinator's`);
  });
  if (response.ok) return {value: body};
  if ([403, 404].includes(response.status)) return {refusal: body.error};
  throw new Error(body.error);
}

async function cancelQuery(id) {
  const {refusal} = await request(`api/queries/${id}/cancel`, {
    method: "POST",
    headers: {"X-Skein-Request": "1"},
  }).catch((error) => ({refusal: error.message}));
  refresh();
  return refusal;
}

function summarise(workers, queries) {
  const count = (items, state) => items.filter((item) => item.state === state).length;
  return [
    workers &&
      html(
        "span",
        {class: `state ${workers.length && count(workers, "up") === workers.length ? "up" : "draining"}`},
        `${count(workers, "up")} of ${workers.length} workers up`,
      ),
    queries && ` ${joined(`${count(queries, "running")} running`, `${count(queries, "queued")} queued`)}`,
  ];
}

// A coordinator that is frozen or cut off fails no request for a long time, so silence counts too.
function showFreshness() {
  const silent = askedAt > 0 && Date.now() - askedAt > STALE_MILLISECONDS;
  const trouble = failure || (silent ? "the coordinator does not answer" : "");
  document.body.classList.toggle("stale", !!trouble);
  document.title = joined(trouble && "Out of date", view === "query" && `Query ${queryView.id}`, "Skein");
  show(byId("summary"), trouble ? "" : summary && summarise(...summary));
  show(
    byId("trouble"),
    trouble &&
      `Out of date: ${trouble}.${answeredAt ? ` This is how things stood at ${formatMoment(answeredAt)}.` : ""}`,
  );
}

async function load() {
  const wantsTables = view === "tables" && Date.now() - tablesAskedAt > TABLES_MILLISECONDS;
  const [workers, queries, query, tables] = await Promise.all([
    request("api/workers"),
    request("api/queries"),
    view === "query" && !queryView.isSettled && request(`api/queries/${queryView.id}`),
    wantsTables && request("api/tables"),
  ]);
  return {workers, queries, query, tables};
}

function showAll({workers, queries, query, tables}) {
  summary = [workers.value, queries.value];
  colourWorkers((workers.value ?? []).map(({name}) => name));
  showTiles(workers);
  workerList.update(workers);
  queryList.update(queries);
  if (query) queryView.update(query);
  if (tables) {
    tablesAskedAt = Date.now();
    tableList.update(tables);
  }
}

// An answer is dropped if a later refresh has begun, since it may be for another view.
async function refresh() {
  clearTimeout(timer);
  const turn = ++refreshes;
  askedAt ||= Date.now();
  try {
    const answers = await load();
    if (turn !== refreshes) return;
    showAll(answers);
    [answeredAt, askedAt, failure] = [Date.now(), 0, ""];
  } catch (error) {
    if (turn !== refreshes) return;
    failure = error.message;
  }
  showFreshness();
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MILLISECONDS);
}

function openView() {
  const name = location.hash.slice(1);
  scrolledTo.set(view, scrollY);
  view = /^\d+$/.test(name) ? "query" : ["workers", "tables"].includes(name) ? name : "queries";
  if (view === "query") queryView.open(name);
  for (const each of document.querySelectorAll("main > div")) each.hidden = each.id !== `${view}-view`;
  const tab = view === "query" ? "#queries" : `#${view}`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === tab ? "page" : null;
  scrollTo(0, view === "query" ? 0 : (scrolledTo.get(view) ?? 0));
  tablesAskedAt = 0;
  refresh();
}

history.scrollRestoration = "manual";
addEventListener("hashchange", openView);
addEventListener("resize", () => view === "query" && queryView.query && queryView.draw());
document.addEventListener("visibilitychange", refresh);
setInterval(showFreshness, REFRESH_MILLISECONDS);
openView();
