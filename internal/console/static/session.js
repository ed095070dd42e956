// One session: its timeline beside its delegation tree and budgets, or its trace.

import { get, sessionPath } from "./api.js";
import { gist, passedTo, record, toolOf, verdictBadge } from "./action.js";
import { address, badge, command, disclosure, facts, fill, h, load, section } from "./dom.js";
import { watch } from "./live.js";
import { traceOf } from "./picture.js";
import { ceilings, meter } from "./sessions.js";
import { counted } from "./text.js";
import { countdown, moment } from "./time.js";

const pageSize = 300;

/** @param {API.TimelineEntry} entry */
function row({ time, event: e, decision, effects }) {
  const to = passedTo(e.to?.join(", "), e.role);
  return disclosure([
    moment(time),
    decision ? verdictBadge(decision.verdict) : badge(e.type, e.type === "request" ? "info" : ""),
    h("span", "name agent", e.agent),
    decision ? h("span", "gist", h("b", {}, toolOf(e)), " ", gist(e))
      : h("span", `name ${e.type === "request" ? "strong" : "soft"}`, e.type === "revoke" ? "Its authority ended" : [to, gist(e)].filter(Boolean).join(": ")),
  ], () => (decision ? record(e, decision, effects, ["Agent", e.agent]) : [
    e.text && h("div", "exact", h("pre", {}, e.text)),
    facts(["Agent", e.agent], ["To", e.to?.join(", ")], ["Role", e.role], ["Round", e.round?.toString()], ["ID", e.id]),
  ]));
}

/**
 * Who holds authority from whom. Choosing an agent shows its ceilings.
 * @param {API.Overview} session
 * @param {string | undefined} chosen
 * @param {(name: string) => void} choose
 */
function authority({ agents, spent }, chosen, choose) {
  const root = agents[0];
  const agent = agents.find((a) => a.name === chosen) ?? root;
  const names = new Set(agents.map((a) => a.name));
  const below = Map.groupBy(agents.slice(1), (a) => {
    const giver = a.chain?.at(-2)?.agent;
    return giver !== undefined && giver !== a.name && names.has(giver) ? giver : root.name;
  });
  /**
   * @param {API.Principal} a
   * @returns {HTMLElement}
   */
  const node = (a) => {
    const hop = a.chain?.at(-1);
    const children = below.get(a.name);
    below.delete(a.name);
    return h("li", {},
      h("button", { className: "quiet", ariaPressed: String(a === agent), onclick: () => choose(a.name) },
        h("span", "name strong", a.name || "main agent"), hop?.role !== a.name && h("span", "name soft", hop?.role),
        a !== root && hop?.handoff && badge("handoff"), a.revoked && badge("revoked", "bad")),
      children && h("ul", {}, children.map(node)));
  };
  return [
    section("Delegation", h("ul", "tree", node(root))),
    section(["Budget of ", agent.name || "the main agent"],
      ceilings(spent, agent.budget).map(meter),
      facts(["Data up to", agent.budget.sensitivity], ["Delegations left", String(agent.budget.depth)], ["Sent to", spent.domains?.join(", ")]),
      agents.length > 1 && h("p", "soft small", "All agents spend from one account, each up to its own ceilings.")),
  ];
}

/**
 * @param {API.Session} session
 * @param {AbortSignal} signal
 */
function timelineOf(session, signal) {
  const path = sessionPath(session.id);
  let [first, end] = [session.offset, session.offset + session.timeline.length];
  const rows = h("div", "card rows timeline", session.timeline.map(row));
  const side = h("aside", "card padded");
  const earlier = command("Show earlier events", async () => {
    const offset = Math.max(0, first - pageSize);
    /** @type {API.Session} */
    const page = await get(path, { offset, limit: first - offset });
    rows.prepend(...page.timeline.map(row));
    first = offset;
    earlier.hidden = first === 0;
  });
  earlier.hidden = first === 0;

  /** @type {string | undefined} */
  let chosen;
  const showAuthority = () => {
    const focused = side.matches(":focus-within");
    fill(side, authority(session, chosen, (name) => {
      chosen = name;
      showAuthority();
    }));
    if (focused) /** @type {HTMLElement | null} */ (side.querySelector("[aria-pressed=true]"))?.focus();
  };
  showAuthority();
  watch(signal, async () => {
    const before = JSON.stringify([session.agents, session.spent]);
    session = await get(path, { offset: end, limit: pageSize });
    rows.append(...session.timeline.map(row));
    end += session.timeline.length;
    if (JSON.stringify([session.agents, session.spent]) !== before) showAuthority();
  });
  return h("div", "beside", h("div", {}, earlier, rows), side);
}

/** @param {Route} route */
export function sessionView({ id, query, signal }) {
  const tracing = query.has("trace");
  /**
   * @param {string} label
   * @param {string} href
   */
  const tab = (label, href, current = false) => h("a", { href, ariaCurrent: current ? "page" : null }, label);
  return h("div", "page",
    h("header", "heading", h("div", {}, h("a", { href: address("sessions"), className: "small" }, "← Sessions"), h("h1", {}, id))),
    load(h("div"), async () => {
      /** @type {API.Session} */
      const session = await get(sessionPath(id), { limit: tracing ? 1 : pageSize });
      return [
        facts(["Project", session.project], ["Lifetime", countdown(session.expires)], ["Holding authority", counted(session.agents.filter((a) => !a.revoked).length, "agent")]),
        h("nav", { className: "tabs", ariaLabel: "Session" },
          tab("Timeline", address("sessions", id), !tracing),
          tab("Propagation", address("sessions", id, { trace: "1" }), tracing),
          tab("Decisions →", address("decisions", "", { session: id }))),
        tracing ? traceOf(id) : timelineOf(session, signal),
      ];
    }));
}
