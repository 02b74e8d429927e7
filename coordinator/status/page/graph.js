// Draws a plan: a box for each fragment, and between them one for each exchange and each shared CTE.

const LINE_HEIGHT = 16,
  PADDING = 7,
  SWATCH_WIDTH = 12,
  WIDEST_TEXT = 184,
  MOST_WORKER_LINES = 4;

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, bold) {
  ruler.font = `${bold ? 600 : 400} 12px system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

function shortened(text, width, bold) {
  if (textWidth(text, bold) <= width + 0.5) return text;
  const letters = [...text.slice(0, 200)];
  while (letters.length && textWidth(`${letters.join("")}…`, bold) > width) letters.pop();
  return `${letters.join("")}…`;
}

// A list on two lines at most; what the second cannot hold is left to the tooltip.
function wrapped(list, bold) {
  const words = list.split(" ");
  let count = 1;
  while (count < words.length && textWidth(words.slice(0, count + 1).join(" "), bold) <= WIDEST_TEXT) count++;
  return [words.slice(0, count).join(" "), words.slice(count).join(" ")].filter(Boolean);
}

const workDone = ({rows, time}) => joined(formatRows(rows), formatTime(time));

// Figures change as a query runs. Their lines have room for any, so that the boxes stay where they are.
function workLines(fragment) {
  const figures = (label, work, begun) => ({
    text: begun ? `${label}: ${workDone(work)}` : label,
    roomFor: `${label}: 888M rows · 888 ms`,
  });
  if (fragment.tasks.length > MOST_WORKER_LINES)
    return [figures(`${fragment.tasks.length} tasks`, fragment, fragment.begun)];
  return fragment.tasks.map((task) => ({...figures(task.worker, task, task.start !== undefined), worker: task.worker}));
}

function fragmentNode(fragment) {
  const role = fragment.output === "result" ? "result" : fragment.output === "cte_sink" ? "CTE sink" : "";
  return {
    key: fragmentName(fragment.id),
    fragment: fragment.id,
    class: `fragment ${fragment.state.replace(" ", "-")} ${fragment.isSlowest ? "slowest" : ""}`,
    lines: [
      {text: joined(fragmentName(fragment.id), role, fragment.isSlowest && "slowest"), class: "title"},
      ...wrapped(namesOf(fragment.scans)).map((text) => ({text})),
      ...wrapped(namesOf(fragment.operators)).map((text) => ({text, class: "faint"})),
      ...workLines(fragment),
    ],
    hint: joined(fragment.state, `estimated ${formatRows(fragment.estimated_rows)}`),
  };
}

// An exchange that carries a CTE is drawn as that CTE.
function exchangeNode(exchange, plan) {
  const cte = plan.ctes.find(({producers}) => producers.some(({id}) => exchange.from.includes(id)));
  const finished = plan.fragments.every(({id, state}) => !exchange.from.includes(id) || state === "finished");
  const kind = exchange.kind + (exchange.keys?.length ? `(${exchange.keys.join(", ")})` : "");
  const sketched = (exchange.columns ?? []).filter((column) => column.distinct !== null);
  return {
    key: `exchange ${exchange.id}`,
    class: cte ? "cte" : "exchange",
    lines: [
      cte && {text: `CTE ${cte.name}`, class: "title"},
      ...wrapped(cte ? `exchange: ${kind}` : kind, !cte).map((text) => ({text, class: cte ? "" : "title"})),
      {
        roomFor: "888M rows · 888 MB",
        class: finished ? "" : "faint",
        text: finished
          ? joined(formatRows(exchange.rows), formatBytes(exchange.bytes))
          : `about ${formatRows(exchange.estimated_rows)}`,
      },
    ],
    hint: [
      joined(
        `estimated ${formatRows(exchange.estimated_rows)}`,
        counted(exchange.partitions, "partition"),
        cte?.reason,
      ),
      ...sketched.map((column) => `${column.name}: ${formatCount(column.distinct)} distinct`),
    ].join("\n"),
  };
}

// Workers that expect the same counts share a line, if there are many.
function cteCounts(cte) {
  const wording = (use) => `sinks ${use.sink_num}, sources ${use.source_num}`;
  if (cte.counts.length <= MOST_WORKER_LINES)
    return cte.counts.map(([worker, use]) => ({text: `${worker}: ${wording(use)}`, worker}));
  const groups = new Map();
  for (const [worker, use] of cte.counts) groups.set(wording(use), [...(groups.get(wording(use)) ?? []), worker]);
  return [...groups].map(([text, workers]) => ({
    text: `${workers.length > 1 ? `${workers.length} workers` : workers[0]}: ${text}`,
  }));
}

const cteNode = (cte) => ({
  key: `cte ${cte.id}`,
  class: "cte",
  lines: [
    {text: `CTE ${cte.name}`, class: "title"},
    {text: cte.mode},
    {text: cte.size || "", roomFor: "888M rows · 888 MB"},
    ...cteCounts(cte),
  ],
  hint: cte.reason,
});

function buildGraph(plan) {
  const fragments = new Map(plan.fragments.map((fragment) => [fragment.id, fragmentNode(fragment)]));
  const nodes = [...fragments.values()],
    edges = [];
  const connect = (hub, producers, consumers) => {
    nodes.push(hub);
    const known = (ids) => [...new Set(ids)].map((id) => fragments.get(id)).filter(Boolean);
    for (const from of known(producers)) edges.push({from, to: hub, class: hub.class});
    for (const to of known(consumers)) edges.push({from: hub, to, class: hub.class});
  };
  for (const exchange of plan.exchanges) connect(exchangeNode(exchange, plan), exchange.from, exchange.to);
  for (const cte of plan.ctes.filter(({producers}) => producers[0]?.output === "cte_sink")) {
    connect(
      cteNode(cte),
      cte.producers.map(({id}) => id),
      cte.readers.map(({fragment}) => fragment),
    );
  }
  return {nodes, edges};
}

const indentOf = (line) => (colouredWorkers.includes(line.worker) ? SWATCH_WIDTH : 0);

function measure(node) {
  node.lines = node.lines.filter(Boolean);
  const widths = node.lines.map(
    (line) => textWidth(line.roomFor ?? line.text, line.class === "title") + indentOf(line),
  );
  node.width = Math.ceil(Math.min(largest(widths), WIDEST_TEXT + SWATCH_WIDTH)) + 2 * PADDING;
  node.height = node.lines.length * LINE_HEIGHT + PADDING + 2;
}

function drawLine(node, line, index) {
  const y = (index + 1) * LINE_HEIGHT,
    indent = indentOf(line);
  return [
    indent > 0 && svg("rect", {x: PADDING, y: y - 8, width: 8, height: 8, rx: 2, fill: workerColour(line.worker)}),
    svg(
      "text",
      {x: PADDING + indent, y, class: line.class},
      shortened(line.text, node.width - 2 * PADDING - indent, line.class === "title"),
    ),
  ];
}

const drawNode = (node, lit) =>
  svg(
    "g",
    {
      class: `node ${node.class} ${node.key === lit ? "lit" : ""}`,
      "data-key": node.key,
      "data-fragment": node.fragment,
      transform: `translate(${node.x - node.width / 2},${node.y})`,
    },
    svg("title", {}, [...node.lines.map((line) => line.text), node.hint].join("\n")),
    svg("rect", {class: "box", width: node.width, height: node.height, rx: node.class === "exchange" ? 12 : 5}),
    node.lines.map((line, index) => drawLine(node, line, index)),
  );

// `lit` is the key of the node whose edges stand out.
function drawGraph(plan, lit) {
  const {nodes, edges} = buildGraph(plan);
  nodes.forEach(measure);
  const {width, height} = layOut(nodes, edges);
  const arrow = {id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 7, markerHeight: 8, refX: 6, refY: 4};
  return svg(
    "svg",
    {width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Graph of fragments"},
    svg("marker", {...arrow, orient: "auto"}, svg("path", {class: "arrow", d: "M0,0L7,4L0,8z"})),
    edges.map(({from, to, path, class: kind}) =>
      svg("path", {
        class: `edge ${kind} ${[from.key, to.key].includes(lit) ? "lit" : ""}`,
        d: path,
        "marker-end": "url(#arrow)",
      }),
    ),
    nodes.map((node) => drawNode(node, lit)),
  );
}
