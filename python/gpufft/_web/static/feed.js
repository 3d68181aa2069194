// SPDX-License-Identifier: GPL-3.0-or-later
// Keeps what the plots show in step with the view: loaded whole on a move, then added to while live.

import { ask, loader, sleep, visible } from "./api.js";
import { Picture, UNSEEN } from "./picture.js";
import { bounds, emit, isLive, known, on, place, stepS, view } from "./state.js";

// Few sizes, so that viewers with like screens ask the same and share the answer.
const BIN_COUNTS = [2048, 1024, 512, 256];
// A little over 600, since a view seldom starts where a line does.
const MAX_LINES = 610;
const MAX_BOXES = 300;
const FRAME_MS = 100;

/** `newest` is the line at the head while live, and `whole` is the whole picture as one line. */
export const shown = { picture: null, whole: null, newest: null, boxes: new Map(), loaded: false };

const size = { bins: 1024, lines: MAX_LINES };
let automatic = null;
let loadedUntil = null;
let waiting = [];
let moves = 0;

/** Of the waterfall, in the screen's own pixels. */
export function fitTo(width, height) {
  const bins = BIN_COUNTS.find((each) => each <= 1.3 * width) ?? BIN_COUNTS.at(-1);
  const lines = height > 380 ? MAX_LINES : MAX_LINES / 2;
  if (bins === size.bins && lines === size.lines) return;
  Object.assign(size, { bins, lines });
  reload();
}

/** The line that the spectrum and the markers read. */
export const line = () => (isLive() && shown.newest) || shown.whole;

/** The levels at the ends of the scale, and that of the noise, in dB. */
export function scale() {
  const floor = view.floor ?? automatic?.floor ?? -100;
  const top = Math.max(view.top ?? automatic?.top ?? 0, floor + 1);
  return { floor, top, noise: view.floor ?? Math.min(automatic?.noise[view.trace] ?? floor, top - 1) };
}

/** While live, the scale only widens, so that it does not flicker. */
function rescale(anew) {
  const sorted = (levels) => levels.filter((each) => each !== UNSEEN).sort();
  const low = (levels) => levels[Math.floor(levels.length / 5)] / 100;
  const highest = sorted(shown.whole.max).at(-1) / 100;
  if (Number.isNaN(highest)) return;
  if (anew || !automatic) {
    const lines = [...shown.picture.lines.values()];
    const samples = lines.filter((_, index) => index % Math.ceil(lines.length / 9) === 0);
    const typical = (trace) => samples.map((each) => low(sorted(each[trace]))).sort((a, b) => a - b)[samples.length >> 1];
    const noise = { mean: typical("mean") - 3, max: typical("max") - 4 };
    if (Number.isNaN(noise.mean + noise.max)) return;
    const floor = 5 * Math.floor((noise.mean - 3) / 5);
    automatic = { noise, floor, top: floor + 30 };
  }
  automatic.top = Math.max(automatic.top, 5 * Math.ceil((highest + 4) / 5));
}

const loadPicture = loader(
  async () => {
    if (!known.extent) return null;
    if (isLive()) known.head = known.extent.head;
    const [asked, move] = [bounds(), moves];
    const answer = await ask("spectra", { ...asked, ...size });
    return () => {
      shown.picture = answer.bins ? new Picture(answer) : null;
      shown.whole = shown.picture?.whole(true);
      shown.newest = null;
      shown.loaded = true;
      waiting = [];
      // One step back, so that the first poll also brings the newest line.
      if (move === moves) loadedUntil = asked.until - (known.sensor.writing ? stepS() : 0);
      if (shown.picture) rescale(true);
      emit("trouble", null);
      emit("shown");
    };
  },
  { failed: (error) => emit("trouble", error) },
);

const loadBoxes = loader(async () => {
  if (!known.extent || view.boxes === "off") return null;
  const asked = bounds();
  const events = await ask("events", { ...asked, order: "level", limit: MAX_BOXES });
  return () => {
    const arrived = [...shown.boxes.values()].filter((event) => event.time >= asked.until && isLive());
    shown.boxes = new Map([...events, ...arrived].map((event) => [event.id, event]));
    emit("boxes-loaded");
    emit("shown");
  };
});

function reload() {
  moves++;
  loadedUntil = null;
  if (isLive() && known.extent) known.head = known.extent.head;
  loadPicture();
  loadBoxes();
}

function addBoxes(events) {
  const { since } = place();
  const all = new Map([...shown.boxes, ...events.map((event) => [event.id, event])]);
  const inView = [...all].filter(([, event]) => event.time + event.duration_s >= since);
  shown.boxes = new Map(inView.sort(([, a], [, b]) => b.level - a.level).slice(0, MAX_BOXES));
}

/** After a sleep, too much may have been missed to be added. */
async function poll(slept) {
  const [move, { picture }] = [moves, shown];
  const grid = { onto_low: picture?.low, onto_high: picture?.high, bins: picture?.bins ?? size.bins };
  const answer = await ask("live", { since: loadedUntil, low: view.low, high: view.high, ...grid });
  if (move !== moves || picture !== shown.picture || loadedUntil === null || answer.until === loadedUntil) return;
  const wentBack = answer.until < loadedUntil;
  loadedUntil = known.extent.head = answer.until;
  known.extent.until = Math.max(known.extent.until, answer.until);
  // The clock was set back, or another store has taken the name.
  if (wentBack) return emit("run");
  if (slept || (answer.bins && !shown.picture)) return reload();
  const fresh = answer.bins ? shown.picture.add(answer) : [];
  if (!fresh.length) known.head = answer.until;
  waiting.push(...fresh.map((each) => ({ ...each, end: Math.min(each.end, answer.until) })));
  shown.picture?.dropBefore(Math.max(place().since, answer.until - 2 * place().span - 2));
  shown.whole = shown.picture?.whole(false);
  if (fresh.length) rescale(false);
  addBoxes(answer.events);
  emit("arrived", answer.events);
  play();
}

/** A store gains its lines in bunches. They are shown one by one, and faster if they pile up. */
function play() {
  if (!waiting.length || !isLive()) return;
  const taken = shown.newest ? Math.ceil(waiting.length / 14) : waiting.length;
  shown.newest = waiting.splice(0, taken).at(-1);
  known.head = Math.max(known.head, shown.newest.end);
  emit("shown");
}

async function follow() {
  for (;;) {
    const slept = document.hidden;
    await visible();
    if (slept) emit("awake");
    const expected = known.sensor?.writing || loadedUntil < known.extent?.head;
    if (isLive() && loadedUntil !== null && expected) await poll(slept).catch(() => sleep(2000));
    else await sleep(200);
  }
}

on("run", () => shown.boxes.clear());
on("place run", reload);
on("boxes", loadBoxes);
on("sensor", () => {
  Object.assign(shown, { picture: null, whole: null, newest: null, boxes: new Map(), loaded: false });
  moves++;
  automatic = loadedUntil = null;
  waiting = [];
});
setInterval(play, FRAME_MS);
follow();
