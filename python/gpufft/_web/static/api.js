// SPDX-License-Identifier: GPL-3.0-or-later
// Asks the server, and paces the asking so that an open page costs the sensor little.

import { view } from "./state.js";

const PATIENCE_MS = 60000;
const RETRY_MS = 3000;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function visible() {
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

export async function get(path, fields = {}) {
  const query = new URLSearchParams(Object.entries(fields).filter(([, value]) => (value ?? "") !== ""));
  const response = await fetch(`api/${path}?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new Error("The server does not answer. Trying again…");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.headers.get("Content-Type") === "application/json" ? response.json() : unpack(await response.arrayBuffer());
}

/** Of the chosen sensor, and its chosen recording. */
export const ask = (what, fields) => get(`${view.sensor}/${what}`, { recording: view.recording, ...fields });

const source = () => `${view.sensor} ${view.recording}`;

function unpack(buffer) {
  const size = new DataView(buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, size)));
  const cells = header.time.length * header.bins;
  return { ...header, mean: new Int16Array(buffer, 4 + size, cells), max: new Int16Array(buffer, 4 + size + 2 * cells, cells) };
}

/**
 * Something that is loaded when asked, with one request in flight, and never in a hidden tab.
 * `load` resolves to a function that shows the result, which is dropped if the sensor has changed.
 * While `everyS()` is a number it is loaded again that often, or more seldom if it is slow.
 */
export function loader(load, { everyS = () => null, failed = () => {} } = {}) {
  let timer, busy, wanted;

  async function run() {
    busy = true;
    await visible();
    wanted = false;
    const [sensor, started] = [source(), performance.now()];
    let retry = false;
    try {
      const show = await load();
      if (sensor === source()) show?.();
    } catch (error) {
      if (sensor === source()) failed(error);
      retry = error.status !== 400;
    }
    busy = false;
    const tookMs = performance.now() - started;
    if (wanted) again();
    else if (retry) timer = setTimeout(run, RETRY_MS);
    else if (everyS()) timer = setTimeout(run, Math.max(1000 * everyS(), Math.min(100 * tookMs, 10000 * everyS())));
  }

  function again() {
    wanted = true;
    if (busy) return;
    clearTimeout(timer);
    // A gesture asks many times a second, and only its end matters.
    timer = setTimeout(run, 120);
  }

  return again;
}
