// The brush that paints a fit's weight mask over the photo, by pointer or keyboard.

import { findElement } from "../shared/dom.js";

const MAX_MASK_SIZE = 512;
const KEY_STEP_FRACTION = 0.04; // of the photo's width or height
const KEY_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const canvas = findElement("#mask");
const context = canvas.getContext("2d");
const cursor = findElement("#brush-cursor");
const sizeSlider = findElement("#brush");
const toggleButton = findElement("#paint");
let position = [0.5, 0.5];
let hasStrokes = false;

const getBrushWidth = () => (sizeSlider.value / 100) * Math.max(canvas.width, canvas.height);

/** Moves the brush to `newPosition` ([x, y], each from 0 to 1), and draws a stroke there if `isPainting`. */
function moveBrush(newPosition, isPainting) {
  const oldPosition = position;
  position = newPosition.map((fraction) => Math.min(1, Math.max(0, fraction)));
  const [left, top, width] = [...position, getBrushWidth() / canvas.width].map((fraction) => `${fraction * 100}%`);
  Object.assign(cursor.style, { left, top, width });
  cursor.hidden = false;
  if (!isPainting) return;
  Object.assign(context, { lineWidth: getBrushWidth(), lineCap: "round", strokeStyle: "#ff2d78" });
  context.beginPath();
  context.moveTo(oldPosition[0] * canvas.width - 0.01, oldPosition[1] * canvas.height); // a zero-length line is not drawn
  context.lineTo(position[0] * canvas.width, position[1] * canvas.height);
  context.stroke();
  hasStrokes = true;
}

const getPointerPosition = (event) => [event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight];
canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  position = getPointerPosition(event);
  moveBrush(position, event.button === 0);
};
canvas.onpointermove = (event) => moveBrush(getPointerPosition(event), event.buttons === 1);
canvas.onpointerleave = canvas.onblur = () => (cursor.hidden = true);
canvas.onfocus = () => moveBrush(position, false);
canvas.onkeydown = (event) => {
  const direction = KEY_DIRECTIONS[event.key];
  if (!direction && event.key !== " ") return;
  event.preventDefault();
  moveBrush(
    direction ? position.map((fraction, axis) => fraction + direction[axis] * KEY_STEP_FRACTION) : position,
    !direction || event.shiftKey,
  );
};

function setBrushEnabled(isEnabled) {
  toggleButton.ariaPressed = isEnabled;
  canvas.hidden = findElement("#brush-tools").hidden = findElement("#brush-help").hidden = !isEnabled;
}

function clearMask() {
  context.clearRect(0, 0, canvas.width, canvas.height);
  hasStrokes = false;
}

toggleButton.onclick = (event) => {
  setBrushEnabled(canvas.hidden);
  if (!event.detail) canvas.focus(); // activated by keyboard
};
findElement("#clear-mask").onclick = clearMask;

/** Clears the mask and resizes it to the aspect ratio `width` : `height`. */
export function resetMask(width, height) {
  const scale = MAX_MASK_SIZE / Math.max(width, height);
  [canvas.width, canvas.height] = [width, height].map((side) => Math.max(1, Math.round(side * scale)));
  clearMask();
  setBrushEnabled(false);
}

/** Returns a promise of the mask as a PNG blob, or null if the mask is empty or disabled. */
export const getMaskBlob = () =>
  hasStrokes && !canvas.hidden ? new Promise((resolve) => canvas.toBlob(resolve)) : null;
