// SPDX-License-Identifier: GPL-3.0-or-later
// Markers on the spectrum. Each after the first also reads its difference from the first.

import { $, make } from "./dom.js";
import { line, shown } from "./feed.js";
import * as format from "./format.js";
import { MAX_MARKERS, change, on, place, view } from "./state.js";

let chosen = 0;

export const readMarker = (hz) => shown.picture?.read(line()?.[view.trace], hz) ?? NaN;

/** The frequencies of those in view, the highest first. */
function peaks() {
  const levels = line()?.[view.trace];
  const { low, high } = place();
  return [...(line()?.peaks[view.trace] ?? [])]
    .sort((a, b) => levels[b] - levels[a])
    .map((bin) => shown.picture.centre(bin))
    .filter((hz) => hz >= low && hz <= high);
}

/** Moves the chosen marker, or makes the first. */
export function moveMarker(hz) {
  if (hz === undefined || !shown.picture) return;
  const markers = [...view.markers];
  markers[Math.min(chosen, markers.length)] = +shown.picture.centre(shown.picture.binAt(hz)).toFixed(3);
  change({ markers });
}

/** Chooses the marker that is within `reachHz`, and says whether there is one. */
export function grabMarker(hz, reachHz) {
  const index = view.markers.findIndex((each) => Math.abs(each - hz) <= reachHz);
  if (index >= 0) chosen = index;
  return index >= 0;
}

/** A finger cannot hit one bin, so a peak within reach takes the marker. */
export function dropMarker(hz, reachHz) {
  moveMarker(peaks().find((each) => Math.abs(each - hz) <= reachHz) ?? hz);
}

function toNextPeak() {
  const found = peaks();
  const [hz, level] = [view.markers[chosen], readMarker(view.markers[chosen])];
  const here = found.findIndex((each) => Math.abs(each - hz) <= 1.5 * shown.picture.binHz);
  moveMarker(here >= 0 ? found[here + 1] : found.find((each) => !(readMarker(each) >= level)));
}

function addMarker() {
  if (!shown.picture || view.markers.length >= MAX_MARKERS) return;
  const free = (hz) => view.markers.every((each) => Math.abs(each - hz) > 1.5 * shown.picture.binHz);
  chosen = view.markers.length;
  moveMarker(peaks().find(free) ?? (place().low + place().high) / 2);
}

function reading(hz, index) {
  const stepHz = shown.picture?.binHz ?? 1;
  const own = ` ${format.frequency(hz, stepHz)} ${format.level(readMarker(hz))} dBFS`;
  if (!index) return own;
  const [first] = view.markers;
  const apart = format.signed(format.frequency(hz - first, stepHz));
  return `${own}  Δ ${apart} ${format.signed(format.level(readMarker(hz) - readMarker(first)))} dB`;
}

function item(index) {
  const pick = () => {
    chosen = index;
    list();
  };
  const remove = () => change({ markers: view.markers.filter((_, each) => each !== index) });
  return make("li", {},
    make("button", { onclick: pick }, make("b", {}, `M${index + 1}`), make("span")),
    make("button", { onclick: remove, ariaLabel: `Remove marker ${index + 1}` }, "×"));
}

function list() {
  const items = $("markers").children;
  chosen = Math.max(Math.min(chosen, view.markers.length - 1), 0);
  if (items.length !== view.markers.length) $("markers").replaceChildren(...view.markers.map((_, index) => item(index)));
  view.markers.forEach((hz, index) => {
    items[index].className = index === chosen ? "chosen" : "";
    items[index].querySelector("span").textContent = reading(hz, index);
  });
  $("add-marker").disabled = view.markers.length >= MAX_MARKERS;
}

$("peak").onclick = () => moveMarker(peaks()[0]);
$("next-peak").onclick = toNextPeak;
$("add-marker").onclick = addMarker;
on("view shown", list);
