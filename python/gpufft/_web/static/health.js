// SPDX-License-Identifier: GPL-3.0-or-later
// Whether the sensor runs, how much it has observed and stored, and what has befallen it.

import { ask, loader } from "./api.js";
import { $, fillList, make } from "./dom.js";
import * as format from "./format.js";
import { known, on, view } from "./state.js";
import { coverage } from "./timeline.js";

let answer = null;

function tile(name, value, details, className = "") {
  const lines = details.filter(Boolean).map((each) => (each.nodeType ? each : make("span", { className: "quiet" }, each)));
  return make("div", { className: `tile ${className}` }, make("small", {}, name), make("strong", {}, value), ...lines);
}

function stateTile() {
  const { state, writing, error } = known.sensor;
  const run = answer?.runs[0];
  const detail = run && {
    running: `since ${format.moment(run.started, 60)}`,
    stopped: `at ${format.moment(run.ended ?? run.alive)}`,
    stalled: writing ? "It runs, but no spectra arrive" : `Killed or hung at ${format.moment(run.alive)}`,
  }[state];
  return tile("Sensor", state[0].toUpperCase() + state.slice(1), [error ?? detail], state);
}

function showTiles() {
  const tiles = known.sensor ? [stateTile()] : [];
  if (coverage) {
    const span = coverage.until - coverage.since;
    tiles.push(tile("Coverage", format.percent(coverage.observed_s / span), [`of ${format.duration(span)}, with ${format.plural(coverage.gaps, "gap")}`]));
  }
  if (answer) {
    const { size_bytes, max_bytes, dropped_before } = answer;
    tiles.push(tile("Store", format.si(size_bytes, "B"), [
      max_bytes && make("meter", { max: max_bytes, value: size_bytes }),
      max_bytes ? `of at most ${format.si(max_bytes, "B")}` : "with no cap",
      dropped_before && `Dropped all before ${format.moment(dropped_before, 60)}`,
      known.sensor?.file,
    ]));
  }
  if (known.extent) {
    const { until, low_hz, high_hz } = known.extent;
    const band = [low_hz, high_hz].map((hz) => format.frequency(hz, (high_hz - low_hz) / 100)).join(" to ").replace(/ (\w*Hz)( to .* \1)$/, "$2");
    tiles.push(tile("Newest spectrum", format.clock(until), [`${format.date(until)} ${format.zoneName()}`, band]));
  }
  $("tiles").replaceChildren(...tiles);
}

function show() {
  showTiles();
  const orNone = (pairs) => (pairs.length ? pairs : [["None", ""]]);
  const length = (run) => `${format.duration((run.ended ?? run.alive) - run.started)}${run.ended === null ? ", not ended" : ""}`;
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  fillList($("notes"), orNone((answer?.notes ?? []).map((note) => [format.moment(note.time), note.text])));
  fillList($("settings"), orNone(Object.entries(answer?.settings ?? {}).map(([key, value]) => [key, text(value)])));
  fillList($("runs"), orNone((answer?.runs ?? []).map((run) => [format.moment(run.started), [run.name, length(run)].filter(Boolean).join(" · ")])));
}

const load = loader(
  async () => {
    if (view.panel !== "health") return null;
    const found = await ask("health");
    return () => {
      answer = found;
      show();
    };
  },
  { everyS: () => view.panel === "health" && 15 },
);

on("sensor", () => {
  answer = null;
  show();
});
on("panel run", load);
on("zone", show);
on("sensors coverage", showTiles);
