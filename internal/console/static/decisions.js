// The log, as it is written.

import { get } from "./api.js";
import { gist, passedTo, record, toolOf, verdictBadge } from "./action.js";
import { address, badge, disclosure, empty, h, heading, load, sessionLink } from "./dom.js";
import { watch } from "./live.js";
import { counted } from "./text.js";
import { moment } from "./time.js";

const most = 300;
const verdicts = { "": "All", "ask,deny": "Stopped", ask: "Asked", deny: "Denied", allow: "Allowed" };
const fields = { session: "Session", agent: "Agent", tool: "Tool, as in send_*", rule: "Rule", id: "ID" };

/** @type {Record<string, [string, string, (e: API.LogEntry) => string]>} the label, tone and account of what is not a decision */
const kinds = {
  approval: ["approved", "info", (e) => `A person approved ${e.id} ${e.waived === "approval" ? "once" : `for the ${e.waived}`}`],
  "approved-in-host": ["approved", "info", (e) => `${e.id} was approved in the agent's host`],
  rejection: ["rejected", "info", (e) => `A person rejected ${e.id}`],
  violation: ["violation", "bad", (e) => `${e.id} ran although it was denied`],
  delegation: ["delegated", "", (e) => passedTo(e.to, e.role)],
  handoff: ["handoff", "", (e) => passedTo(e.to, e.role)],
  revocation: ["revoked", "", (e) => `The authority of ${e.agent || "the session"} ended`],
  suspension: ["restrained", "bad", gist],
  reinstatement: ["reinstated", "info", (e) => `The restraint on ${e.agent} was lifted`],
};

/**
 * What decided it, in a word or two.
 * @param {API.LogEntry} e
 */
function ground({ would, waived, reasons: [first] = [] }) {
  if (would) return `would ${would}`;
  if (waived) return waived === "approval" ? "a person's yes" : `a rule for the ${waived}`;
  return first && `${first.layer}/${first.rule}`;
}

/** @param {API.LogEntry} e */
function row(e) {
  const [label, tone, account] = kinds[e.kind] ?? [e.kind, "", gist];
  const decided = e.kind === "decision" && e.verdict;
  return disclosure([
    moment(e.time),
    decided ? verdictBadge(decided) : badge(label, tone),
    h("span", "name", e.session, e.agent && h("span", "soft", ` · ${e.agent}`)),
    decided ? h("span", "gist", h("b", {}, toolOf(e)), " ", gist(e)) : h("span", "name soft", account(e)),
    h("span", "name soft aside", decided && ground(e)),
  ], () => record(e, e, e.effects, ["Session", sessionLink(e.session)], ["Agent", e.agent], ["Evidence", `no. ${e.seq}, ${e.hash.slice(0, 16)}`]));
}

/** @param {Route} route */
export function decisionsView({ query, signal, bookmark }) {
  const results = h("div");
  const pause = h("button", { name: "pause" }, "Pause");
  let paused = false;
  let following = new AbortController();

  const form = h("form", { className: "filters", role: "search" },
    h("div", { className: "segments", role: "radiogroup", ariaLabel: "Verdict" }, Object.entries(verdicts).map(([value, label]) =>
      h("label", {}, h("input", { type: "radio", name: "verdict", value, checked: value === (query.get("verdict") ?? "") }), label))),
    Object.entries(fields).map(([name, label]) =>
      h("input", { type: "search", name, placeholder: label, ariaLabel: label, value: query.get(name) ?? "", spellcheck: false })));

  function follow() {
    following.abort();
    following = new AbortController();
    const until = AbortSignal.any([signal, following.signal]);
    const filter = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()]).filter(([, value]) => value));
    bookmark(address("decisions", "", filter));
    load(results, async () => {
      /** @type {API.LogPage} */
      let { entries: held, cursor } = await get("log", { ...filter, limit: most });
      const rows = h("div", "card rows log");
      const none = Object.keys(filter).length
        ? empty("Nothing matches", "Names are matched whole. New entries that match will appear here.")
        : empty("No decisions yet", "They appear here as soon as an agent proposes an action.");

      // Rows stay where they are while one is open, or the person has paused.
      const show = (force = false) => {
        if (force || !(paused || rows.querySelector("[open]"))) {
          rows.prepend(...held.splice(0).reverse().map(row));
          while (rows.childElementCount > most) rows.lastChild?.remove();
        }
        none.hidden = rows.hasChildNodes();
        pause.textContent = held.length ? `Show ${counted(held.length, "new entry", "new entries")}` : paused ? "Resume" : "Pause";
        pause.onclick = () => {
          paused = !paused && !held.length;
          show(!paused);
        };
      };
      rows.addEventListener("toggle", () => show(), true);
      watch(until, async () => {
        /** @type {API.LogPage} */
        let page = await get("log", { ...filter, limit: most, after: cursor });
        // A log that grows faster than it can be read is followed at its end.
        if (page.entries.length === most) page = await get("log", { ...filter, limit: most });
        [held, cursor] = [[...held, ...page.entries].slice(-most), page.cursor];
        if (!until.aborted) show();
      });
      if (!until.aborted) show(true);
      return [rows, none];
    });
  }

  let typing = 0;
  form.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => signal.aborted || follow(), 200);
  };
  form.onsubmit = (event) => event.preventDefault();
  follow();
  return h("div", "page", heading("Decisions", `The latest ${most} entries of the evidence log, with secrets and personal data masked.`, pause), form, results);
}
