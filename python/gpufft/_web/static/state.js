// SPDX-License-Identifier: GPL-3.0-or-later
// What the viewer has chosen, which the address's fragment keeps, and what is known of the sensor.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const MIN_SPAN_S = 0.1;
const MAX_SPAN_S = 100 * 365 * 86400;
const MAX_TIME_S = 3.2e10;
export const MAX_MARKERS = 6;
/** The changes that go with another sensor or recording. */
export const AFRESH = { span: null, until: null, low: null, high: null, event: null, markers: [] };

const listeners = {};

export function on(names, listener) {
  for (const name of names.split(" ")) (listeners[name] ??= []).push(listener);
}

export function emit(name, detail) {
  for (const listener of listeners[name] ?? []) listener(detail);
}

const number = (low, high) => (text) => (text && Number.isFinite(+text) ? clamp(+text, low, high) : null);
const oneOf = (...words) => (text) => (words.includes(text) ? text : words[0]);
const hz = number(-1e12, 1e12);

// Each turns the fragment's text, or nothing, into a value. With no `until`, the view is live.
const READERS = {
  sensor: (text) => Math.floor(number(0, 1e5)(text) ?? 0),
  recording: number(0, Number.MAX_SAFE_INTEGER),
  span: number(MIN_SPAN_S, MAX_SPAN_S),
  until: number(MIN_SPAN_S, MAX_TIME_S),
  low: hz,
  high: hz,
  floor: number(-300, 300),
  top: number(-300, 300),
  event: number(0, Number.MAX_SAFE_INTEGER),
  trace: oneOf("max", "mean"),
  boxes: oneOf("on", "off"),
  zone: oneOf("utc", "local"),
  panel: oneOf("events", "occupancy", "health"),
  order: oneOf("newest", "time", "level"),
  channels: (text) => text ?? "",
  markers: (text) => (text ?? "").split(",").map(hz).filter((each) => each !== null).slice(0, MAX_MARKERS),
};

function parse(text) {
  const fields = new URLSearchParams(text);
  const read = Object.fromEntries(Object.entries(READERS).map(([key, reader]) => [key, reader(fields.get(key))]));
  if (read.low === null || read.high === null || read.low >= read.high) read.low = read.high = null;
  return read;
}

const USUAL = parse("");
export const view = parse(location.hash.slice(1));

/**
 * `head` is the time of the newest spectrum that is shown, and `extent.head` that of the sensor's
 * newest. The extent goes on beyond it if a clock has been ahead.
 */
export const known = { sensor: null, extent: null, head: 0 };

export function fragment(changes = {}) {
  const chosen = Object.entries({ ...view, ...changes }).filter(([key, value]) => `${value}` !== `${USUAL[key]}`);
  return `#${new URLSearchParams(chosen)}`;
}

let saving;

function save() {
  if (fragment() !== (location.hash || "#")) history.replaceState(null, "", fragment());
}

/** Announces "place" if the view has moved in time or frequency, then each key, then "view". */
export function change(changes) {
  const keys = Object.keys(changes).filter((key) => `${changes[key]}` !== `${view[key]}`);
  if (!keys.length) return;
  Object.assign(view, changes);
  if (keys.includes("sensor") || keys.includes("recording")) emit("sensor");
  if (keys.some((key) => ["span", "until", "low", "high"].includes(key))) emit("place");
  for (const key of keys) if (key !== "sensor") emit(key);
  emit("view");
  // Browsers limit how often the address may change.
  clearTimeout(saving);
  saving = setTimeout(save, 200);
}

/** As `change`, but Back returns to where the viewer was. */
export function jump(changes) {
  save();
  history.pushState(null, "", fragment(changes));
  change(changes);
}

// Not from `location`, which a save may have overwritten since Back was pressed.
addEventListener("hashchange", ({ newURL }) => change(parse(new URL(newURL).hash.slice(1))));

export const isLive = () => view.until === null;
export const stepS = () => known.sensor?.step_s ?? 1;
export const wholeSpan = () => Math.max((known.extent?.until ?? 0) - (known.extent?.since ?? 0), stepS());

export const hasLater = () => known.extent?.until > known.extent?.head;

/** The times and the frequencies in view. */
export function place() {
  const until = view.until ?? known.head;
  const span = view.span ?? (stepS() < 0.5 ? 60 : 300);
  const low = view.low ?? known.extent?.low_hz ?? 0;
  const high = view.high ?? known.extent?.high_hz ?? 1;
  return { since: until - span, until, span, low, high };
}

/** The same as a query's fields. */
export function bounds() {
  const { since, until } = place();
  return { since, until, low: view.low, high: view.high };
}

/** The nearest span and width that a view can have. */
export const fittedSpan = (span) => +clamp(span, MIN_SPAN_S, MAX_SPAN_S).toFixed(3);

export function fittedWidth(width) {
  const whole = known.extent.high_hz - known.extent.low_hz;
  return Math.min(+Math.max(width, whole * 1e-6, 0.01).toFixed(3), whole);
}

/** The changes that show this stretch of time. One that reaches the newest spectrum follows it. */
export function during(until, span) {
  span = fittedSpan(span);
  until = Math.max(until, (known.extent?.since ?? 0) + span / 10);
  const later = hasLater() && until < Infinity && (until > known.head + span || view.until > known.head);
  if (later) return { span, until: +Math.min(until, known.extent.until + span / 2).toFixed(3) };
  return { span, until: until >= known.head ? null : +until.toFixed(3) };
}

/** The changes that show all of the store's time. */
export const wholeTime = () => ({ span: fittedSpan(wholeSpan()), until: hasLater() ? known.extent.until : null });

/** The changes that show this range, moved and cut to fit within the sensor's. */
export function between(low, high) {
  if (!known.extent) return {};
  const { low_hz, high_hz } = known.extent;
  const width = fittedWidth(high - low);
  if (width > high_hz - low_hz - 1e-3) return { low: null, high: null };
  low = +clamp((low + high - width) / 2, low_hz, high_hz - width).toFixed(3);
  return { low, high: +(low + width).toFixed(3) };
}
