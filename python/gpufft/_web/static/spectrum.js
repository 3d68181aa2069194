// SPDX-License-Identifier: GPL-3.0-or-later
// The traces: of the newest line while live, and otherwise of the whole view.

import { $ } from "./dom.js";
import { line, scale, shown } from "./feed.js";
import { readMarker } from "./markers.js";
import { UNSEEN } from "./picture.js";
import { Plot, colour, sideMargins } from "./plot.js";
import { clamp, known, on, place, view } from "./state.js";

/** A path for each stretch of bins that was observed. */
function stretches(levels, x, y) {
  const found = [];
  let open = null;
  levels.forEach((level, bin) => {
    if (level === UNSEEN) return void (open = null);
    const at = x(shown.picture.centre(bin));
    if (!open) found.push((open = { path: new Path2D(), from: at }));
    open.path.lineTo(at, y(level / 100));
    open.to = at;
  });
  return found;
}

function draw(plot) {
  const { pen, area } = plot;
  const [{ low, high }, { floor, top }] = [place(), scale()];
  const [x, y] = [plot.across(low, high), plot.up(floor, top)];
  plot.fillArea(colour("well"));
  $("hold").hidden = line() === shown.whole;
  if (!known.extent) return;
  plot.levelAxis(floor, top);
  plot.frequencyAxis(low, high);
  if (!line()) return;

  function trace(levels, paint, width, filled) {
    Object.assign(pen, { strokeStyle: paint, lineWidth: width, lineJoin: "round" });
    const fade = pen.createLinearGradient(0, area.top, 0, area.bottom);
    fade.addColorStop(0, `${paint}70`);
    fade.addColorStop(1, `${paint}14`);
    pen.fillStyle = fade;
    for (const { path, from, to } of stretches(levels, x, y)) {
      pen.stroke(path);
      path.lineTo(to, area.bottom);
      path.lineTo(from, area.bottom);
      if (filled) pen.fill(path);
    }
  }

  plot.clipped(() => {
    if (line() !== shown.whole) trace(shown.whole.max, colour("hold"), 1);
    trace(line().max, colour("max"), 1);
    trace(line().mean, colour("mean"), 1.25, true);
    view.markers.forEach((hz, index) => {
      const level = readMarker(hz);
      const tip = clamp(Number.isNaN(level) ? area.bottom : y(level) - 2, area.top + 10, area.bottom);
      plot.fill(`${colour("marker")}50`, Math.round(x(hz)), tip, 1, area.bottom - tip);
      pen.fillStyle = colour("marker");
      pen.fill(new Path2D(`M${x(hz)} ${tip}l-5 -8h10z`));
      plot.text(index + 1, x(hz) + 8, tip - 4, "left", colour("marker"));
    });
  });
}

export const spectrum = new Plot($("spectrum"), (width) => ({ ...sideMargins(width), top: 18, bottom: 23 }), draw);
on("view shown sensors", spectrum.redraw);
