// SPDX-License-Identifier: GPL-3.0-or-later
// All the time that the store holds, with its gaps, and the part of it that is in view.

import { ask, loader } from "./api.js";
import { $ } from "./dom.js";
import { Plot, colour, sideMargins, timeTicks } from "./plot.js";
import { change, clamp, during, emit, known, on, place, wholeSpan } from "./state.js";

export let coverage = null;

const load = loader(
  async () => {
    const answer = known.extent && (await ask("coverage"));
    return () => {
      coverage = answer;
      emit("coverage");
    };
  },
  { everyS: () => known.sensor?.writing && 60 },
);

function draw(plot) {
  if (!known.extent) return;
  const { area } = plot;
  const { since, until } = known.extent;
  const x = plot.across(since, since + wholeSpan());
  plot.text("Store", area.left - 7, area.top + area.height / 2, "right");
  for (const [time, label] of timeTicks(since, since + wholeSpan(), area.width / 90)) {
    plot.fill(colour("line"), Math.round(x(time)), area.bottom, 1, 4);
    if (x(time) < area.right - 20) plot.text(label, x(time), area.bottom + 12);
  }
  plot.clipped(() => {
    plot.fillArea(plot.hatching());
    const observed = (from, to, share) => {
      const left = Math.round(x(from));
      plot.fill(`rgb(32 76 110 / ${share})`, left, area.top, Math.round(x(to)) - left, area.height);
    };
    const partS = coverage && (coverage.until - coverage.since) / coverage.shares.length;
    coverage?.shares.forEach((share, part) => observed(coverage.since + part * partS, coverage.since + (part + 1) * partS, share));
    if (coverage) observed(coverage.until, until, 1);
    const left = clamp(x(place().since), area.left, area.right - 3);
    const width = clamp(x(place().until) - left, 3, area.right - left);
    plot.fill(`${colour("mean")}38`, left, area.top, width, area.height);
    plot.pen.strokeStyle = colour("mean");
    plot.pen.strokeRect(left + 0.5, area.top + 0.5, width - 1, area.height - 1);
  });
}

const timeline = new Plot($("timeline"), (width) => ({ ...sideMargins(width), top: 10, bottom: 18 }), draw);

function scrub(event) {
  if (!event.buttons || !known.extent) return;
  timeline.canvas.setPointerCapture(event.pointerId);
  const { span } = place();
  change(during(known.extent.since + timeline.shares(event).x * wholeSpan() + span / 2, span));
}

timeline.canvas.addEventListener("pointerdown", scrub);
timeline.canvas.addEventListener("pointermove", scrub);
on("sensor", () => (coverage = null));
on("run", load);
on("view sensors coverage arrived", timeline.redraw);
