// Follows one submission until it is finished.
"use strict";

const POLL_MILLISECONDS = 2000;
const id = new URLSearchParams(location.search).get("id");
const part = (name) => document.getElementById(name);

function write(name, text) {
  if (part(name).textContent !== String(text)) part(name).textContent = text;
}

function scoreRow(found, benchmark) {
  const score = found.scores[benchmark];
  const cell =
    score === null
      ? element("td", { className: "prose figure" }, `Does not apply: ${found.reasons[benchmark]}`)
      : element("td", { className: "figure" }, ...scoreParts(score, found.intervals[benchmark]));
  return element("tr", {}, element("th", { scope: "row" }, benchmark), cell);
}

function show(found) {
  for (const name of ["name", "status", "attempt", "sha256", "message", "log"]) write(name, found[name]);
  write("arguments", found.arguments.join(", ") || "none");
  part("message").className = ["failed", "rejected"].includes(found.status) ? "alert" : "lead";
  part("flags").replaceChildren(...found.flags.map((flag) => element("p", { className: "alert" }, flag)));
  const rows = Object.keys(found.scores).map((benchmark) => scoreRow(found, benchmark));
  part("scores").querySelector("tbody").replaceChildren(...rows);
  part("scores").hidden = !rows.length;
  part("printed").hidden = !found.log;
  part("page").hidden = !found.page;
  if (found.page) part("page").href = found.page;
  part("found").hidden = false;
}

async function follow() {
  try {
    const found = await ask(`submissions/${encodeURIComponent(id)}`);
    show(found);
    if (found.finished) return;
  } catch (error) {
    if (error.isRefusal) return write("message", error.message);
    write("message", "The server does not answer. Trying again.");
  }
  setTimeout(follow, POLL_MILLISECONDS);
}

if (id) follow();
else location.replace("submissions.html");
