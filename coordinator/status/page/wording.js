// Figures and names as the page words them.

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  return (unit && value < 9.95 ? value.toFixed(1) : Math.round(value)) + units[unit];
}

const formatCount = (count) => scaled(count, 1000, ["", "k", "M", "G", "T", "P"]);
const formatBytes = (bytes) => scaled(bytes, 1024, [" B", " kB", " MB", " GB", " TB", " PB"]);
const counted = (count, one, many = `${one}s`) => `${formatCount(count)} ${count === 1 ? one : many}`;
const formatRows = (count) => counted(count, "row");

function formatTime(milliseconds) {
  if (milliseconds >= 7200000) return `${(milliseconds / 3600000).toFixed(1)} h`;
  if (milliseconds >= 120000) return `${(milliseconds / 60000).toFixed(1)} min`;
  if (milliseconds >= 999.5) return `${(milliseconds / 1000).toFixed(milliseconds < 10000 ? 2 : 1)} s`;
  return `${Number(milliseconds.toFixed(milliseconds < 10 ? 1 : 0))} ms`;
}

const TIME_OF_DAY = new Intl.DateTimeFormat([], {timeStyle: "medium", hourCycle: "h23"});
const DAY = new Intl.DateTimeFormat([], {month: "short", day: "numeric"});

// With its day, unless that is today.
function formatMoment(milliseconds) {
  const day = DAY.format(milliseconds);
  return (day === DAY.format(Date.now()) ? "" : `${day} `) + TIME_OF_DAY.format(milliseconds);
}

const joined = (...parts) => parts.filter(Boolean).join(" · ");
const namesOf = (list) => [...new Set(list)].join(", ");
const fragmentName = (id) => `F${String(id).padStart(2, "0")}`;
const largest = (values, least = 0) => values.reduce((a, b) => Math.max(a, b), least);
const sum = (values) => values.reduce((a, b) => a + b, 0);

// Puts w2 before w10.
const compareNames = new Intl.Collator([], {numeric: true}).compare;

const WORKER_COLOURS = ["#3b7ddd", "#e8892b", "#2aa876", "#d65f9a", "#7f8fa6", "#b5a018", "#2bb3c9", "#a8683c"];
let colouredWorkers = [];

// Colours tell workers apart only while each can have its own.
function colourWorkers(names) {
  colouredWorkers = names.length <= WORKER_COLOURS.length ? [...names].sort(compareNames) : [];
}

const workerColour = (name) => WORKER_COLOURS[Math.max(0, colouredWorkers.indexOf(name))];
const workerName = (name) => [
  colouredWorkers.includes(name) && html("span", {class: "swatch", style: {background: workerColour(name)}}),
  name,
];
