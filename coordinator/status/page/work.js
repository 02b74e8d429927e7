// What a query's JSON says of its tasks and fragments, whether they have finished, are running or were stopped.

const STRAGGLER_RATIO = 1.5,
  STRAGGLER_SHARE = 0.05,
  STRAGGLER_MILLISECONDS = 100;

// Times are milliseconds from the query's start. A task waits from `start`, and works from `begin` to `end`.
function taskWork(task, query) {
  const {worker, so_far: soFar} = task;
  if (task.ended_ms !== undefined) {
    return {
      worker,
      state: "finished",
      start: task.started_ms,
      end: task.ended_ms,
      time: task.run_ms,
      begin: Math.max(task.started_ms, task.ended_ms - task.run_ms),
      rowsIn: task.rows_in,
      rows: task.rows_out,
      batches: String(task.batches),
      fetched: task.bytes_fetched,
      spilled: task.bytes_spilled,
    };
  }
  if (!soFar) return {worker, state: hasEnded(query) ? "not run" : "waiting", time: 0, rowsIn: 0, rows: 0};
  const state = !hasEnded(query) ? "running" : query.state === "finished" ? "ended early" : "stopped";
  return {
    worker,
    state,
    start: soFar.started_ms,
    begin: soFar.started_ms,
    end: query.elapsed_ms,
    time: Math.max(0, query.elapsed_ms - soFar.started_ms),
    rowsIn: soFar.rows_in,
    rows: soFar.rows_out,
    batches: `${soFar.batches_done} of ${soFar.batches}`,
  };
}

// The few tasks that took much longer than every other, and that the fragment really had to wait for.
function findStragglers(tasks, span) {
  const byTime = [...tasks].sort((a, b) => b.time - a.time);
  const least = Math.max(STRAGGLER_SHARE * span, STRAGGLER_MILLISECONDS);
  for (let count = 1; count < tasks.length && count <= Math.ceil(tasks.length / 4); count++) {
    const slow = byTime.slice(0, count),
      others = byTime.slice(count);
    const othersEnded = largest(others.map((task) => task.end));
    if (
      others.every((task) => task.state === "finished") &&
      slow.at(-1).time > STRAGGLER_RATIO * others[0].time &&
      slow.every((task) => task.end - othersEnded > least)
    ) {
      return {slow, others};
    }
  }
  return null;
}

// Tells a worker that is slow from one that was given more.
function describeStragglers({slow, others}) {
  const mostRows = largest(others.map((task) => task.rowsIn));
  const workers = slow.length > 3 ? `${slow.length} workers` : namesOf(slow.map((task) => task.worker));
  return slow.at(-1).rowsIn > STRAGGLER_RATIO * mostRows
    ? `skew: ${workers} read ${formatRows(slow.at(-1).rowsIn)}, the others ${formatCount(mostRows)} at most`
    : `straggler: ${workers} took ${formatTime(slow.at(-1).time)}, the others ${formatTime(others[0].time)} at most`;
}

function fragmentWork(fragment, query) {
  const tasks = fragment.tasks.map((task) => taskWork(task, query)).sort((a, b) => compareNames(a.worker, b.worker));
  const states = new Set(tasks.map((task) => task.state));
  const state =
    ["running", "stopped", "ended early"].find((each) => states.has(each)) ??
    (states.size === 1 ? tasks[0].state : states.has("waiting") ? "running" : "ended early");
  return {
    ...fragment,
    plannedTasks: fragment.tasks,
    tasks,
    state,
    begun: tasks.some((task) => task.start !== undefined),
    rows: sum(tasks.map((task) => task.rows)),
    time: largest(tasks.map((task) => task.time)),
    stragglers: findStragglers(tasks, query.elapsed_ms),
  };
}

function cteWork(cte, fragments) {
  const producers = fragments.filter(({stage}) => stage === cte.stage);
  const counts = new Map();
  for (const task of fragments.flatMap((fragment) => fragment.plannedTasks)) {
    for (const use of task.cte.filter(({id}) => id === cte.id)) counts.set(task.worker, use);
  }
  const finished = producers.length > 0 && producers.every(({state}) => state === "finished");
  return {
    ...cte,
    producers,
    counts: [...counts].sort(([a], [b]) => compareNames(a, b)),
    size:
      finished &&
      joined(formatRows(sum(producers.map(({rows}) => rows))), formatBytes(sum(producers.map(({bytes}) => bytes)))),
  };
}

// The plan, with all of that added.
function planWork(query) {
  const fragments = query.plan.fragments.map((fragment) => fragmentWork(fragment, query));
  const slowest = fragments.reduce((a, b) => (b.time > a.time ? b : a));
  slowest.isSlowest = fragments.length > 1 && slowest.time > 0;
  return {
    ...query.plan,
    fragments,
    ctes: query.plan.ctes.map((cte) => cteWork(cte, fragments)),
    span: largest(
      fragments.flatMap(({tasks}) => tasks.map((task) => task.end ?? 0)),
      Math.max(query.elapsed_ms, 1),
    ),
  };
}
