// Asks the server's API. Every error has a message that a submitter can act on.
"use strict";

// A token may be pasted with quotation marks or invisible signs around it.
function tokenIn(input) {
  const token = input.value.replace(/[\s"'`\u2018\u2019\u201c\u201d\p{Cf}]/gu, "");
  if (!/^[!-~]+$/.test(token)) throw new Error("Token: that is not one. Copy it again from the maintainer's message.");
  return token;
}

// XMLHttpRequest, since fetch does not tell how much of an upload has gone.
function ask(path, { token, form, onProgress } = {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const fail = (message, isRefusal) => reject(Object.assign(new Error(message), { isRefusal }));
    request.open(form ? "POST" : "GET", `api/${path}`);
    request.responseType = "json";
    if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
    if (onProgress) request.upload.onprogress = onProgress;
    request.onerror = request.onabort = () => fail("The server did not answer. Check your connection, and try again.", false);
    request.onload = () => {
      const { status, response } = request;
      if (status < 300 && response) resolve(response);
      else if (response?.detail) fail(response.detail, true);
      else if (status === 413) fail("The file is larger than the server's proxy takes. Tell the maintainer.", true);
      else fail(`The server could not answer (HTTP status ${status}). Try again, or tell the maintainer.`, false);
    };
    request.send(form);
  });
}

// Runs `task` when the form is sent, and shows any error in the form.
function whenSent(form, task) {
  const [problem, button] = [form.querySelector("[role=alert]"), form.querySelector("[type=submit]")];
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    button.disabled = problem.hidden = true;
    try {
      await task();
    } catch (error) {
      problem.textContent = error.message;
      problem.hidden = false;
    } finally {
      button.disabled = false;
    }
  });
}
