// SPDX-License-Identifier: GPL-3.0-or-later
// The wheel, drags, pinches, taps and keys that move the view, and the readout under the pointer.

import { $ } from "./dom.js";
import { showEvent } from "./events.js";
import { line, shown } from "./feed.js";
import * as format from "./format.js";
import { dropMarker, grabMarker, moveMarker } from "./markers.js";
import { spectrum } from "./spectrum.js";
import { between, change, clamp, during, fittedSpan, fittedWidth, isLive, known, place, view } from "./state.js";
import { eventAt, waterfall } from "./waterfall.js";

const TAP_PX = 6;
const REACH_PX = 12;
// Fingers that are closer than this along an axis do not zoom it.
const PINCH_PX = 40;

const hzAt = (x, { low, high } = place()) => low + x * (high - low);
const timeAt = (y, { until, span } = place()) => until - y * span;

/**
 * The changes that scale a view by `factor`, and bring what was at share `from` to share `to`.
 * They go by the size that the view really gets, or at a limit of the zoom it would slide.
 */
function frequencyMove(start, factor, from, to = from) {
  const width = fittedWidth((start.high - start.low) * factor);
  const low = hzAt(from, start) - to * width;
  return between(low, low + width);
}

function timeMove(start, factor, from, to = from) {
  const span = fittedSpan(start.span * factor);
  return during(timeAt(from, start) + to * span, span);
}

/** About the first marker if it is in view, or else the middle. */
export function zoomBand(factor) {
  if (!known.extent) return;
  const start = place();
  const marker = (view.markers[0] - start.low) / (start.high - start.low);
  change(frequencyMove(start, factor, marker >= 0 && marker <= 1 ? marker : 0.5, 0.5));
}

function zoomTime(factor, y) {
  if (fittedSpan(place().span * factor) === place().span) return;
  const staysLive = isLive() && (factor > 1 || y < 0.15);
  change(staysLive ? during(Infinity, place().span * factor) : timeMove(place(), factor, y));
}

function showCursor(plot, event) {
  const { x, y } = plot.shares(event);
  const { picture } = shown;
  $("cursor").hidden = !picture || event.buttons > 0 || x < 0 || x > 1 || y < 0 || y > 1;
  if ($("cursor").hidden) return;
  const read = plot === waterfall ? picture.lines.get(picture.lineAt(timeAt(y))) : line();
  const level = picture.read(read?.[view.trace], hzAt(x));
  const lines = [format.frequency(hzAt(x), picture.binHz), Number.isNaN(level) ? "not observed" : `${format.level(level)} dBFS`];
  if (plot === waterfall) lines.unshift(format.moment(timeAt(y), picture.lineS));
  $("cursor").textContent = lines.join("\n");
  const box = $("plots").getBoundingClientRect();
  Object.assign($("cursor").style, {
    left: `${event.clientX - box.left}px`,
    top: `${event.clientY - box.top}px`,
    translate: `${x > 0.8 ? "calc(-100% - 14px)" : "14px"} ${y > 0.8 ? "calc(-100% - 14px)" : "14px"}`,
  });
}

function attach(plot) {
  const { canvas } = plot;
  const pointers = new Map();
  const reachHz = () => (REACH_PX / plot.area.width) * (place().high - place().low);
  let grip;

  /** The middle of the pointers, and their distance along each axis in pixels. */
  function hand() {
    const [a, b = a] = pointers.values();
    const middle = plot.shares({ clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2 });
    return { ...middle, wide: Math.abs(a.clientX - b.clientX), tall: Math.abs(a.clientY - b.clientY) };
  }

  function takeGrip(tap) {
    const from = hand();
    const marker = tap && plot === spectrum && grabMarker(hzAt(from.x), reachHz());
    grip = { from, start: place(), tap, marker, inTime: false };
  }

  function move() {
    const [{ from, start }, to, { width, height }] = [grip, hand(), plot.area];
    const [sideways, upright] = [Math.abs(to.x - from.x) * width, Math.abs(to.y - from.y) * height];
    if (grip.tap && Math.hypot(sideways, upright) < TAP_PX) return;
    grip.tap = false;
    if (grip.marker) return moveMarker(hzAt(clamp(to.x, 0, 0.9999)));
    const factor = (axis) => (from[axis] > PINCH_PX ? from[axis] / Math.max(to[axis], PINCH_PX / 2) : 1);
    // A hand that moves sideways also wavers, which must not end a live view.
    grip.inTime ||= plot === waterfall && (upright > 3 * TAP_PX || from.tall > PINCH_PX);
    change({
      ...frequencyMove(start, factor("wide"), from.x, to.x),
      ...(grip.inTime ? timeMove(start, factor("tall"), from.y, to.y) : {}),
    });
  }

  function tap(at) {
    if (at.x < 0 || at.x > 1) return;
    const event = plot === waterfall && eventAt(at);
    if (event) showEvent(event);
    else dropMarker(hzAt(at.x), reachHz());
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button || !known.extent) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    takeGrip(pointers.size === 1);
  });
  canvas.addEventListener("pointermove", (event) => {
    showCursor(plot, event);
    if (!pointers.has(event.pointerId)) return;
    pointers.set(event.pointerId, event);
    move();
  });
  for (const name of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(name, (event) => {
      if (!pointers.delete(event.pointerId)) return;
      if (pointers.size) takeGrip(false);
      else if (grip.tap && name === "pointerup") tap(grip.from);
    });
  }
  canvas.addEventListener("pointerleave", () => ($("cursor").hidden = true));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    if (!known.extent) return;
    const pixels = (event.deltaY || (event.shiftKey ? event.deltaX : 0)) * (event.deltaMode ? 33 : 1);
    // A touchpad's pinch arrives as small turns with Ctrl.
    const factor = Math.exp(clamp(pixels * (event.ctrlKey ? 0.01 : 0.003), -1, 1));
    const { x, y } = plot.shares(event);
    if (plot === spectrum || event.shiftKey) change(frequencyMove(place(), factor, clamp(x, 0, 1)));
    else zoomTime(factor, y);
  }, { passive: false });
}

const KEYS = {
  ArrowUp: () => change(timeMove(place(), 1, 0, 0.25)),
  ArrowDown: () => change(timeMove(place(), 1, 0.25, 0)),
  ArrowLeft: () => change(frequencyMove(place(), 1, 0, 0.25)),
  ArrowRight: () => change(frequencyMove(place(), 1, 0.25, 0)),
  "+": () => zoomTime(0.5, isLive() ? 0 : 0.5),
  "-": () => zoomTime(2, 0.5),
  l: () => $("live").click(),
  p: () => $("peak").click(),
  n: () => $("next-peak").click(),
  m: () => $("add-marker").click(),
};

addEventListener("keydown", (event) => {
  const elsewhere = event.target.closest("input, select, aside") || event.ctrlKey || event.metaKey || event.altKey;
  if (elsewhere || !known.extent || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});
attach(spectrum);
attach(waterfall);
