// Keeps the page current. It polls, because a browser has six connections to a server: a few tabs
// that each held one open would leave none for an answer.

import { call, get } from "./api.js";
import { secondsUntil } from "./time.js";

const interval = 1000;
// Not every change is in the log: an approval may be withdrawn, or a session renewed.
const refreshEvery = 10_000;

export const live = {
  /** @type {API.Approval[] | undefined} the first to expire first */
  waiting: undefined,
  /** @type {unknown} why the last poll failed, if it did */
  error: undefined,
};

/** @type {Set<() => unknown>} */
const watchers = new Set();

/**
 * Calls update when something may have changed, until the signal. Calls never overlap, and one that fails is made up for by the next.
 * The first is at once, since a change may have come while the caller was loading.
 * @param {AbortSignal} signal
 * @param {() => unknown} update
 */
export function watch(signal, update) {
  let calls = 0;
  const watcher = async () => {
    if (calls++) return;
    try {
      await update();
    } catch (error) {
      console.warn(error);
    }
    const missed = calls > 1;
    calls = 0;
    if (missed && !signal.aborted) watcher();
  };
  if (signal.aborted) return;
  watchers.add(watcher);
  signal.addEventListener("abort", () => watchers.delete(watcher));
  watcher();
}

/** @param {AbortSignal} signal */
export async function poll(signal) {
  Object.assign(live, { waiting: undefined, error: undefined });
  for (let cursor = -1, refreshed = 0; !signal.aborted; await new Promise((wake) => setTimeout(wake, interval))) {
    try {
      /** @type {API.LogPage} */
      const page = await call("GET", "log?limit=1", { timeout: 5000 });
      const stale = live.error || Date.now() - refreshed > refreshEvery || live.waiting?.some((a) => secondsUntil(a.expires) <= 0);
      if (page.cursor === cursor && !stale) continue;
      /** @type {{approvals: API.Approval[]}} */
      const { approvals } = await get("approvals");
      if (signal.aborted) return;
      Object.assign(live, { waiting: approvals.sort((a, b) => Date.parse(a.expires) - Date.parse(b.expires)), error: undefined });
      [cursor, refreshed] = [page.cursor, Date.now()];
    } catch (error) {
      if (signal.aborted) return;
      live.error = error;
    }
    watchers.forEach((watcher) => watcher());
  }
}
