// Draws when each task ran: a row for each fragment, and in it a bar for each worker.

const LABEL_WIDTH = 160, AXIS_HEIGHT = 20, NOTE_WIDTH = 110, TALLEST_ROW = 48;

// The task that kept its fragment waiting, if it took half as long again as the others and the wait mattered.
function findStraggler(tasks, span) {
  const [slowest, ...others] = [...tasks].sort((a, b) => taskTime(b) - taskTime(a));
  if (!others.length) return null;
  const usual = taskTime(others[Math.floor(others.length / 2)]);
  return taskTime(slowest) > 1.5 * usual && taskTime(slowest) - usual > 0.05 * span ? slowest : null;
}

function tickStep(span, count) {
  const power = 10 ** Math.floor(Math.log10(span / count));
  return power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= count);
}

function drawAxis(span, xOf, height) {
  const ticks = [];
  const step = tickStep(span, Math.max(2, (xOf(span) - xOf(0)) / 55));
  for (let time = 0; time <= span; time += step) {
    ticks.push(svg("line", {class: "grid", x1: xOf(time), x2: xOf(time), y1: AXIS_HEIGHT - 4, y2: height}),
               svg("text", {class: "faint middle", x: xOf(time), y: 12}, time ? formatTime(time) : "0"));
  }
  return ticks;
}

// The pale part is the wait for a slot or for a CTE.
function drawTask(task, y, height, xOf) {
  const began = Math.max(task.started_ms, task.ended_ms - taskTime(task));
  const bar = (kind, from) =>
    svg("rect", {class: kind, x: xOf(from), y, width: Math.max(2, xOf(task.ended_ms) - xOf(from)), height, rx: 1.5});
  return svg("g", {class: "task", fill: workerColour(task.worker)},
    svg("title", {}, joined(taskText(task), `read ${formatRows(task.rows_in)}`,
                            `waited ${formatTime(began - task.started_ms)}`)),
    bar("waiting", task.started_ms), bar("working", began));
}

function drawRow({fragment, tasks, top, height}, span, xOf) {
  const pitch = Math.min(8, (height - 4) / tasks.length);
  const first = top + (height - pitch * tasks.length) / 2, baseline = top + height / 2 + 4;
  const straggler = tasks.length === fragment.tasks.length && findStraggler(tasks, span);
  const label = joined(fragmentName(fragment.id), namesOf(fragment.scans) || namesOf(fragment.operators));
  const end = xOf(largest(tasks.map((task) => task.ended_ms))) + 6;
  return [
    svg("text", {x: 4, y: baseline}, shortened(label, LABEL_WIDTH - 14)),
    tasks.map((task, index) => drawTask(task, first + index * pitch, Math.max(pitch - 1, 1), xOf)),
    straggler && svg("text", {class: "straggler", x: end, y: baseline},
                     shortened(`straggler: ${straggler.worker}`, NOTE_WIDTH - 8, true)),
    tasks.length < fragment.tasks.length && svg("text", {class: "faint", x: end, y: baseline},
      shortened(`unfinished: ${fragment.tasks.filter((task) => !tasks.includes(task)).map(({worker}) => worker)}`,
                NOTE_WIDTH - 8)),
  ];
}

function drawTimeline(plan, elapsed, width) {
  let height = AXIS_HEIGHT;
  const rows = plan.fragments.map((fragment) => {
    const tasks = fragment.tasks.filter((task) => task.ended_ms !== undefined);
    const row = {fragment, tasks, top: height, height: Math.min(Math.max(20, 8 * tasks.length + 4), TALLEST_ROW)};
    height += row.height;
    return row;
  });
  const span = largest(rows.flatMap((row) => row.tasks.map((task) => task.ended_ms)), Math.max(elapsed, 1));
  const xOf = (time) => LABEL_WIDTH + (time / span) * (width - LABEL_WIDTH - NOTE_WIDTH);
  return svg("svg", {width: "100%", viewBox: `0 0 ${width} ${height}`, "aria-label": "Timeline of tasks"},
    rows.map((row, index) => index % 2 === 0 && svg("rect", {class: "band", y: row.top, width, height: row.height})),
    drawAxis(span, xOf, height),
    rows.map((row) => drawRow(row, span, xOf)));
}
