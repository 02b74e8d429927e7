// The three lists: queries, workers and tables.

const hasEnded = ({state}) => ["finished", "failed", "cancelled"].includes(state);
const progressOf = (query) => [
  meter(query.progress, query.state),
  html("span", {class: "share"}, `${Math.floor(100 * query.progress)}%`),
];

const queryList = new List(byId("queries"), {
  nouns: ["query", "queries"],
  key: (query) => String(query.id),
  text: (query) => joined(query.id, query.state, query.user, query.sql, query.error),
  first: (a, b) => hasEnded(a) - hasEnded(b) || b.id - a.id,
  link: (key) => key,
  columns: [
    {
      heading: "Started",
      class: "medium",
      largestFirst: true,
      value: ({id}) => id,
      cell: ({started}) => formatMoment(started),
    },
    stateColumn,
    {heading: "User", class: "narrow minor", value: ({user}) => user, cell: ({user}) => user},
    {
      heading: "SQL",
      class: "sql",
      value: ({sql}) => sql.trimStart(),
      cell: (query) =>
        html("a", {href: `#${query.id}`, title: query.error ?? false}, query.sql.trim().slice(0, 400) || "–"),
    },
    {heading: "Progress", class: "medium minor", value: ({progress}) => progress, cell: progressOf},
    numberColumn("Rows", "rows", formatCount, "minor"),
    numberColumn("Time", "elapsed_ms", formatTime),
  ],
});

// Those that need attention come first.
const compareWorkers = (a, b) => (a.state === "up") - (b.state === "up") || compareNames(a.name, b.name);
const memoryOf = (worker) => `${formatBytes(worker.resident_bytes)} of ${formatBytes(worker.memory)}`;

const workerList = new List(byId("workers"), {
  nouns: ["worker", "workers"],
  key: ({name}) => name,
  text: (worker) => joined(worker.name, worker.state, worker.address),
  first: compareWorkers,
  columns: [
    {heading: "Name", value: ({name}) => name, cell: ({name}) => workerName(name)},
    stateColumn,
    {heading: "Address", class: "minor", value: ({address}) => address ?? "", cell: ({address}) => address},
    {
      heading: "Memory",
      class: "wide",
      largestFirst: true,
      value: (worker) => worker.resident_bytes,
      cell: (worker) => worker.state !== "down" && [meter(worker.resident_bytes / worker.memory), memoryOf(worker)],
    },
    numberColumn("Threads", "threads", String, "minor"),
    numberColumn("Tasks", "tasks"),
    numberColumn("CTEs", "cte_entries", formatCount, "minor"),
    numberColumn("Exchange", "exchange_bytes", formatBytes, "minor"),
    numberColumn("Spill", "spill_bytes", formatBytes, "minor"),
  ],
});

// By name alone, and of one size, so that no change of state moves a tile or the list below.
function showTiles({value: workers, refusal}) {
  const tile = (worker) =>
    html(
      "a",
      {
        href: "#workers",
        "data-key": worker.name,
        class: `tile ${worker.state}`,
        title: joined(worker.name, worker.state, worker.state !== "down" && memoryOf(worker)),
      },
      html("b", {}, workerName(worker.name)),
      worker.state === "up"
        ? html("span", {class: worker.tasks ? "busy" : ""}, worker.tasks ? counted(worker.tasks, "task") : "idle")
        : stateOf(worker),
      meter(worker.resident_bytes / worker.memory),
    );
  show(
    byId("tiles"),
    workers?.length
      ? [...workers].sort((a, b) => compareNames(a.name, b.name)).map(tile)
      : html("p", {class: "empty"}, refusal ?? "No worker has joined yet."),
  );
}

function tableDetail(table) {
  const place = table.workers.length
    ? `on ${namesOf([...table.workers].sort(compareNames))}`
    : table.copies === null && table.files > 0 && "in a store that every worker reads";
  return [
    table.problem && html("p", {class: "problem"}, table.problem),
    html("p", {class: "note"}, joined(table.lake ? "Iceberg or Delta table" : counted(table.splits, "split"), place)),
    html(
      "ul",
      {class: "columns"},
      table.columns.map(({name, type}) => html("li", {}, name, " ", html("span", {}, type))),
    ),
  ];
}

const tableList = new List(byId("tables"), {
  nouns: ["table", "tables"],
  key: (table) => JSON.stringify([table.schema, table.name]),
  text: (table) => joined(`${table.schema}.${table.name}`, table.problem, ...table.columns.map(({name}) => name)),
  first: (a, b) => !a.problem - !b.problem || compareNames(a.schema, b.schema) || compareNames(a.name, b.name),
  detail: tableDetail,
  columns: [
    {heading: "Schema", class: "medium", value: ({schema}) => schema, cell: ({schema}) => schema},
    {
      heading: "Table",
      value: ({name}) => name,
      cell: ({name}, open) => html("button", {type: "button", class: "opener", "aria-expanded": String(open)}, name),
    },
    {
      ...numberColumn("Columns", "", formatCount, "minor"),
      value: ({columns}) => columns.length,
      cell: ({columns}) => columns.length,
    },
    numberColumn("Rows", "rows"),
    numberColumn("Size", "bytes", formatBytes),
    {
      ...numberColumn("Files", "files", formatCount, "minor"),
      cell: (table) => (table.lake ? "–" : formatCount(table.files)),
    },
    numberColumn("Copies", "copies", String, "minor"),
    {
      heading: "Problem",
      class: "problem",
      largestFirst: true,
      value: ({problem}) => problem ?? "",
      cell: ({problem}) => problem,
    },
  ],
});
