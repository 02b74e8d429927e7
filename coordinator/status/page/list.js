// A table that can be searched and sorted. Its rows keep their places while the pointer or the keyboard is on them.

class List {
  // A column is {heading, class, cell, value}, and sorts by its value. `nouns` are the singular and the plural.
  // `first` orders the rows until a heading is clicked. A row leads to `link`, or else opens to show `detail`.
  constructor(holder, {nouns, columns, key, text, first, link, detail}) {
    Object.assign(this, {nouns, columns, key, text, first, link, detail});
    this.items = null;
    this.shown = [];
    this.opened = new Set();
    this.search = html("input", {
      type: "search",
      placeholder: `Search ${nouns[1]}`,
      "aria-label": `Search ${nouns[1]}`,
    });
    this.note = html("span", {class: "note"});
    this.frame = html("div", {class: "list"});
    holder.append(html("div", {class: "tools"}, this.search, this.note), this.frame);
    this.search.addEventListener("input", () => this.draw(true));
    holder.addEventListener("click", (event) => this.clicked(event.target));
  }

  // Takes the items, or the reason why the coordinator withholds them.
  update({value, refusal}) {
    this.items = value ?? [];
    this.refusal = refusal;
    this.draw(!this.frame.querySelector("tbody:hover, tbody :focus-visible"));
  }

  clicked(target) {
    const heading = target.closest("button[data-column]"),
      key = target.closest("tr[data-key]:not(.detail)")?.dataset.key;
    if (heading) {
      const column = this.columns[heading.dataset.column];
      this.sorted = {
        column,
        descending: this.sorted?.column === column ? !this.sorted.descending : !!column.largestFirst,
      };
    } else if (key !== undefined && this.link) {
      if (!target.closest("a") && getSelection().isCollapsed) location.hash = this.link(key);
    } else if (key !== undefined && !this.opened.delete(key)) {
      this.opened.add(key);
    }
    this.draw(!!heading || target.matches(".catch-up"));
  }

  matching() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = this.items
      .filter((item) => {
        const text = words.length ? this.text(item).toLowerCase() : "";
        return words.every((word) => text.includes(word));
      })
      .sort(this.first);
    if (!this.sorted) return found;
    const {
      column: {value},
      descending,
    } = this.sorted;
    const compare = (a, b) => (typeof a === "string" ? compareNames(a, b) : a - b);
    return found.sort((a, b) => compare(value(a), value(b)) * (descending ? -1 : 1));
  }

  drawHeading(column, index) {
    const order = this.sorted?.column === column && (this.sorted.descending ? "descending" : "ascending");
    return html(
      "th",
      {class: column.class, "aria-sort": order},
      html("button", {type: "button", "data-column": index}, column.heading),
    );
  }

  drawRow(item) {
    const key = this.key(item),
      open = this.detail && this.opened.has(key);
    return [
      html(
        "tr",
        {"data-key": key, class: (!!this.link || !!this.detail) && (open ? "clickable open" : "clickable")},
        this.columns.map((column) => html("td", {class: column.class}, column.cell(item, open))),
      ),
      open &&
        html(
          "tr",
          {"data-key": `in ${key}`, class: "detail"},
          html("td", {colspan: this.columns.length}, this.detail(item)),
        ),
    ];
  }

  draw(mayMove) {
    if (!this.items) return;
    const wanted = this.matching(),
      [one, many] = this.nouns;
    const latest = new Map(this.items.map((item) => [this.key(item), item]));
    this.shown = mayMove ? wanted : this.shown.map((item) => latest.get(this.key(item)) ?? item);
    const shownKeys = new Set(this.shown.map(this.key));
    const withheld = wanted.filter((item) => !shownKeys.has(this.key(item))).length;
    show(
      this.note,
      wanted.length < this.items.length && `${wanted.length} of `,
      counted(this.items.length, one, many),
      withheld > 0 && html("button", {type: "button", class: "catch-up"}, `Show ${withheld} new`),
    );
    show(
      this.frame,
      this.shown.length
        ? html(
            "table",
            {},
            html("thead", {}, html("tr", {}, this.columns.map(this.drawHeading, this))),
            html("tbody", {}, this.shown.map(this.drawRow, this)),
          )
        : html(
            "p",
            {class: "empty"},
            this.refusal ?? (this.items.length ? `No ${one} matches.` : `There are no ${many} yet.`),
          ),
    );
  }
}

const numberColumn = (heading, key, format = formatCount, kind = "") => ({
  heading,
  class: `number ${kind}`,
  largestFirst: true,
  value: (item) => item[key] ?? -1,
  cell: (item) => (item[key] === null ? "–" : format(item[key])),
});
const stateColumn = {heading: "State", class: "narrow", value: ({state}) => state, cell: stateOf};
