// The plot of a fit's error over time.

import { findElement } from "../shared/dom.js";
import { drawCurve } from "../shared/plot.js";

const plot = findElement("#plot");

/** Draws `curve`, a list of [fraction completed, error], or hides the plot if it is empty. */
export function drawErrorPlot(curve) {
  plot.toggleAttribute("hidden", !curve.length);
  if (!curve.length) return;
  const errors = curve.map(([, error]) => error);
  const minimum = Math.max(0, Math.ceil(Math.min(...errors)) - 1);
  const maximum = Math.max(minimum + 1, Math.ceil(Math.max(...errors)));
  drawCurve(plot, curve, minimum, maximum);
  plot.ariaLabel = `The error has gone from ${errors[0].toFixed(1)} to ${errors.at(-1).toFixed(1)}.`;
}
