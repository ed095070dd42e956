// What memory has learned, and how each entry came to be.

import { call, get } from "./api.js";
import { address, badge, command, empty, facts, fill, h, load, section } from "./dom.js";
import { counted } from "./text.js";
import { moment } from "./time.js";

const pageSize = 200;

/** @type {Record<string, string>} */
const tones = { settled: "good", pinned: "info", reopened: "warn", "in force": "good", upheld: "info", proposed: "warn" };

/** @type {Record<string, string>} */
const origins = {
  proposal: "A session proposed checks", agreement: "Sessions agreed", rejection: "A rejection upheld a check", approvals: "Approvals wore a check out",
  pin: "Pinned", unpin: "Unpinned", forget: "A check was removed", rollback: "Rolled back", import: "Imported",
};

/** @param {string} status */
const standing = (status) => badge(status, tones[status]);

/** @param {API.DiffLine[]} lines */
function diff(lines, marked = true) {
  if (!lines.length) return h("p", "soft", "No checks.");
  return h("ul", "diff", lines.map(({ change, standing: its, check, sentence }) => h("li", marked ? change : "",
    marked && h("span", { className: "sign", role: "img", ariaLabel: change }, { added: "+", removed: "−", kept: "" }[change]),
    standing(its), h("span", {}, h("code", {}, check), sentence && h("span", "soft", " ", sentence)))));
}

/**
 * @param {string} id
 * @param {API.Role} role
 * @param {(entry: API.MemoryEntry | undefined) => void} changed
 */
async function entryPanel(id, role, changed) {
  const path = `memory/${encodeURIComponent(id)}`;
  /** @type {[API.MemoryEntry, API.Diff]} */
  const [entry, now] = await Promise.all([get(path), get(`${path}/diff`, { from: 0 })]);
  const admin = role === "admin";
  const revisions = entry.revisions ?? [];
  /** @type {API.Diff[]} */
  const diffs = await Promise.all(revisions.map((r) => get(`${path}/diff`, { to: r.number })));
  const pin = entry.status === "pinned" ? "Unpin" : "Pin";
  const controls = h("fieldset", { className: "buttons", disabled: !admin },
    command("Forget", () => call("DELETE", path).then(() => changed(undefined)), "Remove this entry with its checks and history?"),
    command(pin, async () => changed(await call("POST", `${path}/${pin.toLowerCase()}`))));
  return h("article", "panel",
    h("div", { className: "body", tabIndex: 0, role: "region", ariaLabel: "The entry" },
      h("header", "title", h("h2", {}, entry.key.sentence), standing(entry.status)),
      facts(["Command", h("code", {}, entry.key.command)], ["Effect", entry.key.class], ["Entry", entry.id]),
      section("Checks", diff(now.lines, false)),
      section("History", h("ol", "revisions", revisions.map((r, i) => h("li", {},
        h("div", "line",
          h("p", {}, h("span", "strong", `${r.number}. ${origins[r.origin] ?? r.origin}`), h("span", "soft", " · ", moment(r.time), ` · then ${r.status}`)),
          admin && i < revisions.length - 1 &&
            command("Roll back to this", async () => changed(await call("POST", `${path}/rollback`, { body: { revision: r.number } })), `Restore revision ${r.number}?`)),
        diff(diffs[i].lines))).reverse()))),
    h("footer", "answer", h("p", "hint", admin ? "A pinned entry has its proposed checks in force, and learns no more." : "Changing memory needs the admin token."), controls));
}

/** @param {Route} route */
export function memoryView({ id: linked, role, bookmark }) {
  /** @type {Map<string, HTMLElement>} */
  const rows = new Map();
  const list = h("div", "list");
  const detail = h("div", "detail");
  const total = h("span", "soft");
  let count = 0;
  let current = "";

  /** @param {API.MemoryEntry} entry */
  function showRow({ id, key, status, checks }) {
    const row = rows.get(id) ?? list.appendChild(h("button", { className: "entry", onclick: () => open(id) }));
    rows.set(id, fill(row,
      h("span", "strong clamp", key.sentence), h("span", "gist", key.command),
      h("span", "badges", standing(status), h("span", "soft", `${counted(checks.length, "check")} in force`))));
  }

  /** @param {string} id */
  function open(id) {
    current = id;
    bookmark(address("memory", id));
    rows.forEach((row, its) => (row.ariaCurrent = its === id ? "true" : null));
    load(fill(detail), () => entryPanel(id, role, (entry) => (entry ? changed(entry) : forgotten(id))));
  }

  // By the time that a change is done, the person may have opened another entry, which stays.

  /** @param {API.MemoryEntry} entry */
  function changed(entry) {
    showRow(entry);
    if (entry.id.startsWith(current)) open(entry.id);
  }

  /** @param {string} id */
  function forgotten(id) {
    rows.get(id)?.remove();
    rows.delete(id);
    total.textContent = counted(--count, "entry", "entries");
    if (id === current) load(detail, async () => empty("The entry is forgotten", "That kind of action will be learned afresh."));
  }

  async function showMore() {
    /** @type {API.MemoryList} */
    const page = await get("memory", { offset: rows.size, limit: pageSize });
    page.entries.forEach(showRow);
    total.textContent = counted((count = page.total), "entry", "entries");
    more.hidden = rows.size >= count;
  }
  const more = command("Show more", showMore);

  return load(h("div", "whole"), async () => {
    await showMore();
    const first = linked || rows.keys().next().value;
    if (!first) return empty("Nothing has been learned yet", "With a model, Handrail writes checks for each kind of action and remembers them. They appear here, with every change.");
    open(first);
    return h("div", "split", h("aside", { ariaLabel: "Entries" }, h("header", {}, h("h1", {}, "Memory"), total), list, more), detail);
  });
}
