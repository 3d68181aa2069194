// SPDX-License-Identifier: GPL-3.0-or-later
// Elements are built here and never parsed, so that whatever a store holds stays text.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function press(button, pressed) {
  button.setAttribute("aria-pressed", pressed);
}

/** Presses the one of a group's buttons that has this value. */
export function choose(group, value) {
  for (const button of group.children) press(button, button.value === String(value));
}

export function onChoice(group, act) {
  group.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button) act(button.value);
  });
}

export function fillList(list, pairs) {
  list.replaceChildren(...pairs.flatMap(([name, text]) => [make("dt", {}, name), make("dd", {}, text)]));
}
