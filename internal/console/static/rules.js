// Which rules interrupt most, and the rules that approvals have saved.

import { call, get } from "./api.js";
import { phrase, prose, ruleLink } from "./action.js";
import { badge, bar, command, empty, h, heading, load, table } from "./dom.js";
import { clipped, counted } from "./text.js";
import { moment } from "./time.js";

/**
 * @param {number} part
 * @param {number} whole
 */
const percent = (part, whole) => (whole ? (part / whole).toLocaleString([], { style: "percent", maximumFractionDigits: 1 }) : "–");

/** @param {API.Stops} stops */
function answered({ approved, rejected }) {
  const answers = approved + rejected;
  if (!answers) return h("span", "soft", "–");
  return [h("p", "whole-line", `${approved} of ${answers} approved`), answers >= 5 && approved >= 0.9 * answers && badge("may be needless", "warn")];
}

/** @param {API.Interruptions} counts */
function interruptions({ allow, ask, deny, approved, rejected, rules, since }) {
  const all = allow + ask + deny;
  const longest = Math.max(...rules.map((r) => r.ask + r.deny));
  /** @type {[string, string, import("./dom.js").Child][]} */
  const figures = [
    ["Decisions", all.toLocaleString(), since && ["since ", moment(since)]],
    ["Asked", percent(ask, all), counted(ask, "action")],
    ["Denied", percent(deny, all), counted(deny, "action")],
    ["Asks approved", percent(approved, approved + rejected), `${approved} of ${counted(approved + rejected, "answer")}`],
  ];
  return [
    h("div", "figures", figures.map(([name, value, note]) => h("div", "card padded", h("p", "soft", name), h("p", "figure", value), h("p", "soft small", note)))),
    rules.length ? table(["Rule, with its latest message", "Stops", "How people answered"], rules.map((r) => [
      [ruleLink(r), h("p", "soft small", prose(clipped(r.example, 200)))],
      h("div", "meter",
        h("span", {}, [r.ask && `${r.ask.toLocaleString()} asked`, r.deny && `${r.deny.toLocaleString()} denied`].filter(Boolean).join(", ")),
        h("span", "bar", bar(r.ask / longest, "warn"), bar(r.deny / longest, "bad"))),
      answered(r),
    ])) : h("div", "card", empty("No rule has stopped anything", "Rules that ask or deny are ranked here.")),
  ];
}

/** @param {API.Rule} rule */
function savedRule({ id, project, effects, lifts, exact, created }) {
  // The row stays, so that a second click cannot land on another rule.
  const place = h("span", {}, command("Remove", async () => {
    await call("DELETE", `rules/${id}`);
    place.replaceChildren(badge("removed"));
  }));
  return [
    [effects.map((e) => h("p", {}, phrase(e), e.via && [" by ", h("code", {}, e.via)])), exact && badge("one exact call")],
    project, [...new Set(lifts)].join(", "), moment(created), place,
  ];
}

export function rulesView() {
  const counts = h("div", "interruptions");
  const span = h("select", { ariaLabel: "How much of the log to count", onchange: () => count() },
    [500, 5000, 50_000].map((n) => h("option", { value: String(n), selected: n === 5000 }, `Latest ${n.toLocaleString()} entries`)));
  const count = () => load(counts, async () => interruptions(await get("interruptions", { last: span.value })));
  return h("div", "page",
    heading("Rules", "Which rules interrupt most. One that people nearly always approve is worth a change of policy.", span),
    count(),
    h("h2", "subheading", "Saved by approvals"),
    load(h("div"), async () => {
      const { rules } = /** @type {{rules: API.Rule[]}} */ (await get("rules"));
      return rules.length
        ? table(["No longer asks about", "Project", "Lifts", "Saved", ""], rules.map(savedRule))
        : h("div", "card", empty("No saved rules", "“Approve for project” saves one."));
    }));
}
