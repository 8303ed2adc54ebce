// Text with its names marked, in the order in which a text box shows it. Users' text reaches a
// page only as text nodes and attribute values, never as markup.

function create(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// The invisible character that Unicode's bidirectional algorithm treats as it does this letter.
function directionMark(letter = "") {
  if (/[\p{sc=Arab}\p{sc=Syrc}\p{sc=Thaa}\p{sc=Rohg}]/u.test(letter)) return "\u061c";
  if (/[\p{sc=Hebr}\p{sc=Nkoo}\p{sc=Adlm}\p{sc=Mand}\p{sc=Samr}]/u.test(letter)) return "\u200f";
  return letter && "\u200e";
}

// A piece is {text}, or a name: {text, label, properties}.
function marked(pieces) {
  const nodes = document.createDocumentFragment();
  let lastLetter = ""; // of the line so far
  for (const { text, label, properties } of pieces) {
    lastLetter = text.match(/[\p{L}\n]/gu)?.at(-1).trim() ?? lastLetter;
    if (!label) {
      nodes.append(text);
      continue;
    }
    const mark = nodes.appendChild(create("mark", properties, text));
    Object.assign(mark.dataset, { label, directionMark: directionMark(lastLetter) });
  }
  return nodes;
}
