// The server's page. It is served with marks.js before it.

const PATIENCE_SECONDS = 10;
const PLACEHOLDER = /(\[\p{Lu}[\p{L}\p{N}_-]*\])/u; // [PER], or a pseudonym
const COUNTRIES = new Intl.DisplayNames("en", { type: "region" });

const element = (id) => document.getElementById(id);
const form = document.querySelector("form");
const server = JSON.parse(form.dataset.server);
const views = document.getElementsByName("view");

let latest = null; // the text that was sent, with a `result`, a `redacted` text, or both
let chosenView = null; // until the user chooses, the view is the redacted one if there is one
let pending = null; // aborts the request that is under way

// Asking the server

class WrongToken extends Error {}

// With --emit record, a pasted object goes as it is, since its members' names are cues.
const isRecord = (text) => server.emitsRecords && text.trimStart().startsWith("{");

function request(text) {
  const isBare = !server.field || isRecord(text);
  const value = server.emitsRecords ? text : { [server.field]: text };
  // A header holds a byte in each character, and the server expects the token in UTF-8.
  const token = String.fromCharCode(...new TextEncoder().encode(element("token").value.trim()));
  return {
    method: "POST",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: isBare ? text : JSON.stringify(value),
  };
}

async function ask(text, signal) {
  let response, body, answer;
  try {
    response = await fetch("v1/tag", { ...request(text), signal });
    body = await response.text();
    answer = JSON.parse(body);
  } catch {
    if (body === undefined) throw new Error("The server cannot be reached. Check that it is running.");
  }
  if (response.status === 401 && answer?.error === "unauthorized") throw new WrongToken();
  if (!response.ok && typeof answer?.detail === "string") throw new Error(answer.detail);
  if (!response.ok || (server.emitsRecords ? answer : answer?.entities) === undefined) {
    throw new Error(
      `The answer, with status ${response.status}, is not orthoner's. ` +
        "Check the server, and any proxy in front of it.",
    );
  }
  // A record is shown as it came, since parsing it would round its long numbers.
  if (server.emitsRecords) return { text, redacted: typeof answer === "string" ? answer : body };
  return { text, result: answer, redacted: answer.redacted };
}

async function submit() {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  latest = null;
  show();
  say("Tagging…");
  blameToken("");
  // The request goes on, as a long text can take a large model minutes.
  const impatience = setTimeout(() => {
    if (!signal.aborted) fail(`No answer after ${PATIENCE_SECONDS} seconds. Keep waiting, or try again.`);
  }, 1000 * PATIENCE_SECONDS);
  try {
    latest = await ask(element("text").value, signal);
    show();
    const { result } = latest;
    say(result ? `Language: ${result.lang}. Entities: ${result.entities.length}. Model: ${result.model}.` : "Redacted.");
  } catch (error) {
    if (error instanceof WrongToken) askForToken();
    else if (!signal.aborted) fail(error.message);
  } finally {
    clearTimeout(impatience);
  }
}

function say(message, hasFailed = false) {
  element("status").textContent = message;
  element("status").classList.toggle("failed", hasFailed);
  element("send").textContent = hasFailed ? "Try again" : "Tag";
}

const fail = (message) => say(message, true);

function blameToken(message) {
  element("token-fault").textContent = message;
  element("token").setAttribute("aria-invalid", Boolean(message));
}

function askForToken() {
  say("");
  element("login").hidden = false;
  blameToken(element("token").value.trim() ? "That token is wrong." : "This server needs a token.");
  element("token").focus();
  element("token").select();
}

// Showing the answer

function slicer(text, unit) {
  if (unit === "utf16") return (start, end) => text.slice(start, end);
  if (unit === "utf8") {
    const bytes = new TextEncoder().encode(text);
    return (start, end) => new TextDecoder().decode(bytes.subarray(start, end));
  }
  const points = Array.from(text);
  return (start, end) => points.slice(start, end).join("");
}

function* piecesOf({ text, result }) {
  const slice = slicer(text, result.offset_unit);
  let position = 0;
  for (const { start, end, label, score } of result.entities) {
    yield { text: slice(position, start) };
    yield { text: slice(start, end), label, properties: { title: `score ${score}` } };
    position = end;
  }
  yield { text: slice(position) };
}

function preview() {
  return Array.from(piecesOf(latest), ({ text, label }) => (label ? `[${label}]` : text)).join("");
}

// Placeholders are isolated, so that their Latin letters do not turn an Arabic line around.
function withPlaceholders(text) {
  const nodes = document.createDocumentFragment();
  for (const [index, part] of text.split(PLACEHOLDER).entries()) {
    nodes.append(index % 2 ? create("bdi", { className: "placeholder" }, part) : part);
  }
  return nodes;
}

// One line for each name that is linked to something. It quotes the result and not the text, so it
// shows nothing that was redacted.
function links(entities) {
  const lines = new Map();
  for (const { text, name = text, id, country, region } of entities) {
    if (!id && name === text) continue;
    const place = country && `${COUNTRIES.of(country)} (${region ?? country})`;
    const about = create("span", { className: "about" }, [place, id].filter(Boolean).map((each) => ` · ${each}`).join(""));
    const line = create("li", {}, create("bdi", {}, text), " → ", create("bdi", {}, name), about);
    lines.set(line.textContent, line);
  }
  return lines.values();
}

function show() {
  element("result").hidden = !latest;
  if (!latest) return;
  const { text, result, redacted } = latest;
  const canRedact = redacted !== undefined;
  const view = (result && chosenView) || (canRedact ? "redacted" : "highlighted");
  for (const choice of views) choice.checked = choice.value === view;
  element("views").hidden = element("details").hidden = !result;
  element("copy").hidden = view !== "redacted" || !canRedact;
  element("preview").hidden = view !== "redacted" || canRedact;
  const shown = element("shown");
  shown.lang = result?.lang ?? "";
  shown.classList.toggle("record", isRecord(text));
  shown.replaceChildren(view === "redacted" ? withPlaceholders(redacted ?? preview()) : marked(piecesOf(latest)));
  element("links").replaceChildren(...links(result?.entities ?? []));
  element("json").textContent = JSON.stringify(result, null, 2);
  markIfOld();
}

function markIfOld() {
  const isOld = latest !== null && latest.text !== element("text").value;
  element("result").classList.toggle("old", isOld);
  element("old").textContent = isOld ? "This result is old: the text has changed. Tag it again." : "";
}

// Copying

// "Select all" takes in the text box, and so the original. The redacted text goes in its place.
function copyRedacted(event) {
  const isTyping = document.activeElement.matches("textarea, #token");
  if (!latest || element("copy").hidden || isTyping) return;
  if (getSelection().containsNode(element("text"), true)) {
    event.clipboardData.setData("text/plain", latest.redacted);
    event.preventDefault();
  }
}

function copy() {
  getSelection().selectAllChildren(element("shown"));
  // navigator.clipboard is missing on a page that is served without TLS.
  say(document.execCommand("copy") ? "Copied the redacted text." : "Press Ctrl+C to copy it.");
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
element("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
element("text").addEventListener("input", markIfOld);
element("views").addEventListener("change", (event) => {
  chosenView = event.target.value;
  show();
});
element("copy").addEventListener("click", copy);
document.addEventListener("copy", copyRedacted);
element("login").hidden = !server.hasToken;
if (server.emitsRecords) element("prompt").textContent = "Paste a JSON record, or a text.";
