// SPDX-License-Identifier: GPL-3.0-or-later
// The controls around the plots, and the start.

import { $, choose, make, onChoice, press } from "./dom.js";
import { scale } from "./feed.js";
import * as format from "./format.js";
import { zoomBand } from "./gestures.js";
import { change, during, emit, isLive, jump, known, on, place, view, wholeSpan, wholeTime } from "./state.js";
import "./occupancy.js";
import "./health.js";
import "./recordings.js";
import "./sensors.js";

const SPANS = { "10s": 10, "1m": 60, "5m": 300, "1h": 3600, "6h": 21600, "1d": 86400, "1w": 7 * 86400, "30d": 30 * 86400, All: "all" };

function showSpan(value) {
  const { until, span } = place();
  change(value === "all" ? wholeTime() : during(isLive() ? Infinity : until + (value - span) / 2, +value));
}

function goTo() {
  const wall = $("go-to").valueAsNumber / 1000;
  const { span } = place();
  if (Number.isFinite(wall)) jump(during(wall - format.zoneOffsetS(wall) + span / 2, span));
}

function showControls() {
  const { span, low, high } = place();
  press($("live"), isLive());
  $("live").className = isLive() ? (known.sensor?.state ?? "") : "";
  choose($("spans"), view.until === wholeTime().until && Math.abs(span / wholeSpan() - 1) < 1e-3 ? "all" : span);
  choose($("traces"), view.trace);
  choose($("panels"), view.panel);
  press($("boxes"), view.boxes === "on");
  $("band").textContent = known.extent ? format.si(high - low, "Hz") : "Band";
  for (const { value } of $("panels").children) $(value).hidden = value !== view.panel;
  for (const end of ["floor", "top"]) if (document.activeElement !== $(end)) $(end).value = view[end] ?? "";
}

function showReadings() {
  const { until } = place();
  $("clock").hidden = !known.extent;
  $("clock").firstChild.textContent = `${format.date(until)} `;
  $("clock").lastChild.textContent = `${format.clock(until)} ${format.zoneName()}`;
  for (const end of ["floor", "top"]) $(end).placeholder = scale()[end];
}

// The cookie now holds the token, so a copied address or a glance at the screen does not.
if (location.search) history.replaceState(null, "", location.pathname + location.hash);

$("clock").append(make("span", { className: "date" }), make("span"));
$("spans").append(...Object.entries(SPANS).map(([name, value]) => make("button", { value }, name)));
onChoice($("spans"), showSpan);
onChoice($("traces"), (trace) => change({ trace }));
onChoice($("panels"), (panel) => change({ panel }));
$("live").onclick = () => change({ until: isLive() && known.extent ? known.head : null, event: null });
$("go-to").onchange = goTo;
$("wider").onclick = () => zoomBand(2);
$("narrower").onclick = () => zoomBand(0.5);
$("band").onclick = () => change({ low: null, high: null });
$("boxes").onclick = () => change({ boxes: view.boxes === "on" ? "off" : "on" });
$("clock").onclick = () => change({ zone: view.zone === "utc" ? "local" : "utc" });
for (const end of ["floor", "top"]) $(end).onchange = () => change({ [end]: $(end).value === "" ? null : $(end).valueAsNumber });
on("view sensors", showControls);
on("view sensors shown", showReadings);
emit("sensor");
emit("view");
emit("awake");
