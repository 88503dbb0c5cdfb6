// Names the mark that a reader points at or has in focus. The arrow keys move along a chart.
"use strict";

const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

function nameMark({ target }) {
  const mark = target.closest?.(".mark");
  if (mark) mark.closest(".chart").querySelector(".readout").textContent = mark.querySelector("title").textContent;
}

document.addEventListener("pointerover", nameMark);
document.addEventListener("focusin", nameMark);
document.addEventListener("keydown", (event) => {
  if (!(event.key in STEPS) || !event.target.matches(".mark")) return;
  const marks = [...event.target.closest(".chart").querySelectorAll(".mark")];
  const next = marks[marks.indexOf(event.target) + STEPS[event.key]];
  event.preventDefault();
  if (!next) return;
  // One mark of each chart is a stop for the Tab key: the last one that was visited.
  for (const mark of marks) mark.tabIndex = mark === next ? 0 : -1;
  next.focus();
});
