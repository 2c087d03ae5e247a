// Draws curves in the SVG line plot of templates/macros/plot.html.

import { findElement } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [34, 298, 8, 92];

/**
 * Draws `curve`, and `secondaryCurve` dashed, in `plot`. Each is a list of [x, y], with x from 0 to 1 and y from
 * `minimum` to `maximum`.
 */
export function drawCurve(plot, curve, minimum, maximum, secondaryCurve = []) {
  const toCoordinates = ([fraction, value]) => [
    LEFT + fraction * (RIGHT - LEFT),
    BOTTOM - ((value - minimum) / (maximum - minimum)) * (BOTTOM - TOP),
  ];
  const points = curve.map(toCoordinates);
  const [x, y] = points.at(-1);
  findElement("polyline", plot).setAttribute("points", points.join(" "));
  findElement("polygon", plot).setAttribute("points", [[points[0][0], BOTTOM], ...points, [x, BOTTOM]].join(" "));
  findElement(".secondary-curve", plot).setAttribute(
    "d",
    secondaryCurve.length ? `M${secondaryCurve.map(toCoordinates).join(" ")}` : "",
  );
  findElement("circle", plot).setAttribute("transform", `translate(${x} ${y})`);
  findElement("circle", plot).removeAttribute("visibility");
  findElement(".axis-maximum", plot).textContent = maximum;
  findElement(".axis-minimum", plot).textContent = minimum;
}
