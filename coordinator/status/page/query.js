// The view of one query. It only ever shows the query that the address names, so Cancel cannot reach another.

const WHY_NO_COUNTS = {
  exchange: "None: it has no sinks, since readers fetch its rows through an exchange",
  inline: "None: each reader computes it for itself",
};

// Each is [class, heading, text].
function notesOf(query) {
  const {error, retry_reasons: retries, plan} = query,
    unneeded = query.tasks - query.tasks_done;
  return [
    ...(error ? [["error", "Error", error]] : []),
    ...(plan?.fallback ? [["warning", "Runs on one worker", plan.fallback]] : []),
    ...(retries ?? []).map((reason) => ["warning", "Retried", reason]),
    ...(query.state === "finished" && unneeded > 0
      ? [
          [
            "early",
            "Finished early",
            `The result was complete without the rest of ${counted(unneeded, "task")}, as under a LIMIT.`,
          ],
        ]
      : []),
    ...(plan?.adaptations ?? []).map(({rule, detail}) => ["adapted", `Adapted: ${rule}`, detail]),
  ];
}

const fragmentLinks = (ids) =>
  [...new Set(ids)].map((id) => [
    html("button", {type: "button", class: "link", "data-fragment": id}, fragmentName(id)),
    " ",
  ]);

function cteMode(cte) {
  const exceptions = cte.mode === "mixed" ? cte.readers.filter(({mode}) => mode === "exchange") : [];
  const which = exceptions.length ? ` (${namesOf(exceptions.map(({fragment}) => fragmentName(fragment)))})` : "";
  return [html("b", {}, cte.mode), `: ${cte.reason}${which}`];
}

const CTE_COLUMNS = [
  {heading: "Shared CTE", class: "name", cell: (cte) => cte.name},
  {heading: "Mode", cell: cteMode},
  {heading: "Producers", cell: (cte) => fragmentLinks(cte.producers.map(({id}) => id))},
  {heading: "Readers", cell: (cte) => fragmentLinks(cte.readers.map(({fragment}) => fragment))},
  {heading: "Size", class: "whole", cell: (cte) => cte.size},
  {
    heading: "Sink and source counts",
    cell: (cte) =>
      cte.counts.length ? cteCounts(cte).map(({text}) => html("div", {}, text)) : WHY_NO_COUNTS[cte.mode],
  },
];

class QueryView {
  // `cancel` takes an id, and gives what to tell the user if that query was not cancelled.
  constructor(holder, cancel) {
    Object.assign(this, {holder, cancel});
    holder.addEventListener("click", (event) => this.clicked(event.target));
    holder.addEventListener("pointerover", (event) => this.light(event.target.closest(".node")?.dataset.key));
  }

  open(id) {
    Object.assign(this, {
      id,
      query: null,
      opened: new Set(),
      fitted: true,
      wholeSql: false,
      lit: undefined,
      refusal: "",
    });
    this.holder.replaceChildren();
  }

  // A query that has ended stays on show after the coordinator has forgotten it.
  get isSettled() {
    return !!this.query && hasEnded(this.query);
  }

  update({value, refusal}) {
    this.query = value;
    this.plan = value?.plan?.fragments?.length ? planWork(value) : null;
    if (value) this.draw();
    else
      show(this.holder, html("section", {id: "missing"}, html("h2", {}, `Query ${this.id}`), html("p", {}, refusal)));
  }

  light(key) {
    if (key === this.lit || !this.plan || !this.query) return;
    this.lit = key;
    show(byId("graph"), drawGraph(this.plan, key));
  }

  async clicked(target) {
    const {id} = this,
      fragment = target.closest("[data-fragment]");
    if (fragment) return this.openFragment(Number(fragment.dataset.fragment), fragment.matches("tr"));
    if (target.id === "zoom") this.fitted = !this.fitted;
    else if (target.id === "unfold") this.wholeSql = !this.wholeSql;
    else if (target.id !== "cancel") return;
    const refusal = target.id === "cancel" && (await this.cancel(id));
    if (refusal && id === this.id) this.refusal = refusal;
    if (this.query) this.draw();
  }

  openFragment(id, fromItsRow) {
    if (!fromItsRow || !this.opened.delete(id)) this.opened.add(id);
    this.draw();
    if (!fromItsRow) byId(`fragment-${id}`).scrollIntoView({block: "center"});
  }

  drawHeading() {
    const {query} = this;
    return html(
      "div",
      {class: "heading"},
      html("h2", {id: "query-title"}, `Query ${query.id} `, stateOf(query)),
      html("span", {id: "progress"}, progressOf(query)),
      html(
        "span",
        {id: "query-facts", class: "note"},
        joined(
          query.user,
          formatMoment(query.started),
          formatTime(query.elapsed_ms),
          formatRows(query.rows),
          hasEnded(query) ? counted(query.tasks, "task") : `${query.tasks_done} of ${query.tasks} tasks so far`,
        ),
      ),
      !hasEnded(query) && html("button", {id: "cancel", type: "button"}, "Cancel this query"),
    );
  }

  drawPlan() {
    const graph = drawGraph(this.plan, this.lit),
      width = Number(graph.getAttribute("width"));
    const room = this.holder.clientWidth - 26;
    return html(
      "div",
      {id: "plan", class: width < room - 640 ? "beside" : ""},
      html("section", {id: "timeline-panel"}, drawTimeline(this.plan, this.opened)),
      html(
        "section",
        {id: "graph-panel"},
        html(
          "div",
          {class: "heading"},
          html("h3", {}, "How rows flow"),
          width > room && html("button", {id: "zoom", type: "button"}, this.fitted ? "Actual size" : "Fit"),
        ),
        html("div", {id: "graph", class: this.fitted ? "fitted" : ""}, graph),
      ),
    );
  }

  draw() {
    const {query, plan} = this;
    const notes = [...(this.refusal ? [["error", "Not cancelled", this.refusal]] : []), ...notesOf(query)];
    const isLong = query.sql.length > 600 || query.sql.trim().split("\n").length > 6;
    show(
      this.holder,
      html(
        "section",
        {id: "query"},
        this.drawHeading(),
        html("pre", {id: "sql", class: isLong && !this.wholeSql && "folded"}, query.sql.trim()),
        isLong &&
          html(
            "button",
            {id: "unfold", type: "button", class: "link"},
            this.wholeSql ? "Show less" : "Show all of the SQL",
          ),
        html(
          "ul",
          {id: "notes"},
          notes.map(([kind, heading, text]) => html("li", {class: kind}, html("b", {}, heading), text)),
        ),
      ),
      plan?.ctes.length > 0 && html("section", {id: "ctes"}, plainTable({}, CTE_COLUMNS, plan.ctes)),
      plan && this.drawPlan(),
    );
  }
}
