// SPDX-License-Identifier: GPL-3.0-or-later
// Quantities and times as people read them.

import { clamp, view } from "./state.js";

const UNKNOWN = "–";
const short = (value) => String(+value.toPrecision(value >= 1000 ? 4 : 3));

export function prefix(value) {
  return [[1e12, "T"], [1e9, "G"], [1e6, "M"], [1e3, "k"]].find(([least]) => Math.abs(value) >= least) ?? [1, ""];
}

export function si(value, unit) {
  if (value === null) return UNKNOWN;
  const [factor, letter] = prefix(value);
  return `${short(value / factor)} ${letter}${unit}`;
}

/** The decimals that tell a number from one `step` away. */
export const decimals = (step) => clamp(Math.ceil(-Math.log10(step) - 1e-9), 0, 9);

export function frequency(hz, stepHz) {
  if (hz === null) return UNKNOWN;
  const [factor, letter] = prefix(hz);
  return `${(hz / factor).toFixed(decimals(stepHz / factor))} ${letter}Hz`;
}

export const level = (db) => (Number.isFinite(db) ? db.toFixed(1) : UNKNOWN);
export const signed = (text) => (/^\d/.test(text) ? `+${text}` : text);
export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function percent(share) {
  if (!Number.isFinite(share)) return UNKNOWN;
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

export function duration(seconds) {
  const units = [[172800, 86400, "d"], [7200, 3600, "h"], [120, 60, "min"], [1, 1, "s"], [1e-3, 1e-3, "ms"]];
  const [, factor, unit] = units.find(([least]) => seconds >= least) ?? [0, 1e-6, "µs"];
  return `${short(seconds / factor)} ${unit}`;
}

export const zoneOffsetS = (time) => (view.zone === "local" ? -60 * new Date(time * 1000).getTimezoneOffset() : 0);
export const zoneName = () => (view.zone === "local" ? "local" : "UTC");

const iso = (time) => new Date(Math.round((time + zoneOffsetS(time)) * 1000)).toISOString();
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

export const date = (time) => iso(time).slice(0, 10);
export const day = (time) => `${MONTHS[iso(time).slice(5, 7) - 1]} ${+iso(time).slice(8, 10)}`;

/** The time of day, as finely as `stepS` needs. */
export function clock(time, stepS = 1) {
  return iso(time).slice(11, stepS >= 60 ? 16 : stepS >= 1 ? 19 : 20 + Math.min(decimals(stepS), 3));
}

export const moment = (time, stepS = 1) => `${day(time)} ${clock(time, stepS)}`;
