// Lays each plot's SVG over its picture, with the value under the pointer and a key whose entries hide their curves.
"use strict";
(function () {
  const REACH = 40; // pixels from a curve within which it is read
  const TIE = 1.5; // curves that come this near the nearest are read too

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  const spelt = (value, digits) => String(Number(value.toPrecision(digits))).replace(/^-/, "\u2212");

  // Enough digits to tell a column's neighbouring values apart.
  function digitsFor(column) {
    const finite = column.filter(Number.isFinite);
    const [low, high] = finite.reduce(([least, most], value) => [Math.min(least, value), Math.max(most, value)], [Infinity, -Infinity]);
    return high > low ? Math.min(10, 5 + Math.floor(Math.log10(Math.max(1, Math.max(-low, high) / (high - low))))) : 6;
  }

  // Where a value lies along an axis of the drawing, as a share of its size.
  function placer(low, high, from, to, logarithmic) {
    const scaled = logarithmic ? Math.log : (value) => value;
    return (value) => from + ((to - from) * (scaled(value) - scaled(low))) / (scaled(high) - scaled(low));
  }

  // The point at the nearer end of the curve's nearest piece, and the distance to that piece.
  function nearestPoint(places, x, y) {
    let best = { distance: Infinity };
    places.forEach((start, index) => {
      const next = places[index + 1];
      const [dx, dy] = next && Number.isFinite(next.x + next.y) ? [next.x - start.x, next.y - start.y] : [0, 0];
      const share = Math.max(0, Math.min(1, ((x - start.x) * dx + (y - start.y) * dy) / (dx * dx + dy * dy) || 0));
      const distance = Math.hypot(start.x + share * dx - x, start.y + share * dy - y);
      if (distance < best.distance) best = { distance, index: index + Math.round(share) };
    });
    return best;
  }

  function enliven(template) {
    const host = template.parentElement;
    const { labels, logarithmic, series } = JSON.parse(host.querySelector("script").textContent);
    const frame = template.dataset.frame.trim().split(/ +/).map(Number);
    const across = placer(frame[0], frame[1], frame[4], frame[5], logarithmic[0]);
    const up = placer(frame[2], frame[3], frame[6], frame[7], logarithmic[1]);
    const svg = template.content.querySelector("svg");
    svg.querySelectorAll("title").forEach((title) => title.remove());
    const { width, height } = svg.viewBox.baseVal;
    const [dot, readout] = ["dot", "readout"].map((className) => make("div", { className, hidden: true }));
    const key = make("div", { className: "key" });
    series.forEach((one, number) => {
      one.columns = one.columns.map((text) => text.split(" ").map(Number));
      one.digits = one.columns.map(digitsFor);
      one.places = one.columns[0].map((x, n) => ({ x: width * across(x), y: height * (1 - up(one.columns[1][n])) }));
      const group = svg.querySelector(`[id="gnuplot_plot_${number + 1}"]`);
      if (!one.label || !group) return;
      const mark = make("span", {}, one.mark);
      mark.style.color = `#${one.colour}`;
      const button = make("button", { type: "button", title: "Hide or show this curve" }, mark, ` ${one.label}`);
      button.setAttribute("aria-pressed", true);
      button.onclick = () => {
        one.hidden = !one.hidden;
        group.style.display = one.hidden ? "none" : "";
        button.setAttribute("aria-pressed", !one.hidden);
      };
      key.append(button);
    });
    const hide = () => (dot.hidden = readout.hidden = true);
    svg.onpointerleave = hide;
    svg.onpointermove = svg.onpointerdown = (event) => {
      const toScreen = svg.getScreenCTM();
      const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen.inverse());
      const found = series.filter((one) => !one.hidden).map((one) => ({ one, ...nearestPoint(one.places, pointer.x, pointer.y) }));
      const least = Math.min(...found.map(({ distance }) => distance));
      if (!(least * toScreen.a < REACH)) return hide();
      const read = found.filter(({ distance }) => (distance - least) * toScreen.a < TIE).slice(0, 4);
      const lines = read.map(({ one, index }) => {
        const first = one.columns.length > 2 ? 2 : 0;
        const values = one.columns.map((column, c) => `${labels[c]}: ${spelt(column[index], one.digits[c])}`).slice(first);
        return make("div", {}, make("b", {}, one.label), one.label ? " " : "", values.join(", "));
      });
      readout.replaceChildren(...lines);
      const { x, y } = read[0].one.places[read[0].index];
      const [place, box] = [new DOMPoint(x, y).matrixTransform(toScreen), host.getBoundingClientRect()];
      Object.assign(dot.style, { left: `${place.x - box.left}px`, top: `${place.y - box.top}px`, background: `#${read[0].one.colour}` });
      readout.classList.toggle("low", event.clientY - box.top < box.height / 3);
      dot.hidden = readout.hidden = false;
    };
    host.append(svg, dot, readout);
    host.after(key);
  }

  document.querySelectorAll("template[data-frame]").forEach(enliven);
})();
