// The propagation picture, which the server draws, and the restraints that a trace has put on agents.

import { call, get, sessionPath } from "./api.js";
import { badge, command, fill, h, load, section } from "./dom.js";
import { spelled } from "./text.js";

const svg = "http://www.w3.org/2000/svg";
const tags = new Set("section div p span h2 h3 ul li bdi details summary figure figcaption blockquote mark svg g path rect circle text title".split(" "));
const attributes = new Set("class open role tabindex aria-label aria-hidden viewBox width height d r x y dx text-anchor".split(" "));
const parsing = window.trustedTypes?.createPolicy("picture", { createHTML: (html) => html });

/**
 * The server has escaped what agents wrote. All the same, its markup is only parsed where nothing
 * runs, and the page gets a copy made of known elements and attributes.
 * @param {Node} node
 * @returns {import("./dom.js").Child}
 */
function copy(node) {
  if (node instanceof Text) return node.parentElement?.namespaceURI === svg ? new Text(spelled(node.data)) : node.data;
  if (!(node instanceof Element) || !tags.has(node.localName)) return undefined;
  const element = document.createElementNS(node.namespaceURI, node.localName);
  for (const { name, value } of node.attributes) {
    if (attributes.has(name)) element.setAttribute(name, value);
  }
  return fill(element, [...node.childNodes].map(copy));
}

/** @param {API.Picture} picture */
function drawn({ html, css }) {
  const host = h("div", "card padded picture");
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`${css} .hr-trace { font: inherit; .eyebrow { display: none; } h2 { font-size: 1.3rem; } }`);
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [sheet];
  fill(root, [...new DOMParser().parseFromString(parsing?.createHTML(html) ?? html, "text/html").body.children].map(copy));
  return host;
}

/** @param {string} session */
export function traceOf(session) {
  const path = sessionPath(session);
  const held = h("div");
  /** @returns {HTMLElement} */
  const showRestraints = () => load(held, async () => {
    const { restraints = [] } = /** @type {API.Report} */ (await get(`${path}/trace`));
    return restraints.length > 0 && h("div", "card padded restraints", section("Restrained by the guard", h("ul", "items", restraints.map(({ agent, verified, why }) =>
      h("li", "line",
        h("div", {}, h("p", "strong", agent, " ", verified ? badge("actions stopped", "bad") : badge("consequential actions ask", "warn")), h("p", "soft", why)),
        command("Reinstate", () => call("POST", `${path}/reinstate`, { body: { agent } }).then(showRestraints), `Lift the restraint on ${spelled(agent)}?`))))));
  });
  return [showRestraints(), load(h("div"), async () => drawn(await get(`${path}/picture`)))];
}
