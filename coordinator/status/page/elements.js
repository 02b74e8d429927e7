// Building elements and wording figures. Strings only ever become text nodes, never markup.
"use strict";

const WORKER_COLOURS = ["#3b7ddd", "#e8892b", "#2aa876", "#d65f9a", "#7f8fa6", "#b5a018", "#2bb3c9", "#a8683c"];
const workerIndexes = new Map();

function workerColour(name) {
  if (!workerIndexes.has(name)) workerIndexes.set(name, workerIndexes.size);
  return WORKER_COLOURS[workerIndexes.get(name) % WORKER_COLOURS.length];
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  return (unit && value < 9.95 ? value.toFixed(1) : Math.round(value)) + units[unit];
}

const formatCount = (count) => scaled(count, 1000, ["", "k", "M", "G", "T", "P"]);
const formatRows = (count) => `${formatCount(count)} ${count === 1 ? "row" : "rows"}`;
const formatBytes = (bytes) => scaled(bytes, 1024, [" B", " kB", " MB", " GB", " TB"]);

function formatTime(milliseconds) {
  if (milliseconds >= 120000) return `${(milliseconds / 60000).toFixed(1)} min`;
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(milliseconds < 10000 ? 2 : 1)} s`;
  return `${Number(milliseconds.toFixed(milliseconds < 10 ? 1 : 0))} ms`;
}

const joined = (...parts) => parts.filter(Boolean).join(" · ");
const fragmentName = (id) => `F${String(id).padStart(2, "0")}`;
const largest = (values, least = 0) => values.reduce((a, b) => Math.max(a, b), least);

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
