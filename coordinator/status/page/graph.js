// Draws a plan: a box for each fragment, and between them one for each exchange and each shared CTE.

const LINE_HEIGHT = 16, PADDING = 7, SWATCH_WIDTH = 12, WIDEST_TEXT = 184, MOST_WORKER_LINES = 4;

function firstFew(lines) {
  if (lines.length <= MOST_WORKER_LINES) return lines;
  const rest = lines.slice(MOST_WORKER_LINES - 1);
  const more = {text: `and ${rest.length} more`, class: "faint", whole: rest.map((line) => line.text).join("\n")};
  return [...lines.slice(0, MOST_WORKER_LINES - 1), more];
}

// A list on two lines at most; what the second cannot hold is left to the tooltip.
function wrapped(list, bold) {
  const words = list.split(" ");
  let count = 1;
  while (count < words.length && textWidth(words.slice(0, count + 1).join(" "), bold) <= WIDEST_TEXT) count++;
  return [words.slice(0, count).join(" "), words.slice(count).join(" ")].filter(Boolean);
}

const taskTime = (task) => task.run_ms ?? 0;
const isFinished = (fragment) => fragment.rows !== undefined;
const namesOf = (list) => [...new Set(list)].join(", ");

function taskText(task) {
  if (task.ended_ms === undefined) return task.worker;
  return `${task.worker}: ${joined(formatRows(task.rows_out), formatTime(taskTime(task)))}`;
}

function fragmentNode(fragment) {
  const tasks = [...fragment.tasks];
  if (tasks.length > MOST_WORKER_LINES) tasks.sort((a, b) => taskTime(b) - taskTime(a));
  const role = fragment.output === "result" ? "result" : fragment.output === "cte_sink" ? "CTE sink" : "";
  return {
    class: `fragment ${isFinished(fragment) ? "" : "unfinished"}`,
    lines: [
      {text: joined(fragmentName(fragment.id), role), class: "title"},
      ...wrapped(namesOf(fragment.scans)).map((text) => ({text})),
      ...wrapped(namesOf(fragment.operators)).map((text) => ({text, class: "faint"})),
      ...firstFew(tasks.map((task) => ({text: taskText(task), worker: task.worker}))),
    ],
    hint: `estimated ${formatRows(fragment.estimated_rows)}`,
  };
}

function exchangeNode(exchange, plan) {
  const producers = plan.fragments.filter(({id}) => exchange.from.includes(id));
  const cte = plan.ctes.find(({stage}) => stage === producers[0]?.stage);
  const keys = exchange.keys?.length ? `(${exchange.keys.join(", ")})` : "";
  const estimate = `about ${formatRows(exchange.estimated_rows)}`;
  const sketched = (exchange.columns ?? []).filter((column) => column.distinct !== null);
  return {
    class: "exchange",
    lines: [
      cte && {text: `CTE ${cte.name}`, class: "shared"},
      ...wrapped(exchange.kind + keys, true).map((text) => ({text, class: "title"})),
      producers.every(isFinished) ? {text: joined(formatRows(exchange.rows), formatBytes(exchange.bytes))}
                                  : {text: estimate, class: "faint"},
    ],
    hint: [
      joined(`estimated ${formatRows(exchange.estimated_rows)}`, `${exchange.partitions} partitions`),
      ...sketched.map((column) => `${column.name}: ${formatCount(column.distinct)} distinct`),
    ].join("\n"),
  };
}

function usesCte(fragment, cte, role) {
  return fragment.tasks.some((task) => task.cte.some((use) => use.id === cte.id && use.role === role));
}

function cteNode(cte, plan, sinks) {
  const counts = new Map();
  for (const task of plan.fragments.flatMap((fragment) => fragment.tasks)) {
    for (const use of task.cte.filter(({id}) => id === cte.id)) counts.set(task.worker, use);
  }
  const total = (key) => sinks.reduce((sum, sink) => sum + sink[key], 0);
  const finished = sinks.every(isFinished);
  return {
    class: "cte",
    lines: [
      {text: `CTE ${cte.name}`, class: "title"},
      {text: joined(cte.mode, finished && formatRows(total("rows")))},
      ...firstFew([...counts].sort().map(([worker, use]) =>
        ({text: `${worker}: sinks ${use.sink_num}, sources ${use.source_num}`, worker}))),
    ],
    hint: joined(finished && formatBytes(total("bytes")), cte.reason),
  };
}

function buildGraph(plan) {
  const fragments = new Map(plan.fragments.map((fragment) => [fragment.id, fragmentNode(fragment)]));
  const nodes = [...fragments.values()], edges = [];
  const connect = (hub, producers, consumers) => {
    nodes.push(hub);
    const known = (ids) => [...new Set(ids)].map((id) => fragments.get(id)).filter(Boolean);
    for (const from of known(producers)) edges.push({from, to: hub, class: hub.class});
    for (const to of known(consumers)) edges.push({from: hub, to, class: hub.class});
  };
  for (const exchange of plan.exchanges) connect(exchangeNode(exchange, plan), exchange.from, exchange.to);
  for (const cte of plan.ctes) {
    const [sinks, sources] = ["sink", "source"].map((role) => plan.fragments.filter((f) => usesCte(f, cte, role)));
    if (sinks.length) connect(cteNode(cte, plan, sinks), sinks.map(({id}) => id), sources.map(({id}) => id));
  }
  return {nodes, edges};
}

const indentOf = (line) => (line.worker === undefined ? 0 : SWATCH_WIDTH);

function measure(node) {
  node.lines = node.lines.filter(Boolean);
  const widths = node.lines.map((line) => textWidth(line.text, line.class === "title") + indentOf(line));
  node.width = Math.ceil(Math.min(largest(widths), WIDEST_TEXT)) + 2 * PADDING;
  node.height = node.lines.length * LINE_HEIGHT + PADDING + 2;
}

function drawLine(node, line, index) {
  const y = (index + 1) * LINE_HEIGHT, indent = indentOf(line);
  return [
    indent > 0 && svg("rect", {x: PADDING, y: y - 8, width: 8, height: 8, rx: 2, fill: workerColour(line.worker)}),
    svg("text", {x: PADDING + indent, y, class: line.class ?? ""},
        shortened(line.text, node.width - 2 * PADDING - indent, line.class === "title")),
  ];
}

function drawNode(node, edges) {
  const group = svg("g", {class: `node ${node.class}`, transform: `translate(${node.x - node.width / 2},${node.y})`},
    svg("title", {}, [...node.lines.map((line) => line.whole ?? line.text), node.hint].join("\n")),
    svg("rect", {class: "box", width: node.width, height: node.height, rx: node.class === "exchange" ? 12 : 5}),
    node.lines.map((line, index) => drawLine(node, line, index)));
  const light = (lit) => {
    for (const edge of edges) edge.element.classList.toggle("lit", lit && (edge.from === node || edge.to === node));
  };
  group.addEventListener("pointerenter", () => light(true));
  group.addEventListener("pointerleave", () => light(false));
  return group;
}

function drawGraph(plan) {
  const {nodes, edges} = buildGraph(plan);
  nodes.forEach(measure);
  const {width, height} = layOut(nodes, edges);
  for (const edge of edges) {
    edge.element = svg("path", {class: `edge ${edge.class}`, d: edge.path, "marker-end": "url(#arrow)"});
  }
  const arrow = {id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 7, markerHeight: 8, refX: 6, refY: 4};
  return svg("svg", {width, height, viewBox: `0 0 ${width} ${height}`, "aria-label": "Graph of fragments"},
    svg("marker", {...arrow, orient: "auto"}, svg("path", {class: "arrow", d: "M0,0L7,4L0,8z"})),
    edges.map((edge) => edge.element),
    nodes.map((node) => drawNode(node, edges)));
}
