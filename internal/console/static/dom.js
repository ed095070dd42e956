// The few elements from which every view is built. A string only ever becomes text.

import { revealed } from "./text.js";

/** @typedef {Node | string | false | undefined | Child[]} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<Omit<HTMLElementTagNameMap[Tag], "autocomplete">>} [properties] or just the class
 * @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  return fill(Object.assign(document.createElement(tag), typeof properties === "string" ? { className: properties } : properties), ...children);
}

/**
 * Replaces an element's children.
 * @template {ParentNode} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const content = new DocumentFragment();
  /** @param {Child} child */
  const add = (child) => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child) content.append(...(typeof child === "string" ? revealed(child) : [child]));
  };
  add(children);
  parent.replaceChildren(content);
  return parent;
}

/**
 * The address of a view. It is all in the fragment, which is never sent.
 * @param {string} view
 * @param {Record<string, string> | URLSearchParams} [query]
 */
export function address(view, id = "", query = {}) {
  const search = String(new URLSearchParams(query));
  return `#/${view}${id && `/${encodeURIComponent(id)}`}${search && `?${search}`}`;
}

/** @param {string} id */
export function sessionLink(id) {
  return h("a", { href: address("sessions", id), className: "name" }, id);
}

/**
 * @param {string} text
 * @param {string} [tone] good, warn, bad or info
 */
export function badge(text, tone = "") {
  return h("span", `badge ${tone}`, text);
}

/**
 * @param {string} title
 * @param {Child[]} text
 */
export function empty(title, ...text) {
  return h("div", "empty", h("h2", {}, title), h("p", {}, text));
}

/**
 * @param {string} title
 * @param {string} about
 * @param {Child[]} controls
 */
export function heading(title, about, ...controls) {
  return h("header", "heading", h("div", {}, h("h1", {}, title), h("p", "soft", about)), controls);
}

/**
 * @param {Child} title
 * @param {Child[]} content
 */
export function section(title, ...content) {
  return h("section", "section", h("h3", {}, title), content);
}

/** @param {[string, Child][]} pairs of which those without a value are left out */
export function facts(...pairs) {
  return h("dl", "facts", pairs.map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value))));
}

/**
 * @param {string[]} columns
 * @param {Child[][]} rows
 */
export function table(columns, rows) {
  const cell = (/** @type {Child} */ content, /** @type {number} */ i) => h("td", {}, content && [i > 0 && h("span", "label", columns[i]), content]);
  return h("div", "card", h("table", {},
    h("thead", {}, h("tr", {}, columns.map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map(cell))))));
}

/**
 * @param {number} share from 0 to 1
 * @param {string} tone
 */
export function bar(share, tone) {
  const part = h("span", tone);
  part.style.width = `${Math.min(share, 1) * 100}%`;
  return part;
}

/**
 * A row that opens. What is inside is built only then.
 * @param {Child} summary
 * @param {() => Child} inside
 */
export function disclosure(summary, inside) {
  const row = h("details", "row", h("summary", {}, summary));
  row.addEventListener("toggle", () => row.append(h("div", "inside", inside())), { once: true });
  return row;
}

/**
 * @param {unknown} error
 * @param {() => void} [retry]
 */
export function problem(error, retry) {
  const text = error instanceof Error ? error.message : String(error);
  return h("p", { className: "notice bad", role: "alert" }, h("span", {}, text), retry && h("button", { onclick: retry }, "Try again"));
}

/** @type {WeakMap<Element, object>} */
const latestLoad = new WeakMap();

/**
 * Fills an element with what takes a request to build, or with why that failed. A later load wins over an earlier one.
 * @param {HTMLElement} place
 * @param {() => Promise<Child>} build
 */
export function load(place, build) {
  const turn = {};
  latestLoad.set(place, turn);
  if (!place.hasChildNodes()) fill(place, h("p", "loading", "Loading…"));
  build().catch((error) => problem(error, () => load(place, build))).then((content) => {
    if (latestLoad.get(place) === turn) fill(place, content);
  });
  return place;
}

/**
 * A button that changes something. It cannot be pressed twice, and a failure shows beside it.
 * @param {string} label
 * @param {() => Promise<unknown>} act
 * @param {string} [question] to confirm first
 */
export function command(label, act, question) {
  const button = h("button", {}, label);
  const group = h("span", "command", button);
  button.onclick = async () => {
    if (question && !confirm(question)) return;
    button.disabled = true;
    await act().then(() => fill(group, button), (error) => fill(group, button, problem(error)));
    button.disabled = false;
  };
  return group;
}
