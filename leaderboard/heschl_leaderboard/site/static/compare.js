// Compares two models by the paired differences of their replicates, as `heschl compare` does.
"use strict";

const Z_95 = 1.96;
const MOST_FREEDOM = 100000;
const ANGLES = 20000;
const ROUNDING = 1e-4;

const pair = document.getElementById("pair");
const models = new Map();
const requested = new Set();

// Each model's file of scores calls this.
function heschlScores(slug, model) {
  models.set(slug, model);
  show();
}

const total = (values) => values.reduce((sum, value) => sum + value, 0);

// The 97.5th percentile of Student's t. With t = sqrt(freedom) tan(angle), its density is a power of cos(angle).
function criticalValue(freedom) {
  if (!(freedom < MOST_FREEDOM)) return Z_95;
  const step = Math.PI / 2 / ANGLES;
  const density = Array.from({ length: ANGLES }, (_, index) => Math.cos((index + 0.5) * step) ** (freedom - 1));
  let [left, index] = [0.95 * total(density), 0];
  while (left > density[index]) left -= density[index++];
  return Math.max(Z_95, Math.sqrt(freedom) * Math.tan((index + left / density[index]) * step));
}

// Half the width of the 95% interval, or null.
function reach({ replicates, subject_effects: effects }) {
  const known = replicates.filter((value) => value !== null);
  if (known.length < Math.max(2, replicates.length / 2)) return null;
  const mean = total(known) / known.length;
  const ofSubjects = total(effects.map((effect) => effect ** 2));
  const variance = total(known.map((value) => (value - mean) ** 2)) / (known.length - 1) + ofSubjects;
  const freedom = ofSubjects ? (effects.length - 1) * Math.sqrt(variance / ofSubjects) : Infinity;
  return criticalValue(freedom) * Math.sqrt(variance);
}

function minus(a, b) {
  const paired = ["replicates", "subject_effects"].every((part) => a[part].length === b[part].length);
  const gap = (ours, theirs) => (ours === null || theirs === null ? null : ours - theirs);
  const gaps = (part) => (paired ? a[part].map((value, index) => gap(value, b[part][index])) : []);
  return { value: a.value - b.value, replicates: gaps("replicates"), subject_effects: gaps("subject_effects") };
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function write(cell, estimate) {
  if (!estimate) return cell.replaceChildren("–");
  const number = (value) => value.toFixed(3).replace(/^-(0\.000)$/, "$1");
  const error = reach(estimate);
  const ends = error === null ? "" : `[${[-1, 1].map((side) => number(estimate.value + side * error)).join(", ")}]`;
  cell.replaceChildren(element("b", {}, number(estimate.value)), element("small", {}, ends));
}

// Higher is better only where a benchmark is ranked.
function verdict(difference, ranked) {
  const error = difference && reach(difference);
  if (!difference || error === null) return "not compared";
  if (Math.abs(difference.value) < ROUNDING || Math.abs(difference.value) <= error) {
    return "not distinguishable";
  }
  return `${difference.value > 0 ? "A" : "B"} is ${ranked ? "better" : "higher"}`;
}

function showCurves(selects) {
  const figures = selects.map((select) => models.get(select.value).figures);
  const captions = new Set(figures.flatMap(Object.keys));
  const panels = [...captions].flatMap((caption) =>
    selects.map((select, side) => {
      const [title, file] = [`${select.selectedOptions[0].text}: ${caption}`, figures[side][caption]];
      const picture = file ? element("img", { src: file, alt: `Plot: ${title}` }) : "No curve.";
      return element("figure", {}, element("figcaption", {}, title), picture);
    }),
  );
  document.getElementById("curves").replaceChildren(...panels);
}

function show() {
  const selects = [pair.elements.a, pair.elements.b];
  for (const { value } of selects.filter((select) => select.value)) {
    if (!requested.has(value)) document.head.append(element("script", { src: `scores/${value}.js` }));
    requested.add(value);
  }
  const ready = selects.every((select) => models.has(select.value));
  for (const row of document.getElementById("differences").rows) {
    const [a, b] = selects.map((select) => (ready ? models.get(select.value).scores[row.dataset.key] : null));
    const difference = a && b && minus(a, b);
    [a, b, difference].forEach((estimate, at) => write(row.cells[at + 1], estimate));
    row.cells[4].textContent = ready ? verdict(difference, "ranked" in row.dataset) : "";
  }
  if (ready) showCurves(selects);
}

for (const [side, slug] of new URLSearchParams(location.search)) {
  const select = pair.elements.namedItem(side);
  if (select && [...select.options].some((option) => option.value === slug)) select.value = slug;
}
if (pair.elements.a.value === pair.elements.b.value && !new URLSearchParams(location.search).has("b")) {
  pair.elements.b.selectedIndex = 0;
}
pair.addEventListener("input", () => {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(pair))}`);
  show();
});
show();
