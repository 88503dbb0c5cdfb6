// Sends the form to the API, and goes to the submission's status.
"use strict";

const form = document.getElementById("submission");
const upload = document.getElementById("upload");

document.getElementById("address").textContent = new URL(".", location).href.replace(/\/$/, "");

function showProgress({ loaded, total }) {
  const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
  upload.querySelector("progress").value = loaded / total;
  upload.querySelector("span").textContent =
    loaded < total ? `Sent ${megabytes(loaded)} of ${megabytes(total)} MB` : "Sent. The server is checking it.";
}

async function requireSendable(file) {
  if (file.size > form.dataset.mostBytes) throw new Error(`${file.name} is larger than this server takes. See the limits below.`);
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Error(`${file.name} has changed or moved since you chose it. Choose it again.`);
  }
}

whenSent(form, async () => {
  const [token, fields] = [tokenIn(document.getElementById("token")), new FormData(form)];
  if (fields.get("bundle").name) await requireSendable(fields.get("bundle"));
  else fields.delete("bundle");
  await ask("submitter", { token }); // A bad token is refused before the upload, not after it.
  upload.querySelector("progress").value = 0;
  upload.querySelector("span").textContent = "Sending";
  upload.hidden = false;
  try {
    const { id } = await ask("submissions", { token, form: fields, onProgress: showProgress });
    location.assign(`status.html?id=${id}`);
  } finally {
    upload.hidden = true;
  }
});
