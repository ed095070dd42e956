// The list of sessions.

import { get } from "./api.js";
import { address, badge, bar, empty, fill, h, heading, problem, sessionLink, table } from "./dom.js";
import { live, watch } from "./live.js";
import { countdown } from "./time.js";

const most = 200;

/**
 * What a session has spent of each ceiling.
 * @param {API.Spending} spent
 * @param {API.Budget} budget
 */
export function ceilings(spent, budget) {
  return [
    { name: "Consequential actions", used: spent.cost ?? 0, max: budget.cost },
    { name: "Irreversible actions", used: spent.irreversible ?? 0, max: budget.irreversible },
    { name: "Blast radius", used: spent.blast ?? 0, max: budget.blast },
    { name: "Domains sent to", used: spent.domains?.length ?? 0, max: budget.domains },
  ].map((c) => ({ ...c, share: c.max ? c.used / c.max : 1 }));
}

/** @param {ReturnType<typeof ceilings>[number]} ceiling */
export function meter({ name, used, max, share }) {
  /** @param {number} n */
  const figure = (n) => n.toLocaleString([], { maximumFractionDigits: 1 });
  return h("div", "meter",
    h("span", "line", h("span", "soft", name), h("span", {}, `${figure(used)} of ${figure(max)}`)),
    h("span", "bar", bar(share, share >= 1 ? "bad" : share >= 0.75 ? "warn" : "info")));
}

/** @param {API.Overview} session */
function cells({ id, project, agents, spent, records, expires }) {
  const waiting = live.waiting?.filter((a) => a.action.session === id) ?? [];
  const root = agents.at(0);
  return [
    [h("p", "strong", sessionLink(id)), h("p", "soft name", project)],
    waiting.length ? h("a", { href: address("approvals", waiting[0].id) }, badge(`${waiting.length} waiting`, "warn")) : undefined,
    String(agents.length),
    records.toLocaleString(),
    !root ? badge("unreadable", "bad") : root.revoked ? badge("revoked") : meter(ceilings(spent, root.budget).reduce((a, b) => (b.share > a.share ? b : a))),
    countdown(expires),
  ];
}

/** @param {Route} route */
export function sessionsView({ signal }) {
  /** @type {API.Overview[] | undefined} */
  let all;
  const place = h("div", "sessions", h("p", "loading", "Loading…"));
  const search = h("input", { type: "search", placeholder: "Find a session or project", ariaLabel: "Find a session or project", oninput: () => all && fill(place, listing(all)) });

  /** @param {API.Overview[]} sessions */
  function listing(sessions) {
    const sought = search.value.trim();
    const found = sessions.filter((s) => `${s.id} ${s.project ?? ""}`.toLowerCase().includes(sought.toLowerCase()));
    if (found.length) return table(["Session", "Approvals", "Agents", "Records", "Budget most spent", "Lifetime"], found.map(cells));
    return sought
      ? empty("None of the latest sessions matches", "An older one opens by its whole name: ", sessionLink(sought))
      : empty("No sessions yet", "A session starts with an agent's first event.");
  }

  watch(signal, async () => {
    try {
      all = /** @type {{sessions: API.Overview[]}} */ (await get("sessions", { limit: most })).sessions;
    } catch (error) {
      if (!all) fill(place, problem(error));
      return;
    }
    // No link is replaced under the pointer or the focus, which may have come during the request.
    if (!place.matches(":focus-within") && !place.querySelector("table:hover")) fill(place, listing(all));
  });
  return h("div", "page", heading("Sessions", `Those that were opened or renewed last, up to ${most}.`, search), place);
}
