// Asks the coordinator once a second, and keeps the lists and the chosen query up to date.

const REFRESH_MILLISECONDS = 1000, REQUEST_MILLISECONDS = 10000, ENDED_STATES = ["finished", "failed", "cancelled"];
const byId = (id) => document.getElementById(id);
const drawnFrom = new Map();
let shownQuery = null, pressed = false, refreshes = 0, timer = 0;

// Redraws only what has changed, so that selected text and tooltips survive a refresh.
function show(id, facts, draw) {
  const key = JSON.stringify(facts);
  if (drawnFrom.get(id) === key) return;
  drawnFrom.set(id, key);
  const holder = byId(id);
  holder.replaceChildren();
  fill(holder, {}, [draw(facts)]);
}

// Returns null for 404.
async function request(path, options = {}) {
  // fetch refuses an address that holds a password, and the page's own may.
  const address = new URL(path, location.origin + location.pathname);
  const response = await fetch(address, {...options, signal: AbortSignal.timeout(REQUEST_MILLISECONDS)});
  if (response.status === 404) return null;
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

const stateOf = ({state}) => html("span", {class: `state ${state}`}, state);
const meter = (part, whole) =>
  html("span", {class: "meter"}, html("span", {style: {width: `${whole ? Math.min(100, (100 * part) / whole) : 0}%`}}));

// A column is [heading, class, cell].
function table(columns, items, rowAttributes, whenEmpty) {
  if (!items.length) return html("p", {class: "empty"}, whenEmpty);
  return html("table", {},
    html("thead", {}, html("tr", {}, columns.map(([heading, kind]) => html("th", {class: kind === "sql" ? "" : kind}, heading)))),
    html("tbody", {}, items.map((item) =>
      html("tr", rowAttributes(item), columns.map(([, kind, cell]) => html("td", {class: kind}, cell(item)))))));
}

const WORKER_COLUMNS = [
  ["Name", "", (worker) => [html("span", {class: "swatch", style: {background: workerColour(worker.name)}}), worker.name]],
  ["State", "", stateOf],
  ["Memory", "", (worker) => [meter(worker.resident_bytes, worker.memory),
                              `${formatBytes(worker.resident_bytes)} of ${formatBytes(worker.memory)}`]],
  ["Threads", "number", (worker) => worker.threads],
  ["Tasks", "number", (worker) => worker.tasks],
  ["CTEs", "number", (worker) => worker.cte_entries],
  ["Exchange", "number", (worker) => formatBytes(worker.exchange_bytes)],
  ["Spill", "number", (worker) => formatBytes(worker.spill_bytes)],
];

const QUERY_COLUMNS = [
  ["Started", "", (query) => new Date(query.started).toLocaleTimeString([], {hourCycle: "h23"})],
  ["State", "", stateOf],
  ["SQL", "sql", (query) => html("a", {href: `#${query.id}`}, query.sql.slice(0, 300))],
  ["Tasks", "", (query) => [meter(query.tasks_done, query.tasks), `${query.tasks_done}/${query.tasks}`]],
  ["Rows", "number", (query) => formatCount(query.rows)],
  ["Time", "number", (query) => formatTime(query.elapsed_ms)],
];

function showLists(workers, queries, chosen) {
  const count = (items, state) => items.filter((item) => item.state === state).length;
  show("summary", joined(`${count(workers, "up")} of ${workers.length} workers up`,
                         `${count(queries, "running")} running`, `${count(queries, "queued")} queued`), String);
  show("workers", workers, () =>
    table(WORKER_COLUMNS, workers, (worker) => ({title: worker.address ?? ""}), "No worker has joined yet."));
  const ended = (query) => ENDED_STATES.includes(query.state);
  const listed = [...queries].sort((a, b) => ended(a) - ended(b));
  const scrolled = byId("queries").scrollTop;
  show("queries", [listed, chosen], () =>
    table(QUERY_COLUMNS, listed, ({id}) => ({"data-id": id, class: String(id) === chosen ? "chosen" : ""}),
          "No query has run yet."));
  byId("queries").scrollTop = scrolled;
}

// Each is [class, heading, text].
function notesOf({error, retry_reasons: retries, plan}) {
  const ctes = (plan?.ctes ?? []).flatMap((cte) => [
    ["cte", `CTE ${cte.name}`, joined(cte.mode, cte.reason)],
    ...(cte.readers ?? []).filter((reader) => reader.reason && reader.reason !== cte.reason).map((reader) =>
      ["cte", `CTE ${cte.name} in ${fragmentName(reader.fragment)}`, joined(reader.mode, reader.reason)]),
  ]);
  return [
    ...(error ? [["error", "Error", error]] : []),
    ...(plan?.fallback ? [["warning", "Runs on one worker", plan.fallback]] : []),
    ...(retries ?? []).map((reason) => ["warning", "Retried", reason]),
    ...(plan?.adaptations ?? []).map(({rule, detail}) => ["adapted", `Adapted: ${rule}`, detail]),
    ...ctes,
  ];
}

function showQuery(query) {
  shownQuery = query;
  byId("query").hidden = !query;
  if (!query) return;
  byId("cancel").hidden = ENDED_STATES.includes(query.state);
  show("query-title", [query.id, query.state], () => [`Query ${query.id} `, stateOf(query)]);
  show("query-facts", joined(query.user, formatTime(query.elapsed_ms), formatRows(query.rows),
                             `${query.tasks_done} of ${query.tasks} tasks`), String);
  show("sql", query.sql, String);
  show("notes", notesOf(query), (notes) =>
    notes.map(([kind, heading, text]) => html("li", {class: kind}, html("b", {}, heading), text)));
  byId("plan").hidden = !query.plan?.fragments?.length;
  if (byId("plan").hidden) return;
  show("graph", query.plan, drawGraph);
  byId("zoom").hidden = byId("graph").firstChild.viewBox.baseVal.width <= byId("plan").clientWidth;
  const width = Math.max(byId("timeline").clientWidth, 480);
  show("timeline", [query.plan, query.elapsed_ms, width], (facts) => drawTimeline(...facts));
}

// The query in the address, or else the newest.
async function load() {
  const [workers, queries] = await Promise.all([request("api/workers"), request("api/queries")]);
  const chosen = /^#\d+$/.test(location.hash) ? location.hash.slice(1) : String(queries[0]?.id ?? "");
  const settled = String(shownQuery?.id) === chosen && ENDED_STATES.includes(shownQuery.state);
  const query = settled ? shownQuery : chosen ? await request(`api/queries/${chosen}`) : null;
  return {workers, queries, chosen, query};
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++refreshes;
  try {
    const {workers, queries, chosen, query} = await load();
    // Replacing an element under a pressed button would lose the click.
    if (turn === refreshes && !pressed) {
      showLists(workers, queries, chosen);
      showQuery(query);
      byId("trouble").textContent = chosen && !query ? `Query ${chosen} is no longer remembered.` : "";
    }
  } catch (error) {
    byId("trouble").textContent = `Not up to date: ${error.message}`;
  }
  if (turn === refreshes && !document.hidden) timer = setTimeout(refresh, REFRESH_MILLISECONDS);
}

function toggleZoom() {
  byId("zoom").textContent = byId("graph").classList.toggle("fitted") ? "Actual size" : "Fit";
}

async function cancelShownQuery() {
  const {id} = shownQuery;
  location.hash = id;
  try {
    await request(`api/queries/${id}/cancel`, {method: "POST", headers: {"X-Skein-Request": "1"}});
  } catch (error) {
    alert(`The query was not cancelled: ${error.message}`);
  }
  refresh();
}

byId("queries").addEventListener("click", (event) => {
  const id = event.target.closest("tr")?.dataset.id;
  if (id) location.hash = id;
});
byId("cancel").addEventListener("click", cancelShownQuery);
byId("zoom").addEventListener("click", toggleZoom);
for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"]) {
  addEventListener(type, (event) => (pressed = event.buttons === 1));
}
addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", refresh);
toggleZoom();
refresh();
