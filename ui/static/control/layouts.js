// Which of a gamepad's controls does what. A pad's own layout is kept in this browser.

import { deadZone } from "../maths.js";

/** @typedef {"left" | "right" | "forward" | "back" | "brake" | "arm" | "stop"} Action */
/**
 * One direction of one control, by its readings when let go and when fully moved.
 * @typedef {{kind: "axes" | "buttons", index: number, rest: number, full: number}} Binding
 */
/** @typedef {Partial<Record<Action, Binding[]>>} Layout */

/** @type {(index: number, full: number) => Binding} */
const stick = (index, full) => ({ kind: "axes", index, rest: 0, full });
/** @type {(index: number) => Binding} */
const button = (index) => ({ kind: "buttons", index, rest: 0, full: 1 });

/** The W3C standard layout. @type {Layout} */
const STANDARD = {
  left: [stick(0, -1)],
  right: [stick(0, 1)],
  forward: [button(7), stick(3, -1)],
  back: [button(6), stick(3, 1)],
  brake: [button(2)],
  arm: [button(9)],
  stop: [button(1)],
};

const ZONE = { axes: 0.12, buttons: 0.05 };

/** @type {Map<string, Layout | undefined>} */
const bound = new Map();

/** @param {Gamepad} pad */
const keyOf = (pad) => `carctl gamepad ${pad.id} ${pad.mapping}`;

/** @param {Gamepad} pad */
export function boundLayout(pad) {
  const key = keyOf(pad);
  if (!bound.has(key)) {
    try {
      bound.set(key, JSON.parse(localStorage.getItem(key) ?? ""));
    } catch {
      bound.set(key, undefined);
    }
  }
  return bound.get(key);
}

/** @param {Gamepad} pad */
export function layoutOf(pad) {
  return boundLayout(pad) ?? (pad.mapping === "standard" ? STANDARD : undefined);
}

/**
 * @param {Gamepad} pad
 * @param {Layout} [layout] Without one, the pad's own is forgotten.
 */
export function saveLayout(pad, layout) {
  bound.set(keyOf(pad), layout);
  try {
    if (layout) localStorage.setItem(keyOf(pad), JSON.stringify(layout));
    else localStorage.removeItem(keyOf(pad));
  } catch {
    // Where storage is off, it lasts until the page is closed.
  }
}

/** @param {Gamepad} pad */
export function readings(pad) {
  return { axes: [...pad.axes], buttons: pad.buttons.map(({ value, pressed }) => value || Number(pressed)) };
}

/**
 * How far each action is asked for, from 0 at rest to 1.
 * @param {Gamepad} pad
 * @returns {(action: Action) => number}
 */
export function amounts(pad) {
  const layout = layoutOf(pad);
  const now = readings(pad);
  /** @param {Binding} binding */
  const amount = ({ kind, index, rest, full }) => deadZone((now[kind][index] - rest) / (full - rest), ZONE[kind]);
  return (action) => Math.max(0, ...(layout?.[action] ?? []).map(amount));
}

export function connectedPads() {
  return [...(navigator.getGamepads?.() ?? [])].flatMap((pad) => (pad?.connected ? [pad] : []));
}
