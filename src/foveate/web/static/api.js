// Asking the server. Every failure becomes an Error whose message is a sentence.

import { change } from "./state.js";
import { unpack } from "./viewer/packet.js";

const NO_ANSWER = "foveate does not answer. Check that “foveate serve” is still running. If it was started again, open the new address that it printed.";

export async function request(path, body, { signal, method = body ? "POST" : "GET" } = {}) {
  const options = { method, signal, body: JSON.stringify(body), headers: { "content-type": "application/json" } };
  const response = await fetch(`api/${path}`, options).catch(() => Promise.reject(new Error(NO_ANSWER)));
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export async function ask(path, body, options) {
  const response = await request(path, body, options);
  const isJson = response.headers.get("content-type") === "application/json";
  return isJson ? response.json() : unpack(await response.arrayBuffer());
}

// XMLHttpRequest, since fetch does not report an upload's progress.
export function upload(file, beside, onprogress) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", `api/upload?${new URLSearchParams({ name: file.name, ...(beside && { beside }) })}`);
    sending.responseType = "json";
    sending.upload.onprogress = (event) => onprogress(event.loaded / event.total);
    sending.onload = () => (sending.status === 200 ? resolve(sending.response.id) : reject(new Error(sending.response.error)));
    sending.onerror = () => reject(new Error(`It could not be sent. If it is a folder, drop the files in it. Otherwise: ${NO_ANSWER}`));
    sending.send(file);
  });
}

// The answer to one question that keeps changing. Only one request is out at a time, and the
// last answer stays until the next arrives, unless the subject has changed.
export class Slot {
  value = null;
  error = null;
  since = null; // when the wait began
  #subject;
  #body;
  #sent;
  #running = null;

  constructor(path, prepare = (answer) => answer) {
    Object.assign(this, { path, prepare });
  }

  want(subject, details = {}) {
    if (JSON.stringify(subject) !== this.#subject) this.clear();
    this.#subject = JSON.stringify(subject);
    this.#body = { ...subject, ...details };
    this.#send();
    return this.value;
  }

  clear() {
    this.#running?.abort();
    this.value = this.error = this.since = this.#running = this.#subject = this.#sent = null;
  }

  async #send() {
    if (this.#running || JSON.stringify(this.#body) === this.#sent) return;
    this.#sent = JSON.stringify(this.#body);
    const { signal } = (this.#running = new AbortController());
    this.since = performance.now();
    let outcome;
    try {
      outcome = { value: await this.prepare(await ask(this.path, this.#body, { signal })), error: null };
    } catch (error) {
      outcome = { value: null, error: error.message };
    }
    if (signal.aborted) return;
    Object.assign(this, outcome, { since: null });
    this.#running = null;
    this.#send();
    change();
  }
}
