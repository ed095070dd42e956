// Shows text as it is, including what a browser would hide or reorder.

const unseen = String.raw`(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`;
const rightToLeft = String.raw`[[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}\u0640]--\p{C}]`;
const latin = String.raw`\p{sc=Latin}`;
const alike = String.raw`[\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}]`;
const word = String.raw`${rightToLeft}[${rightToLeft}\u064b-\u065f\u0670]{0,200}`;
const special = new RegExp(
  `(?<hidden>${unseen})\\k<hidden>{0,9999}|(?<alike>(?<=${latin})${alike}{1,40}|${alike}{1,40}(?=${latin}))|${word}(?: ${word}){0,200}`, "gv");

// Past this many elements for one text, the rest is spelled out in a single node, so that the page stays quick.
const mostMarks = 2000;

/** @param {string} run */
function codeOf(run) {
  const point = run.codePointAt(0) ?? 0;
  const count = run.length / (point > 0xffff ? 2 : 1);
  return `U+${point.toString(16).toUpperCase().padStart(4, "0")}${count > 1 ? ` ×${count}` : ""}`;
}

/**
 * Spells out invisible characters, for places that take no elements.
 * @param {string} text
 */
export function spelled(text) {
  return text.replace(special, (run, hidden) => (hidden ? `⟨${codeOf(run)}⟩` : run));
}

/**
 * Marks invisible characters and look-alike letters, and keeps right-to-left words from moving their neighbours.
 * @param {string} text
 * @returns {(Node | string)[]}
 */
export function revealed(text) {
  const parts = [];
  let done = 0;
  for (const { 0: run, index, groups } of text.matchAll(special)) {
    if (parts.length > 2 * mostMarks) break;
    const mark = document.createElement("bdi");
    mark.textContent = groups?.hidden ? codeOf(run) : run;
    if (groups?.hidden) {
      mark.part.add("unseen");
      mark.title = "An invisible character";
    } else if (groups?.alike) {
      mark.part.add("alike");
      mark.title = `Not Latin: ${[...run].map(codeOf).join(" ")}`;
    }
    parts.push(text.slice(done, index), mark);
    done = index + run.length;
  }
  return [...parts, spelled(text.slice(done))];
}

/**
 * Names the ways in which a text is not what it seems.
 * @param {string} text
 */
export function disguises(text) {
  const found = new Set();
  for (const { groups } of text.matchAll(special)) {
    if (groups?.hidden) found.add("invisible characters, shown by their codes");
    if (groups?.alike) found.add("letters of another alphabet inside a Latin word, underlined");
  }
  return [...found];
}

/**
 * @param {string} text
 * @param {number} most
 */
export function clipped(text, most) {
  return text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function counted(n, noun, plural = `${noun}s`) {
  return `${n.toLocaleString()} ${n === 1 ? noun : plural}`;
}
