// Follows one submission until it is finished.
"use strict";

const POLL_MILLISECONDS = 2000;
const id = new URLSearchParams(location.search).get("id") ?? "";

function write(name, text) {
  const element = document.getElementById(name);
  if (element.textContent !== String(text)) element.textContent = text;
}

async function follow() {
  try {
    const response = await fetch(`api/submissions/${encodeURIComponent(id || "none")}`);
    const found = await response.json();
    if (!response.ok) return write("message", found.detail);
    for (const name of ["name", "status", "attempt", "sha256", "message", "log"]) write(name, found[name]);
    const page = document.getElementById("page");
    page.hidden = !found.page;
    if (found.page) page.firstElementChild.href = found.page;
    if (found.finished) return;
  } catch {
    write("message", "The server does not answer. Trying again.");
  }
  setTimeout(follow, POLL_MILLISECONDS);
}

follow();
