// SPDX-License-Identifier: GPL-3.0-or-later
// The picture, with the newest at the top, a box around each event, and hatching in the gaps.

import { $, make } from "./dom.js";
import { fitTo, scale, shown } from "./feed.js";
import * as format from "./format.js";
import { UNSEEN } from "./picture.js";
import { Plot, colour, heat, sideMargins, timeTicks } from "./plot.js";
import { clamp, known, on, place, view } from "./state.js";

const PALETTE = new Uint32Array(Uint8Array.from({ length: 1024 }, (_, at) => [...heat((at >> 2) / 255), 255][at & 3]).buffer);
const MAX_ROWS = 4096;

const image = make("canvas");
let painted = {};

/** Where cells outnumber pixels, a pixel takes the highest of its cells, so that no peak is lost. */
function paint(picture, perColumn, perRow) {
  const { noise, top } = scale();
  const look = [view.trace, noise, top, perColumn].join();
  const key = [look, perRow, picture.revision].join();
  if (painted.picture === picture && painted.key === key) return;
  const last = Math.floor(picture.lineAt(picture.until - 1e-3) / perRow);
  const rows = clamp(last - Math.floor(picture.lineAt(picture.since) / perRow) + 1, 1, MAX_ROWS);
  const columns = Math.ceil(picture.bins / perColumn);
  const shades = new Uint16Array(rows * columns);
  for (const [index, line] of picture.lines) {
    if (line.look !== look) {
      line.look = look;
      line.shades = new Uint16Array(columns);
      line[view.trace].forEach((level, bin) => {
        const shade = level === UNSEEN ? 0 : 1 + clamp((255 * (level / 100 - noise)) / (top - noise), 0, 255);
        const column = Math.floor(bin / perColumn);
        line.shades[column] = Math.max(line.shades[column], shade);
      });
    }
    const start = (last - Math.floor(index / perRow)) * columns;
    for (let at = 0; at < columns; at++) if (line.shades[at] > shades[start + at]) shades[start + at] = line.shades[at];
  }
  const pixels = new Uint32Array(shades.length);
  for (let at = 0; at < shades.length; at++) if (shades[at]) pixels[at] = PALETTE[shades[at] - 1];
  Object.assign(image, { width: columns, height: rows });
  image.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), columns), 0, 0);
  const rowS = perRow * picture.lineS;
  const high = picture.low + columns * perColumn * picture.binHz;
  painted = { picture, key, high, since: (last + 1 - rows) * rowS, until: (last + 1) * rowS };
}

function boxOf(event, x, y) {
  const grown = (from, to, room, least) => {
    const length = Math.max(to - from + room, least);
    return [Math.round((from + to - length) / 2) + 0.5, Math.round(length)];
  };
  const [left, width] = grown(x(event.freq_lower_hz), x(event.freq_upper_hz), 6, 10);
  const [top, height] = grown(y(event.time + event.duration_s), y(event.time), event.unfinished ? 0 : 2, 5);
  return [left, top, width, height];
}

/** The smallest event whose box is at these shares of the area. */
export function eventAt(shares) {
  if (view.boxes === "off") return null;
  const [{ since, until, low, high }, { area }] = [place(), waterfall];
  const [x, y] = [waterfall.across(low, high), waterfall.up(since, until)];
  const [atX, atY] = [area.left + shares.x * area.width, area.top + shares.y * area.height];
  const near = (at, from, length) => at > from - 4 && at < from + length + 4;
  const hits = [...shown.boxes.values()]
    .map((event) => [event, ...boxOf(event, x, y)])
    .filter(([, left, top, width, height]) => near(atX, left, width) && near(atY, top, height));
  return hits.sort((a, b) => a[3] * a[4] - b[3] * b[4])[0]?.[0];
}

function notice() {
  if (!known.extent) return known.sensor && !known.sensor.error ? "This store holds no spectra yet." : "";
  return shown.loaded && !shown.picture?.lines.size ? "Nothing was observed here." : "";
}

function draw(plot) {
  const { pen, area } = plot;
  const { since, until, span, low, high } = place();
  const [x, y] = [plot.across(low, high), plot.up(since, until)];
  const [width, height] = [area.width * devicePixelRatio, area.height * devicePixelRatio];
  const { picture } = shown;
  fitTo(width, height);
  plot.fillArea(colour("well"));
  $("notice").hidden = !($("notice").textContent = notice());
  if (!known.extent) return;
  for (const [time, label] of timeTicks(since, until, area.height / 46)) {
    plot.fill(colour("line"), area.left - 4, Math.round(y(time)), 4, 1);
    plot.text(label, area.left - 7, clamp(y(time), 6, area.bottom - 5), "right");
  }
  plot.clipped(() => {
    if (picture) {
      const cells = (count, pixels) => clamp(Math.ceil(count / pixels - 0.01), 1, 64);
      paint(picture, cells((high - low) / picture.binHz, width), cells(span / picture.lineS, height));
      const [top, bottom] = [y(painted.until), y(painted.since)];
      plot.fill(plot.hatching(), area.left, top, area.width, bottom - top);
      pen.imageSmoothingEnabled = false;
      pen.drawImage(image, x(picture.low), top, x(painted.high) - x(picture.low), bottom - top);
    } else if (shown.loaded) {
      plot.fillArea(plot.hatching());
    }
    // A crowd of bright boxes would hide the signals.
    const white = shown.boxes.size > 100 ? "#ffffff48" : "#ffffff80";
    for (const event of view.boxes === "on" ? shown.boxes.values() : []) {
      const chosen = event.id === view.event;
      if (event.kind === "spur" && !chosen) continue;
      Object.assign(pen, { strokeStyle: chosen ? colour("marker") : white, lineWidth: chosen ? 2 : 1 });
      pen.strokeRect(...boxOf(event, x, y));
    }
    for (const hz of view.markers) plot.fill(`${colour("marker")}50`, Math.round(x(hz)), area.top, 1, area.height);
    if (picture) drawKey(plot, picture);
  });
}

/** The colours' levels, and the size of a cell. */
function drawKey(plot, picture) {
  const { right, bottom } = plot.area;
  const { noise, top } = scale();
  const cell = `${format.duration(picture.lineS)} × ${format.si(picture.binHz, "Hz")}`;
  const left = right - 142 - plot.pen.measureText(cell).width;
  plot.fill(colour("well"), left - 8, bottom - 20, right, 20);
  plot.text(cell, left, bottom - 9, "left");
  plot.text(Math.round(noise), right - 100, bottom - 9, "right");
  for (let at = 0; at < 60; at++) plot.fill(`rgb(${heat(at / 59)})`, right - 95 + at, bottom - 13, 1.5, 6);
  plot.text(Math.round(top), right - 29, bottom - 9, "left");
}

export const waterfall = new Plot($("waterfall"), sideMargins, draw);
on("view shown sensors", waterfall.redraw);
