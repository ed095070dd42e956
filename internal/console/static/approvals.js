// The queue of approvals, beside the one that is open. Only the person changes which that is.

import { failedWith, get } from "./api.js";
import { gist, gravestFirst, stakes, toolOf } from "./action.js";
import { approvalPanel, headline, statusBadge } from "./approval.js";
import { address, empty, fill, h, load } from "./dom.js";
import { live, watch } from "./live.js";
import { countdown } from "./time.js";

/** @param {Route} route */
export function approvalsView({ id: linked, signal, bookmark }) {
  /** @type {Map<string, {row: HTMLElement, corner: HTMLElement, clock: HTMLTimeElement}>} */
  const rows = new Map();
  /** @type {Set<string>} those known to be over, though the last poll may still list them */
  const settled = new Set();
  const total = h("span", "soft");
  const list = h("div", { className: "list", onpointerleave: () => refresh() });
  const detail = h("div", "detail", h("p", "loading", "Loading…"));
  const next = h("button", { name: "next", onclick: () => open(waiting()[0]?.id ?? "", true) });
  const keys = h("p", "keys soft small", h("kbd", {}, "j"), " ", h("kbd", {}, "k"), " next and previous");
  const view = h("div", "split", h("aside", { ariaLabel: "Approvals waiting" }, h("header", {}, h("h1", {}, "Approvals"), total), list, keys), detail);
  let current = "";
  let opened = new AbortController();

  const waiting = () => (live.waiting ?? []).filter((a) => !settled.has(a.id));

  /** @param {string} id or "" for none */
  function open(id, focus = false) {
    opened.abort();
    opened = new AbortController();
    const until = AbortSignal.any([signal, opened.signal]);
    current = id;
    bookmark(address("approvals", id));
    load(fill(detail), async () => {
      if (!id) return empty("Nothing is waiting", "When an agent needs a person's yes, its action appears here by itself.");
      /** @type {API.Approval | undefined} */
      const approval = waiting().find((a) => a.id === id) ?? await get(`approvals/${encodeURIComponent(id)}`).catch((error) => {
        if (!failedWith(error, 404)) throw error;
      });
      if (!approval) return empty("This approval no longer waits", "It expired, or was answered a while ago. ", h("a", { href: address("decisions", "", { id }) }, "Look it up in the log"));
      const panel = approvalPanel(approval, until, (status) => {
        settled.add(id);
        const corner = rows.get(id)?.corner;
        if (corner) fill(corner, statusBadge(status));
        refresh();
      }, next);
      if (focus) setTimeout(() => /** @type {HTMLElement} */ (panel.firstChild).focus());
      return panel;
    });
    refresh();
    rows.get(id)?.row.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** @param {API.Approval} approval */
  function addRow(approval) {
    const { id, action, effects, expires } = approval;
    const clock = countdown(expires);
    const corner = h("span", "corner", clock);
    const row = h("button", { className: "entry", value: id, onclick: () => open(id, true) },
      h("span", "line", h("span", "soft name", action.session), corner),
      h("span", "strong clamp", headline(approval)),
      h("span", "gist", h("b", {}, toolOf(action)), " ", gist(action)),
      h("span", "badges", gravestFirst(effects).slice(0, 1).map(stakes)));
    rows.set(id, { row, corner, clock });
    list.append(row);
  }

  function refresh() {
    const all = waiting();
    const expiries = new Map(all.map((a) => [a.id, a.expires]));
    all.filter((a) => !rows.has(a.id)).forEach(addRow);
    // New rows go at the end, and old ones stay while the pointer is there, so none moves under it.
    const still = list.matches(":hover");
    for (const [id, { row, clock }] of rows) {
      const expires = expiries.get(id);
      if (expires) clock.dateTime = expires; // asking again extends it
      row.classList.toggle("over", !expires);
      row.ariaCurrent = id === current ? "true" : null;
      if (!expires && id !== current && !still) {
        row.remove();
        rows.delete(id);
      }
    }
    view.classList.toggle("alone", rows.size === 0);
    total.textContent = `${all.length} waiting`;
    next.textContent = all.length ? `Next (${all.length} waiting)` : "Done";
  }

  let started = false;
  function update() {
    if (!live.waiting) return;
    if (!started || (!current && waiting().length)) open((!started && linked) || (waiting()[0]?.id ?? ""));
    started = true;
    refresh();
  }

  addEventListener("keydown", (event) => {
    const step = event.key === "j" ? 1 : event.key === "k" ? -1 : 0;
    if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
    const ids = [...rows.keys()];
    const id = ids[ids.indexOf(current) + step];
    if (id) open(id, true);
  }, { signal });
  watch(signal, update);
  return view;
}
