// One approval, and the buttons that answer it. A panel belongs to one approval for good: nothing
// that arrives later can put another action behind a button.

import { call, failedWith, get } from "./api.js";
import { effectList, exactly, gravestFirst, phrase, reasonList, toolOf } from "./action.js";
import { badge, facts, fill, h, problem, section, sessionLink } from "./dom.js";
import { live, watch } from "./live.js";
import { originOf } from "./origin.js";
import { clipped, counted, disguises } from "./text.js";
import { countdown } from "./time.js";

// A click that comes sooner than this after the panel appears was meant for what was there before.
const settling = 600;
// The server lists no more than this.
const mostEffects = 50;
// Browsers stop laying out at a height of a few times this, in pixels.
const tallest = 10_000_000;

const answers = [
  { name: "reject", label: "Reject", style: "danger", hint: "The action does not run.", done: "You rejected this. It will not run." },
  {
    name: "project", label: "Approve for project", style: "", done: "You approved this, and saved a rule for the project. It is listed under Rules.",
    hint: "Also the same effect on the same resource, in every session of this project, until the rule is removed.",
  },
  {
    name: "session", label: "Approve for session", style: "", done: "You approved this for the rest of the session.",
    hint: "Also the same kind of effect by the same command or tool, for the rest of this session.",
  },
  { name: "once", label: "Approve once", style: "primary", hint: "Only this exact action, one time.", done: "You approved this once. The agent can go on." },
];

const elsewhere = {
  approved: "This was approved elsewhere.",
  rejected: "This was rejected elsewhere.",
  expired: "This expired or was withdrawn. The agent has to ask again.",
};

/** @param {API.Approval} approval */
export function headline({ action, effects }) {
  const [gravest, ...rest] = gravestFirst(effects);
  if (!gravest) return clipped(action.tool ? `Call ${toolOf(action)}` : "Give an answer", 140);
  const more = rest.filter((e) => e.undo).length;
  return clipped(phrase(gravest), 140) + (more ? `, and ${counted(more, "more effect")}` : "");
}

/** @param {API.Status} status */
export function statusBadge(status) {
  return badge(status, { waiting: "warn", approved: "good", rejected: "bad", expired: "" }[status]);
}

/**
 * @param {string} id
 * @returns {Promise<API.Status>}
 */
async function statusOf(id) {
  /** @type {{status: API.Status}} */
  const { status } = await get(`approvals/${id}/status`);
  return status;
}

/**
 * @param {unknown} value
 * @returns {string[]}
 */
function strings(value) {
  return typeof value === "object" && value ? Object.entries(value).flatMap(([name, inner]) => [name, ...strings(inner)]) : [String(value)];
}

/**
 * @param {API.Approval} approval
 * @param {AbortSignal} signal
 * @param {(status: API.Status) => void} onSettled
 * @param {HTMLElement} next what leads on from an answer
 */
export function approvalPanel(approval, signal, onSettled, next) {
  const { id, action, effects, reasons } = approval;
  const all = strings([action.tool ?? "", action.cwd ?? "", action.text ?? "", action.args ?? {}]).join("\n");
  const tricks = disguises(all);
  const onceOnly = reasons.some((r) => r.rule === "budget" || r.rule.startsWith("limit:"));
  const state = { settled: false, armed: false, read: false, sending: false, hint: "" };

  const standing = h("span", "standing", statusBadge("waiting"), countdown(approval.expires));
  const hint = h("p", { className: "hint", id: "hint" });
  const failure = h("div");
  const buttons = answers.map((answer) => {
    const button = h("button", { className: answer.style, name: answer.name, onclick: () => send(answer) }, answer.label);
    button.onpointerenter = button.onfocus = () => update({ hint: answer.hint });
    button.onpointerleave = button.onblur = () => update({ hint: "" });
    button.setAttribute("aria-description", answer.hint);
    return button;
  });
  const footer = h("footer", "answer", failure, hint, h("div", "buttons", buttons));
  const end = h("div", "end");
  const body = h("div", { className: "body", tabIndex: 0, role: "region", ariaLabel: "The approval" },
    h("header", "title", h("h2", {}, headline(approval)), standing),
    facts(["Session", sessionLink(action.session)], ["Agent", action.agent], ["Approval", id]),
    tricks.length > 0 && h("p", "notice warn", `This action holds ${tricks.join("; and ")}.`),
    all.includes("[masked]") && h("p", "notice info", "What looks like a secret is shown as [masked]. The action runs with the real value."),
    !JSON.rawJSON && /\d{16}/.test(all) && h("p", "notice warn", "This browser may round long numbers. Check them with ", h("code", {}, "handrail approvals")),
    section(["The exact action", all.length > 1000 && h("span", "soft", ` · about ${counted(Math.round(all.length / 100) * 100, "character")}`)], exactly(action), end),
    h("div", "columns",
      h("div", {}, section("Why it was stopped", reasonList(reasons)), effects.length > 0 && section(effects.length < mostEffects ? "What it would do" : `Its ${mostEffects} gravest effects`, effectList(effects))),
      section("Where its target came from", originOf(approval))));

  /** @param {Partial<typeof state>} [change] */
  function update(change) {
    Object.assign(state, change);
    for (const button of buttons) {
      const wider = button.name === "session" || button.name === "project";
      button.disabled = !state.armed || state.sending || Boolean(live.error) || (button.name !== "reject" && !state.read) || (wider && onceOnly);
    }
    hint.classList.toggle("strong", state.armed && !state.read);
    hint.textContent = live.error ? "Nothing can be answered until the server is back."
      : state.armed && !state.read ? "The action goes on below. Scroll to its end to approve it."
      : state.hint || (onceOnly ? "A spent budget or limit can be approved only once at a time." : "");
  }

  /**
   * @param {API.Status} status
   * @param {string} text
   */
  function settle(status, text) {
    if (state.settled) return;
    state.settled = true;
    fill(standing, statusBadge(status));
    // There is one such button, and the panel that is open now may be showing it.
    fill(footer, h("p", { className: `outcome ${status}`, role: "status" }, text), !signal.aborted && next);
    onSettled(status);
  }

  /** Finds out whether the approval still waits, and says so if it does not. */
  async function look(prefix = "") {
    const status = await statusOf(id);
    if (status !== "waiting" && !state.sending) settle(status, prefix + elsewhere[status]);
  }

  /** @param {typeof answers[number]} answer */
  async function send({ name, done }) {
    update({ sending: true });
    fill(failure);
    try {
      /** @type {API.Approval} */
      const { status, rule } = await (name === "reject" ? call("POST", `approvals/${id}/reject`) : call("POST", `approvals/${id}/approve`, { body: { extent: name } }));
      settle(status, rule?.exact ? `${done} It covers this exact call only.` : done);
      if (!signal.aborted) next.focus();
    } catch (error) {
      update({ sending: false });
      fill(failure, problem(failedWith(error, 0) ? "The server did not reply, so your answer may not have arrived." : error));
      if (failedWith(error, 404)) await look("Your answer came too late. ").catch(() => {});
    }
  }

  if (approval.status !== "waiting") {
    settle(approval.status, `This was ${approval.status}.`);
  } else {
    update();
    // The time counts from when it is drawn, which is later for a long action or in a hidden tab.
    requestAnimationFrame(() => setTimeout(() => setTimeout(() => update({ armed: true }), settling)));
    // The margin reaches far up, so that an end which was scrolled past counts too.
    const reader = new IntersectionObserver((seen) => {
      if (body.scrollHeight > tallest) fill(failure, problem("This is too long for a browser to show whole, so it cannot be approved here."));
      else if (seen.some((s) => s.isIntersecting)) update({ read: true });
    }, { root: body, rootMargin: `${tallest}px 0px 0px` });
    reader.observe(end);
    signal.addEventListener("abort", () => reader.disconnect());
    watch(signal, async () => {
      if (state.settled) return;
      update();
      const current = live.waiting?.find((a) => a.id === id);
      if (current) fill(standing, statusBadge("waiting"), countdown(current.expires));
      else if (!live.error) await look();
    });
  }
  return h("article", "panel", body, footer);
}
