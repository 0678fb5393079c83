// Line charts in SVG, in the page's colours.
import { placeholder } from "./dom.js";

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.append(...children);
  return element;
}

// Round ticks that cover the values, and where a value falls between the pixels `from` and `to`.
function axis(values, from, to, spacing) {
  let [low, high] = values.reduce(([least, most], value) => [Math.min(least, value), Math.max(most, value)], [Infinity, -Infinity]);
  if (high - low <= 1e-9 * Math.abs(high)) [low, high] = [low - (Math.abs(low) / 10 || 1), high + (Math.abs(high) / 10 || 1)];
  const rough = (high - low) / Math.max(2, Math.abs(to - from) / spacing);
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return { ticks, place: (value) => from + ((value / step - first) / (last - first)) * (to - from) };
}

export function brief(value, digits = 6) {
  const rounded = Number(value.toPrecision(digits));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e6);
  return (plain ? String(rounded) : rounded.toExponential().replace("+", "")).replace(/^-/, "\u2212");
}

// Keeps the lowest and highest point of each stretch, so that no peak is lost.
function thinned(points) {
  const stretch = Math.ceil(points.length / 1500);
  const kept = [];
  for (let at = 0; stretch > 2 && at < points.length; at += stretch) {
    const part = points.slice(at, at + stretch);
    const ends = [1, -1].map((sign) => part.reduce((best, point) => (sign * point[1] > sign * best[1] ? point : best)));
    kept.push(...part.filter((point) => ends.includes(point)));
  }
  return stretch > 2 ? kept : points;
}

// Shows the values of the point that is nearest to the pointer.
function followPointer(host, points, x, y) {
  const svg = host.firstChild;
  const mark = shape("g", { class: "readout" });
  svg.append(mark);
  svg.onpointerleave = () => mark.replaceChildren();
  svg.onpointermove = (event) => {
    const box = svg.getBoundingClientRect();
    const away = (point) => Math.hypot(box.left + x.place(point[0]) - event.clientX, box.top + y.place(point[1]) - event.clientY);
    const nearest = points.reduce((best, point) => (away(point) < away(best) ? point : best));
    const [cx, cy] = [x.place(nearest[0]), y.place(nearest[1])];
    const side = cx > box.width / 2 ? -1 : 1;
    const text = `${host.chart.xLabel}: ${brief(nearest[0])}, ${host.chart.yLabel}: ${brief(nearest[1])}`;
    mark.replaceChildren(shape("circle", { cx, cy, r: 4 }),
      shape("text", { x: cx + 9 * side, y: Math.max(14, cy - 9), "text-anchor": side < 0 ? "end" : "start" }, text));
  };
}

function render(host) {
  const { xLabel, yLabel, empty } = host.chart;
  const series = host.chart.series.map((one) => ({ ...one, points: thinned(one.points.filter((point) => point.every(Number.isFinite))) }));
  const all = series.flatMap(({ points }) => points);
  if (all.length === 0) return host.replaceChildren(placeholder(empty));
  const [left, right, top, bottom] = [72, host.clientWidth - 30, 16, host.clientHeight - 48];
  const x = axis(all.map((point) => point[0]), left, right, 70);
  const y = axis(all.map((point) => point[1]), bottom, top, 36);
  const label = (attributes, text) => shape("text", { "text-anchor": "middle", ...attributes }, text);
  const trace = ({ points, className, dots }) => {
    const places = points.map((point) => `${x.place(point[0]).toFixed(1)} ${y.place(point[1]).toFixed(1)}`);
    const apart = dots || points.length === 1;
    return shape("path", { class: className + (apart ? " dots" : ""), d: apart ? `M${places.join("h0M")}h0` : `M${places.join("L")}` });
  };
  host.replaceChildren(shape("svg", { role: "img", "aria-label": `${yLabel} against ${xLabel}` },
    ...x.ticks.flatMap((tick) => [shape("line", { x1: x.place(tick), x2: x.place(tick), y1: top, y2: bottom }), label({ x: x.place(tick), y: bottom + 18 }, brief(tick))]),
    ...y.ticks.flatMap((tick) => [shape("line", { x1: left, x2: right, y1: y.place(tick), y2: y.place(tick) }), label({ x: left - 8, y: y.place(tick) + 4, "text-anchor": "end" }, brief(tick))]),
    label({ x: (left + right) / 2, y: bottom + 38 }, xLabel),
    label({ transform: `translate(20 ${(top + bottom) / 2}) rotate(-90)` }, yLabel),
    ...series.filter(({ points }) => points.length).map(trace)));
  followPointer(host, all, x, y);
}

const watcher = new ResizeObserver((entries) => entries.forEach(({ target }) => target.clientWidth && render(target)));

// `chart` is {xLabel, yLabel, empty, series}, and each series {points: [[x, y]], className, dots}.
export function drawChart(host, chart) {
  host.chart = chart;
  watcher.observe(host);
  if (host.clientWidth) render(host);
}
