// Signs in, and shows the view that the address names.

import { call, failedWith, setToken, token } from "./api.js";
import { approvalsView } from "./approvals.js";
import { decisionsView } from "./decisions.js";
import { address, empty, fill, h, problem } from "./dom.js";
import { live, poll, watch } from "./live.js";
import { memoryView } from "./memory.js";
import { rulesView } from "./rules.js";
import { sessionView } from "./session.js";
import { sessionsView } from "./sessions.js";

/** @type {Map<string, (route: Route) => HTMLElement>} */
const views = new Map([
  ["approvals", approvalsView],
  ["decisions", decisionsView],
  ["sessions", (route) => (route.id ? sessionView(route) : sessionsView(route))],
  ["memory", memoryView],
  ["rules", rulesView],
]);

/** @param {string} name */
const titled = (name) => name[0].toUpperCase() + name.slice(1);
const brand = () => h("span", "brand", h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }), h("span", {}, "Handrail"));
const refused = "The server does not accept this token. It may have been rotated.";

/** @param {string} candidate */
async function enter(candidate) {
  if (!/^[!-~]+$/.test(candidate)) throw new Error("That is not a token: it has spaces or unusual characters.");
  /** @type {{role: API.Role}} */
  const { role } = await call("GET", "whoami", { as: candidate }).catch((error) => {
    throw failedWith(error, 401) ? new Error(refused) : error;
  });
  if (role === "agent") throw new Error("That is an agent's token, which may neither see nor answer approvals. Use the approver or admin token.");
  setToken(candidate);
  showConsole(role);
}

/** @param {unknown} [error] */
function showSignIn(error) {
  // The field has no name, so not even a form sent without script could put it in an address.
  const field = h("input", { id: "token", type: "password", required: true, spellcheck: false, value: token });
  field.autocomplete = "current-password";
  const outcome = h("div", {}, error !== undefined && problem(error));
  const submit = h("button", "primary", "Sign in");
  const form = h("form", "card",
    brand(), h("h1", {}, "Sign in to the console"),
    h("label", { htmlFor: "token" }, "Approver or admin token"), field, outcome, submit,
    h("p", "soft", "On the server, ", h("code", {}, "handrail tokens approver"), " prints it. It is kept in this tab only."));
  form.onsubmit = (event) => {
    event.preventDefault();
    // The reply to a second try could come after a sign-out, and undo it.
    submit.disabled = true;
    enter(field.value.trim()).catch((failure) => {
      submit.disabled = false;
      fill(outcome, problem(failure));
    });
  };
  document.title = "Sign in · Handrail";
  fill(document.body, h("main", "sign-in", form));
  field.focus();
}

/** Ends all that a signed-in page does. */
let signedIn = new AbortController();

/** @param {string} [why] */
function signOut(why) {
  signedIn.abort();
  setToken("");
  showSignIn(why);
}

function currentAddress() {
  const [, name, id, query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  try {
    return { name: name || "approvals", id: decodeURIComponent(id), query: new URLSearchParams(query) };
  } catch {
    return { name: "unknown", id: "", query: new URLSearchParams() };
  }
}

/** @param {API.Role} role */
function showConsole(role) {
  signedIn.abort();
  const { signal } = (signedIn = new AbortController());
  const count = h("span", { className: "count", role: "status" });
  const links = new Map([...views.keys()].map((name) => [name, h("a", { href: address(name) }, titled(name), name === "approvals" && count)]));
  const state = h("span", "state");
  const banner = h("div", { className: "banner", role: "alert" });
  const main = h("main", { tabIndex: -1 });
  fill(document.body,
    h("header", "top", brand(), h("nav", { ariaLabel: "Views" }, [...links.values()]),
      h("div", "account", state, h("span", "role", titled(role)), h("button", { className: "quiet", onclick: () => signOut() }, "Sign out"))),
    banner, main);

  function showState() {
    if (failedWith(live.error, 401)) return signOut(refused);
    const { name } = currentAddress();
    const n = live.waiting?.length;
    document.title = `${n ? `(${n}) ` : ""}${views.has(name) ? `${titled(name)} · ` : ""}Handrail`;
    const connection = live.error ? "offline" : live.waiting ? "live" : "connecting";
    state.className = `state ${connection}`;
    const warning = live.error instanceof Error ? `${live.error.message} What you see may be out of date. Trying again…` : "";
    // A screen reader says a live region again whenever it is written to.
    for (const [place, text] of /** @type {const} */ ([[count, n ? String(n) : ""], [state, titled(connection)], [banner, warning]])) {
      if (place.textContent !== text) place.textContent = text;
    }
  }

  let shown = new AbortController();
  function showView() {
    shown.abort();
    shown = new AbortController();
    const { name, id, query } = currentAddress();
    links.forEach((link, its) => (link.ariaCurrent = its === name ? "page" : null));
    const left = AbortSignal.any([signal, shown.signal]);
    let own = location.hash;
    /** @param {string} to */
    const bookmark = (to) => {
      // The address changes a moment before hashchange says so, and is then no longer this view's.
      if (left.aborted || location.hash !== own) return;
      history.replaceState(null, "", to);
      own = location.hash;
    };
    const view = views.get(name)?.({ id, query, role, signal: left, bookmark });
    fill(main, view ?? empty("There is no such page", "Choose a view above."));
    main.scrollTop = 0;
    main.focus();
    showState();
  }

  poll(signal);
  watch(signal, showState);
  addEventListener("hashchange", showView, { signal });
  showView();
}

if (token) enter(token).catch(showSignIn);
else showSignIn();
