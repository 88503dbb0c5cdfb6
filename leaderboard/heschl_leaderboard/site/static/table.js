// Sorts and filters the leaderboard. The view lives in the URL, so a link shows the same.
"use strict";

const FIRST_ROWS = 100;
const DEFAULTS = { sort: "brain", order: "down", q: "", show: "all", unranked: "", rows: "" };

const controls = document.getElementById("controls");
const board = document.getElementById("board");
const body = document.getElementById("models");
const more = document.getElementById("more");
const headers = [...board.tHead.rows[0].cells];
const rows = [...body.rows];
const names = new Intl.Collator("en", { numeric: true });

const FILTERS = {
  all: () => true,
  scored: (row, column) => "score" in row.cells[column].dataset,
  uncontrolled: (row) => !row.dataset.name.startsWith("permuted:"),
};

const offers = (select, value) => [...select.options].some((option) => option.value === value);

function readView() {
  const view = { ...DEFAULTS, ...Object.fromEntries(new URLSearchParams(location.search)) };
  for (const name of ["sort", "show"]) {
    if (!offers(controls.elements[name], view[name])) view[name] = DEFAULTS[name];
  }
  return view;
}

function change(changes) {
  const view = { ...readView(), ...changes };
  const url = new URL(location);
  url.search = new URLSearchParams(
    Object.keys(DEFAULTS).filter((key) => view[key] !== DEFAULTS[key]).map((key) => [key, view[key]]),
  );
  history.replaceState(null, "", url);
  show(view);
}

// Whichever the direction, flagged models follow the ranked ones, and those with no score come last.
function sorted(column, order) {
  if (order === "name") return rows.toSorted((a, b) => names.compare(a.dataset.name, b.dataset.name));
  const sign = order === "up" ? 1 : -1;
  const keyed = rows.map((row) => {
    const { score } = row.cells[column].dataset;
    return { row, tier: score === undefined ? 2 : Number("flagged" in row.dataset), score: Number(score ?? 0) };
  });
  return keyed.sort((a, b) => a.tier - b.tier || sign * (a.score - b.score)).map(({ row }) => row);
}

function intervalOf(cell) {
  if (!("score" in cell.dataset)) return null;
  const [score, reach] = [Number(cell.dataset.score), Number(cell.dataset.reach)];
  return { low: score - reach, score, high: score + reach };
}

function drawIntervals(shown, column) {
  const category = document.getElementById("category");
  const ends = [...rows, category].flatMap((row) => Object.values(intervalOf(row.cells[column]) ?? {}));
  const [least, most] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const place = (value) => `${5 + (90 * (value - least)) / (most - least || 1)}%`;
  for (const row of [...shown, category]) {
    const plot = row.querySelector(".plot");
    plot.removeAttribute("style");
    for (const [name, value] of Object.entries(intervalOf(row.cells[column]) ?? {})) {
      plot.style.setProperty(`--${name}`, place(value));
    }
  }
  const reference = intervalOf(category.cells[column]);
  board.style.setProperty("--category", reference ? place(reference.score) : null);
}

function show(view) {
  const column = headers.findLastIndex((header) => header.dataset.key === view.sort);
  const words = view.q.toLowerCase().split(/\s+/);
  const wanted = FILTERS[view.show] ?? ((row) => row.dataset.origin === view.show);
  const matching = sorted(column, view.order).filter((row) => {
    const text = `${row.dataset.name} ${row.dataset.about}`.toLowerCase();
    return wanted(row, column) && words.every((word) => text.includes(word));
  });
  const shown = view.rows ? matching : matching.slice(0, FIRST_ROWS);

  for (const row of [...board.tHead.rows, ...shown, ...board.tFoot.rows]) {
    row.querySelector(".chosen").classList.remove("chosen");
    row.cells[column].classList.add("chosen");
  }
  for (const row of shown) row.cells[0].textContent = row.cells[column].dataset.rank ?? "";
  drawIntervals(shown, column);
  body.replaceChildren(...shown);

  for (const header of headers) header.removeAttribute("aria-sort");
  headers[view.order === "name" ? 1 : column].ariaSort = view.order === "down" ? "descending" : "ascending";
  board.classList.toggle("all-columns", Boolean(view.unranked));
  for (const name of ["sort", "q", "show"]) controls.elements[name].value = view[name];
  controls.elements.unranked.checked = Boolean(view.unranked);
  document.getElementById("about").textContent = controls.elements.sort.selectedOptions[0].dataset.about;
  document.getElementById("count").textContent = `${shown.length} of ${rows.length} models`;
  more.hidden = shown.length === matching.length;
}

controls.addEventListener("submit", (event) => event.preventDefault());
controls.addEventListener("input", ({ target }) => {
  const value = target.type === "checkbox" ? (target.checked ? "1" : "") : target.value;
  change({ [target.name]: value, ...(target.name === "sort" && { order: "down" }) });
});
more.addEventListener("click", () => change({ rows: "all" }));
headers[1].addEventListener("click", () => change({ order: "name" }));
for (const header of headers.filter((cell) => cell.classList.contains("figure"))) {
  header.addEventListener("click", () => {
    const { sort, order } = readView();
    change({ sort: header.dataset.key, order: sort === header.dataset.key && order === "down" ? "up" : "down" });
  });
}
show(readView());
