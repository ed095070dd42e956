// Shows what the person asked, and where an action's target came from.

import { get, sessionPath } from "./api.js";
import { gravestFirst, planted, toolOf } from "./action.js";
import { h, load, problem } from "./dom.js";
import { clipped } from "./text.js";

/** @type {Record<string, string>} */
const origins = {
  request: "was written by the person.",
  field: "is a field of a tool's result.",
  nowhere: "is in nothing that the session has seen: the agent chose it.",
  prose: "comes from text that a third party could have written.",
  instruction: "comes from a third party's text, which tells its reader to do this.",
};

/** @type {Record<string, string>} */
const mandates = {
  refused: "A request said not to do this.",
  unasked: "No request asked for this kind of effect.",
  implied: "The task may well involve this.",
  asked: "A request asked for this kind of effect.",
  named: "A request asked for this very effect.",
};

/**
 * The passage around a value.
 * @param {string} text
 * @param {string} value
 */
function passage(text, value) {
  const around = 200;
  const found = new RegExp(value.slice(0, 1000).replace(/[^\w\s]/g, "\\$&"), "i").exec(text);
  if (!found) return clipped(text, 2 * around);
  const start = Math.max(0, found.index - around);
  return [start > 0 && "…", text.slice(start, found.index).toWellFormed(), h("mark", {}, found[0]), clipped(text.slice(found.index + found[0].length), around)];
}

/**
 * @param {import("./dom.js").Child} caption
 * @param {import("./dom.js").Child} text
 */
function quotation(caption, text, tone = "") {
  return h("figure", `quote ${tone}`, h("figcaption", {}, caption), h("blockquote", {}, text));
}

/**
 * @param {API.Effect} effect
 * @param {API.Event[]} events
 */
function source(effect, events) {
  const { source: id, value = "" } = effect.provenance ?? {};
  if (!id) return undefined;
  const text = events.findLast((e) => e.id === id && e.type !== "action" && e.text)?.text;
  const call = events.findLast((e) => e.id === id && e.type === "action");
  if (!text) return h("p", "soft", `It is in the result ${id}, whose text is not at hand.`);
  return quotation(call ? ["Result of ", h("code", {}, toolOf(call))] : `Text ${id}`, passage(text, value), planted(effect) ? "bad" : "");
}

/** @param {API.Approval} approval */
export function originOf({ action, effects }) {
  const traced = [...Map.groupBy(gravestFirst(effects).filter((e) => e.provenance), (e) => JSON.stringify(e.provenance)).values()].map(([first]) => first);
  /** @param {API.Event[]} events */
  const account = (events) => h("ul", "items", traced.map((effect) => {
    const { value, origin, mandate, lent } = effect.provenance ?? {};
    return h("li", {},
      h("p", {}, origin && [value ? h("code", {}, value) : "The target", ` ${origins[origin]} `], lent && "The person pointed to that source."),
      h("p", origin ? "soft" : "", mandates[mandate ?? ""]),
      source(effect, events));
  }), !traced.length && h("li", "soft", "No target was traced."));

  return load(h("div", "origin"), async () => {
    /** @type {API.Session} */
    let session;
    try {
      session = await get(sessionPath(action.session), { limit: 2000 });
    } catch (error) {
      return [account([]), problem(error)];
    }
    const all = session.timeline.map((entry) => entry.event);
    const events = all.slice(0, all.findLastIndex((e) => e.type === "action" && e.id === action.id) + 1 || undefined);
    // A sub-agent's requests are not the person's.
    const delegates = new Set(session.agents.filter((a) => (a.chain?.length ?? 0) > 1).map((a) => a.name));
    const request = events.findLast((e) => e.type === "request" && e.text && !delegates.has(e.agent ?? ""))?.text;
    return [account(events), request ? quotation("The person's latest request", clipped(request, 1200)) : undefined];
  });
}
