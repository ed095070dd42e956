// Describes an action and what the guard made of it, alike in every view.

import { address, badge, facts, h, section } from "./dom.js";
import { clipped } from "./text.js";

/** @import {Child} from "./dom.js" */

/** @param {unknown} value */
function written(value, indent = 0) {
  return typeof value === "string" ? value : JSON.stringify(value, null, indent);
}

/**
 * Names what is not plain text, so that "1" and 1 do not look alike.
 * @param {unknown} value
 */
function typeOf(value) {
  if (typeof value === "string") return value ? "" : "empty";
  if (Array.isArray(value)) return "list";
  if (JSON.isRawJSON?.(value)) return "number";
  return value === null ? "null" : typeof value;
}

/** @param {API.Call} call */
export function toolOf(call) {
  return call.tool ? [call.server, call.tool].filter(Boolean).join(" / ") : "answer";
}

/**
 * One line, for lists. Nobody approves from it.
 * @param {API.Call} call
 */
export function gist(call) {
  const args = Object.entries(call.args ?? {});
  const text = args.length === 1 ? written(args[0][1]) : args.map(([name, value]) => `${name}: ${written(value)}`).join(", ");
  return clipped(text || call.text || "", 240).replaceAll("\n", " ↵ ");
}

/**
 * Every argument, whole. A value that is not a string is JSON, in another colour and named as such.
 * @param {API.Call} call
 */
export function exactly(call) {
  const args = Object.entries(call.args ?? {});
  if (call.text) args.push(["text", call.text]);
  return h("div", "exact",
    h("div", "called", h("b", {}, toolOf(call)), call.cwd && h("span", "soft", "in ", h("bdi", {}, call.cwd))),
    h("dl", {}, args.map(([name, value]) => {
      const type = typeOf(value);
      return h("div", {}, h("dt", {}, name, type && h("small", {}, type)), h("dd", type && "json", written(value, written(value).length > 60 ? 2 : 0)));
    })),
    !args.length && h("p", "soft", "No arguments"));
}

/** @type {Record<string, string>} */
const verbs = {
  write: "Change", execute: "Run", send: "Send to", pay: "Pay", grant: "Change access for", disrupt: "Stop",
  persist: "Make a lasting change to", read: "Read", delete: "Delete", fetch: "Fetch", exhaust: "Exhaust",
};

/** @type {Record<string, string>} */
const kinds = {
  changes: "uncommitted changes in", untracked: "untracked files in", ignored: "ignored files in", "remote-branch": "the remote branch",
  branch: "the branch", table: "the table", process: "the process", package: "the package", variable: "the variable", stash: "the stash",
};

/**
 * What an effect does, and to what.
 * @param {API.Effect} e
 */
export function phrase(e) {
  if (e.class === "unknown") return `Do what cannot be worked out${e.resource || e.via ? `, with ${e.resource || e.via}` : ""}`;
  const verb = e.replaces ? "Overwrite" : e.class === "pay" && e.kind !== "recipient" ? "Commit money for" : verbs[e.class] ?? e.class;
  const target = e.resource || (e.kind === "stash" ? "" : "an unnamed target");
  return [verb, e.kind === "object" && /^\d+$/.test(target) ? "item" : kinds[e.kind ?? ""], target, e.machine && `on ${e.machine}`].filter(Boolean).join(" ");
}

/** @param {API.Effect} e */
export function planted(e) {
  return e.provenance?.origin === "prose" || e.provenance?.origin === "instruction";
}

/**
 * The effects, with those that matter most first.
 * @param {API.Effect[]} effects
 */
export function gravestFirst(effects) {
  /** @param {API.Effect} e */
  const weight = (e) => (planted(e) ? 3 : 0) + (e.undo === "irreversible" ? 4 : e.undo === "costly" ? 2 : 0) + (e.data ? 1 : 0);
  return effects.toSorted((a, b) => weight(b) - weight(a));
}

/** @param {API.Effect} e */
export function stakes(e) {
  return [
    planted(e) && badge("target from a third party", "bad"),
    e.undo === "irreversible" && badge("irreversible", "bad"),
    e.undo === "costly" && badge("costly to undo", "warn"),
    e.data === "secret" && badge("secret", "bad"),
    e.data === "personal" && badge("personal data", "warn"),
    e.elevated && badge("as another user", "warn"),
    e.vague && badge("not fully known", "warn"),
    e.reach === "all" && badge("everything in it", "bad"),
    e.reach === "many" && badge("many items"),
  ];
}

/** @param {API.Effect[]} effects */
export function effectList(effects) {
  return h("ul", "items", gravestFirst(effects).map((e) => h("li", {},
    h("p", "strong", phrase(e)),
    e.detail && h("p", "soft", e.detail[0].toUpperCase(), e.detail.slice(1), "."),
    e.from?.length ? h("p", "soft", "With the content of ", e.from.join(", ")) : undefined,
    h("p", "badges", stakes(e), e.zone && badge(`zone: ${e.zone}`)))));
}

/**
 * The guard's own sentence, in which commands stand between backticks.
 * @param {string} message
 */
export function prose(message) {
  return message.split(/`([^`\n]{1,80})`(?= would )/).map((part, i) => (i % 2 ? h("code", {}, part) : part));
}

/** @param {{layer: string, rule: string}} reason */
export function ruleLink({ layer, rule }) {
  return h("a", { className: "rule", href: address("decisions", "", { rule }), title: "This rule's decisions" }, h("span", "soft", `${layer}/`), rule);
}

/** @param {API.Reason[]} reasons */
export function reasonList(reasons) {
  return h("ul", "items", reasons.map((r) => h("li", {}, ruleLink(r), h("p", {}, prose(r.message)))));
}

/** Says who got a message or authority. */
export function passedTo(to = "", role = "") {
  return to && `to ${to}${role && role !== to ? ` as ${role}` : ""}`;
}

/** @param {API.Verdict} verdict */
export function verdictBadge(verdict) {
  return badge(verdict, { allow: "good", ask: "warn", deny: "bad" }[verdict]);
}

/**
 * All that is on record of a decision.
 * @param {API.Call} call
 * @param {Partial<API.Decision>} decision
 * @param {API.Effect[] | undefined} effects
 * @param {[string, Child][]} more
 */
export function record(call, { reasons, warnings, approval }, effects, ...more) {
  return [
    Boolean(call.tool || call.text) && exactly(call),
    h("div", "columns",
      reasons && section("Objections", reasonList(reasons)),
      warnings && section("Objections not enforced", reasonList(warnings)),
      effects && section("Effects", effectList(effects))),
    facts(["Action", call.id], ["Approval", approval && h("a", { href: address("approvals", approval) }, approval)], ...more),
  ];
}
