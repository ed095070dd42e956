// Tells the time by the server's clock, since it is the server that lets an approval expire.

import { h } from "./dom.js";

let skew = 0;

/** @param {string | null} header the Date of a response, which is exact to a second */
export function setClock(header) {
  const seen = Date.parse(header ?? "") - Date.now();
  if (Math.abs(seen - skew) > 3000) skew = seen;
}

/** @param {string} time */
export function secondsUntil(time) {
  return Math.ceil((Date.parse(time) - Date.now() - skew) / 1000);
}

/** @param {HTMLTimeElement} element */
function tick(element) {
  const s = secondsUntil(element.dateTime);
  const left = s < 60 ? `${s} s` : s < 7200 ? `${Math.floor(s / 60)} min` : `${Math.floor(s / 3600)} h`;
  const text = s > 0 ? `${left} left` : "expired";
  if (element.textContent !== text) element.textContent = text;
  element.classList.toggle("soon", s > 0 && s < 120);
  return element;
}

setInterval(() => document.querySelectorAll("time").forEach((t) => t.classList.contains("countdown") && tick(t)), 1000);

/** @param {string} time */
export function countdown(time) {
  return tick(h("time", { className: "countdown", dateTime: time, title: `Until ${new Date(time).toLocaleString()}` }));
}

/**
 * The time of day, with the date if that is not today's.
 * @param {string} time
 */
export function moment(time) {
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? "" : `${date.toLocaleDateString([], { month: "short", day: "numeric" })} `;
  return h("time", { dateTime: time, title: date.toLocaleString() }, day + date.toLocaleTimeString("en-GB"));
}
