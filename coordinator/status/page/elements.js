// Building elements, and bringing those on the page up to date. Strings only ever become text nodes, never markup.
"use strict";

const byId = (id) => document.getElementById(id);

// An attribute that is false or undefined is left out, and so is such a child.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function copyAttributes(shown, wanted) {
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const {name, value} of wanted.attributes) {
    if (shown.getAttribute(name) === value) continue;
    if (name === "style")
      shown.style.cssText = value; // the page's policy forbids setting it as an attribute
    else shown.setAttribute(name, value);
  }
}

// Children match by their id or data-key, or else by their order among those with the same tag.
function keyedChildren(parent) {
  const counts = new Map();
  return [...parent.childNodes].map((node) => {
    const kind = `${node.nodeName} ${node.id || node.dataset?.key || ""}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return [`${kind} ${counts.get(kind)}`, node];
  });
}

function copyChildren(shown, wanted) {
  const existing = new Map(keyedChildren(shown)),
    children = keyedChildren(wanted);
  const keys = new Set(children.map(([key]) => key));
  for (const [key, node] of existing) {
    if (!keys.has(key)) node.remove();
  }
  let next = shown.firstChild;
  for (const [key, model] of children) {
    const node = existing.get(key) ?? model;
    if (node === next) next = next.nextSibling;
    else shown.insertBefore(node, next);
    if (node.isEqualNode(model)) continue;
    if (node.nodeType === Node.TEXT_NODE) {
      node.data = model.data;
    } else {
      copyAttributes(node, model);
      copyChildren(node, model);
    }
  }
}

// Changes only what differs, so that the focus, a selection, a scroll position and a press all survive a refresh.
const show = (holder, ...children) => copyChildren(holder, html("div", {}, children));

const percent = (share) => `${(100 * Math.min(Math.max(share, 0), 1)).toFixed(2)}%`;
const stateOf = ({state}) => html("span", {class: `state ${state}`}, state);
const meter = (share, kind = "") =>
  html("span", {class: `meter ${kind}`}, html("span", {style: {width: percent(share || 0)}}));

// A column is {heading, cell, class}.
const plainTable = (attributes, columns, items) =>
  html(
    "table",
    attributes,
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        columns.map((column) => html("th", {class: column.class}, column.heading)),
      ),
    ),
    html(
      "tbody",
      {},
      items.map((item) =>
        html(
          "tr",
          {},
          columns.map((column) => html("td", {class: column.class}, column.cell(item))),
        ),
      ),
    ),
  );
