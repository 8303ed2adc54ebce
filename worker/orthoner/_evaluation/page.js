// The report's list of documents. It is embedded with marks.js before it.

const DOCUMENTS_AT_A_TIME = 100;
const WHOLE_CHARACTERS = 500; // A longer text is shown in passages, around its differences.
const CONTEXT_CHARACTERS = 150;

const element = (id) => document.getElementById(id);
const { documents, withFindings, colours } = JSON.parse(element("data").textContent);
const colourOf = new Map(colours);
const form = document.querySelector("form");
const number = (count) => count.toLocaleString("en");

let matching = [];
let sought = null; // the search field, as a regular expression

// Ranges of code points that cover every span that differs, and the first match of the search.
function passages({ text, readings }, length) {
  if (length <= WHOLE_CHARACTERS) return [[0, length]];
  const spans = Object.values(readings).flat();
  const wanted = spans.filter(([, , , differs]) => differs);
  const match = sought?.exec(text);
  if (match) {
    const start = Array.from(text.slice(0, match.index)).length;
    wanted.push([start, start + match[0].length]);
  }
  if (!wanted.length) wanted.push(spans[0] ?? [0, 0]);
  const ranges = [];
  for (const [start, end] of wanted.sort((a, b) => a[0] - b[0])) {
    const range = [Math.max(start - CONTEXT_CHARACTERS, 0), Math.min(end + CONTEXT_CHARACTERS, length)];
    const last = ranges.at(-1);
    if (last && range[0] <= last[1]) last[1] = Math.max(last[1], range[1]);
    else ranges.push(range);
  }
  return ranges;
}

// A passage that starts within a line keeps that line's direction.
function ellipsisBefore(points, start) {
  if (!start) return "";
  let first = points.lastIndexOf("\n", start - 1) + 1;
  while (first < start && !/\p{L}/u.test(points[first])) first++;
  return `${first < start ? directionMark(points[first]) : ""}…`;
}

function* piecesOf(points, spans, [from, to]) {
  const slice = (start, end) => points.slice(start, end).join("");
  let position = from;
  let before = ellipsisBefore(points, from);
  for (const [start, end, label, differs] of spans) {
    const [left, right] = [Math.max(start, position), Math.min(end, to)];
    if (left >= right) continue;
    const properties = { className: differs ? "differs" : "", style: `--colour: ${colourOf.get(label) ?? "gray"}` };
    yield { text: before + slice(position, left) };
    yield { text: slice(left, right), label, properties };
    [position, before] = [right, ""];
  }
  yield { text: before + slice(position, to) + (to < points.length ? "…" : "") };
}

function article(example) {
  const { id, lang, text, findings, readings } = example;
  const about = [lang, ...findings.map(([kind, label]) => `${kind}: ${label}`)].join(" · ");
  const node = create("article", { tabIndex: -1 }, create("p", { className: "about" }, create("bdi", {}, id), ` · ${about}`));
  const points = Array.from(text);
  for (const range of passages(example, points.length)) {
    const rows = Object.entries(readings).flatMap(([name, spans]) => [
      create("dt", {}, name),
      create("dd", { className: "text", lang }, marked(piecesOf(points, spans, range))),
    ]);
    node.append(create("dl", {}, ...rows));
  }
  return node;
}

function listMore() {
  const list = element("list");
  const added = matching.slice(list.childElementCount, list.childElementCount + DOCUMENTS_AT_A_TIME).map(article);
  list.append(...added);
  const isAll = list.childElementCount === matching.length;
  element("count").value = `${number(list.childElementCount)}${isAll ? "" : ` of ${number(matching.length)}`} shown`;
  element("more").hidden = isAll;
  return added;
}

function filter() {
  const wanted = Object.fromEntries(new FormData(form));
  const fits = (name, value) => !wanted[name] || wanted[name] === value;
  const query = wanted.text.trim();
  sought = query ? new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu") : null;
  matching = documents.filter(({ id, lang, text, findings }) =>
    fits("lang", lang) &&
    (findings.length ? findings : [[]]).some(([kind, label]) => fits("kind", kind) && fits("label", label)) &&
    (!sought || sought.test(id) || sought.test(text)));
  matching.sort((a, b) => (b.id === query) - (a.id === query));
  element("list").replaceChildren();
  listMore();
}

// The filters are kept in the address, so that Back restores them and a link can carry them.
function filterAsAddressSays() {
  const stored = new URLSearchParams(location.hash.slice(1));
  for (const control of form.querySelectorAll("[name]")) control.value = stored.get(control.name) ?? "";
  filter();
}

function offer(name, valuesOf) {
  for (const value of [...new Set(documents.flatMap(valuesOf))].sort()) form.elements[name].add(new Option(value, value));
}

offer("lang", ({ lang }) => lang);
offer("kind", ({ findings }) => findings.map(([kind]) => kind));
offer("label", ({ findings }) => findings.map(([, label]) => label));
const listed = documents.filter(({ findings }) => findings.length).length;
element("extent").textContent = `Documents that differ: ${number(withFindings)}. ` + (listed < withFindings
  ? `There is room for a sample of ${number(listed)}. To see the others, make a report of each part of the source.`
  : "All are listed, and then a few that do not.");
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  filter();
  if (form.offsetTop > element("list").offsetTop) element("extent").scrollIntoView();
  history.replaceState(null, "", `#${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`);
});
element("more").addEventListener("click", () => listMore()[0].focus());
addEventListener("hashchange", filterAsAddressSays);
filterAsAddressSays();
