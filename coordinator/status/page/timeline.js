// Draws when each task ran: a row for each fragment with a bar for each worker, which opens to list the tasks.

const TICKS = 6,
  BAR_PITCH = 7,
  TALLEST_ROW = 34;

function ticksOf(span) {
  const power = 10 ** Math.floor(Math.log10(span / TICKS));
  const step = power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= TICKS);
  return Array.from({length: Math.ceil((0.86 * span) / step)}, (_, index) => index * step);
}

const drawAxis = (span) =>
  svg(
    "svg",
    {class: "axis", height: 16},
    ticksOf(span).map((time) => svg("text", {x: percent(time / span), dx: 3, y: 12}, time ? formatTime(time) : "0")),
  );

// The pale part is the wait for a slot or for its inputs.
function drawBar(task, y, height, span, isStraggler) {
  const bar = (kind, from) =>
    svg("rect", {
      class: kind,
      x: percent(from / span),
      width: percent(Math.max(task.end - from, span / 300) / span),
      y,
      height,
    });
  return svg(
    "g",
    {class: `task ${task.state.replace(" ", "-")} ${isStraggler ? "late" : ""}`, fill: workerColour(task.worker)},
    svg("title", {}, joined(task.worker, task.state, workDone(task))),
    bar("wait", task.start),
    bar("work", task.begin),
  );
}

function drawBars(tasks, span, stragglers) {
  const pitch = Math.min(BAR_PITCH, TALLEST_ROW / tasks.length);
  return svg(
    "svg",
    {class: "bars", height: pitch * tasks.length},
    ticksOf(span).map((time) =>
      svg("line", {class: "grid", x1: percent(time / span), x2: percent(time / span), y1: -9, y2: 60}),
    ),
    tasks.map(
      (task, index) =>
        task.start !== undefined &&
        drawBar(task, index * pitch, pitch > 3 ? pitch - 1 : pitch, span, stragglers?.slow.includes(task)),
    ),
  );
}

const figureCells = (work, begun) => [
  html("td", {class: "number"}, begun && formatCount(work.rows)),
  html("td", {class: "number"}, begun && formatTime(work.time)),
];

function taskRow(task, fragment, span) {
  const begun = task.start !== undefined;
  return html(
    "tr",
    {class: "of-task", "data-key": `${fragment.id} on ${task.worker}`},
    html(
      "td",
      {},
      workerName(task.worker),
      " ",
      html(
        "span",
        {class: "note"},
        joined(
          task.state !== "finished" && task.state,
          begun && `read ${formatRows(task.rowsIn)}`,
          begun && task.batches !== "1" && `${task.batches} batches`,
          task.fetched && `fetched ${formatBytes(task.fetched)}`,
          task.spilled && `spilled ${formatBytes(task.spilled)}`,
        ),
      ),
    ),
    html("td", {class: "minor"}),
    figureCells(task, begun),
    html("td", {}, drawBars([task], span, fragment.stragglers)),
  );
}

// Only EXPLAIN ANALYZE measures operators.
const operatorRow = (fragment, step, index) =>
  html(
    "tr",
    {class: "of-operator", "data-key": `${fragment.id} step ${index}`},
    html("td", {style: {paddingLeft: `${24 + 10 * step.depth}px`}}, step.operator),
    html("td", {class: "minor"}),
    figureCells({rows: step.rows, time: step.time_ms}, true),
    html("td", {class: "note", title: step.detail ?? false}, step.detail),
  );

function fragmentRows(fragment, span, open) {
  const {id, tasks, state, stragglers} = fragment;
  const done = tasks.filter((task) => task.state === "finished").length;
  const label = joined(namesOf(fragment.scans), namesOf(fragment.operators));
  return [
    html(
      "tr",
      {
        id: `fragment-${id}`,
        "data-fragment": id,
        class: `clickable ${open ? "open" : ""} ${fragment.isSlowest ? "slowest" : ""}`,
      },
      html(
        "td",
        {title: label},
        html("button", {type: "button", class: "opener", "aria-expanded": String(open)}, fragmentName(id)),
        " ",
        fragment.isSlowest && [html("b", {class: "mark"}, "slowest"), " "],
        state !== "finished" && [html("span", {class: `state ${state.replace(" ", "-")}`}, state), " "],
        label,
        stragglers && html("div", {class: "straggler"}, describeStragglers(stragglers)),
      ),
      html("td", {class: "number minor"}, state === "running" ? `${done}/${tasks.length}` : tasks.length),
      figureCells(fragment, fragment.begun),
      html("td", {}, drawBars(tasks, span, stragglers)),
    ),
    open && tasks.map((task) => taskRow(task, fragment, span)),
    open && (fragment.profile ?? []).map((step, index) => operatorRow(fragment, step, index)),
  ];
}

// `opened` has the ids of the fragments whose tasks are listed.
const drawTimeline = (plan, opened) =>
  html(
    "table",
    {id: "timeline"},
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        html("th", {}, "Fragment"),
        html("th", {class: "number minor"}, "Tasks"),
        html("th", {class: "number"}, "Rows"),
        html("th", {class: "number"}, "Time"),
        html("th", {class: "time"}, drawAxis(plan.span)),
      ),
    ),
    html(
      "tbody",
      {},
      plan.fragments.map((fragment) => fragmentRows(fragment, plan.span, opened.has(fragment.id))),
    ),
  );
