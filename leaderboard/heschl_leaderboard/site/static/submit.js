// Sends the form to the API, and goes to the submission's status.
"use strict";

const form = document.getElementById("submission");
const problem = document.getElementById("problem");
const button = form.querySelector("button");

document.getElementById("address").textContent = new URL(".", location).href.replace(/\/$/, "");

async function ask(path, options) {
  const headers = { Authorization: `Bearer ${document.getElementById("token").value.trim()}` };
  const response = await fetch(path, { ...options, headers });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

async function send() {
  const fields = new FormData(form);
  const { name, size } = fields.get("bundle");
  if (!name) fields.delete("bundle");
  if (size > form.dataset.mostBytes) throw new Error(`${name} is larger than this server takes. See the limits below.`);
  await ask("api/submitter"); // A bad token is refused before the upload, not after it.
  const { id } = await ask("api/submissions", { method: "POST", body: fields });
  location.assign(`status.html?id=${id}`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = problem.hidden = true;
  try {
    await send();
  } catch (error) {
    problem.textContent = error.message;
    problem.hidden = false;
  } finally {
    button.disabled = false;
  }
});
