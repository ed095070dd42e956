// Calls the server. The token goes in the Authorization header and nowhere else, and is kept for this tab only.

import { setClock } from "./time.js";

const tokenKey = "handrail-token";
const patience = 30_000;

/** A call that failed. Its status is 0 if no answer came. */
export class Failure extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {unknown} error
 * @param {number} status
 */
export function failedWith(error, status) {
  return error instanceof Failure && error.status === status;
}

/** The token, or "". Where storage is forbidden, it lasts until the page is reloaded. */
export let token = "";
try {
  token = sessionStorage.getItem(tokenKey) ?? "";
} catch {}

/** @param {string} value */
export function setToken(value) {
  token = value;
  try {
    if (value) sessionStorage.setItem(tokenKey, value);
    else sessionStorage.removeItem(tokenKey);
  } catch {}
}

/**
 * Keeps a number as it was written where JavaScript would round it, as it would a long account number.
 * @param {string} _
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function exactNumbers(_, value, { source } = {}) {
  return typeof value === "number" && source && source !== String(value) && JSON.rawJSON ? JSON.rawJSON(source) : value;
}

/**
 * @template T
 * @param {string} method
 * @param {string} path under /v1
 * @param {{body?: object, as?: string, timeout?: number}} [options]
 * @returns {Promise<T>}
 */
export async function call(method, path, { body, as = token, timeout = patience } = {}) {
  let response, text;
  try {
    response = await fetch(`v1/${path}`, {
      method, body: body && JSON.stringify(body), cache: "no-store", redirect: "error", signal: AbortSignal.timeout(timeout),
      headers: { Authorization: `Bearer ${as}`, ...(body && { "Content-Type": "application/json" }) },
    });
    text = await response.text();
  } catch {
    throw new Failure(0, "The server cannot be reached.");
  }
  setClock(response.headers.get("Date"));
  let reply;
  try {
    reply = JSON.parse(text || "{}", exactNumbers);
  } catch {
    throw new Failure(response.status, `Something other than Handrail answered, with the status ${response.status}.`);
  }
  if (response.ok) return reply;
  const said = String(reply.error ?? `the server answered with the status ${response.status}`);
  throw new Failure(response.status, `${said[0].toUpperCase()}${said.slice(1)}.`);
}

/**
 * @template T
 * @param {string} path
 * @param {Record<string, string | number>} [query]
 * @returns {Promise<T>}
 */
export function get(path, query = {}) {
  const search = String(new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)])));
  return call("GET", search ? `${path}?${search}` : path);
}

/** @param {string} id */
export function sessionPath(id) {
  return `sessions/${encodeURIComponent(id)}`;
}
