// The report's 3D view. It draws with its own depth buffer on a plain canvas, so it needs neither WebGL nor a network.
(function () {
  "use strict";
  const scene = JSON.parse(document.getElementById("scene").textContent);
  const host = document.querySelector(".viewer");
  const canvas = host.appendChild(document.createElement("canvas"));
  const context = canvas.getContext("2d");
  const GAPS = [["port", [230, 30, 40]], ["load", [40, 160, 60]], ["probe", [40, 100, 230]]];
  const GREY = [140, 148, 158];
  const CONDUCTOR = 1;
  const camera = { azimuth: 0.6, elevation: 0.45, zoom: 1 };
  host.camera = camera; // the launcher carries it from one preview to the next
  const state = { view: null, mesh: false, solids: [], lines: [], pending: false };

  function unpack(text, width) {
    const numbers = text.trim().split(" ").map(Number);
    const rows = [];
    for (let at = 0; at + width <= numbers.length; at += width) rows.push(numbers.slice(at, at + width));
    return rows;
  }
  const place = (indices) => indices.map((node, axis) => scene.nodes[axis][node]);
  const boxes = (text) => unpack(text, 7).map((row) => ({ kind: row[0], low: place(row.slice(1, 4)), high: place(row.slice(4)) }));
  const facets = boxes(scene.facets);
  const gaps = boxes(scene.gaps);
  const meshBox = { low: scene.nodes.map((nodes) => nodes[0]), high: scene.nodes.map((nodes) => nodes[nodes.length - 1]) };
  const replaced = (point, axis, value) => point.map((old, a) => (a === axis ? value : old));

  // Maps the boxes into a ball of this radius round the origin.
  function fitting(list, radius) {
    const low = [0, 1, 2].map((a) => list.reduce((least, box) => Math.min(least, box.low[a]), Infinity));
    const high = [0, 1, 2].map((a) => list.reduce((most, box) => Math.max(most, box.high[a]), -Infinity));
    const scale = (2 * radius) / Math.hypot(...high.map((value, a) => value - low[a]));
    return (point) => point.map((value, a) => (value - (low[a] + high[a]) / 2) * scale);
  }

  function scaleColour(palette, share) {
    const position = share * (palette.length - 1);
    const below = Math.min(Math.floor(position), palette.length - 2);
    return palette[below].map((value, c) => value + (position - below) * (palette[below + 1][c] - value));
  }

  function addFacet({ low, high }, fit, colour, opacity, lit) {
    const [v, w] = [0, 1, 2].filter((a) => low[a] !== high[a]);
    if (w === undefined) {
      state.lines.push({ ends: [low, high].map(fit), colour, width: lit ? 3 : 5 });
    } else {
      const corners = [low, replaced(low, v, high[v]), high, replaced(low, w, high[w])].map(fit);
      state.solids.push({ corners, colours: [colour, colour, colour, colour], opacity, lit });
    }
  }

  // Currents are drawn without light or dielectrics, which would change their colours.
  function addModel(fit, currents) {
    if (currents) currents.forEach((facet) => addFacet(facet, fit, scaleColour(state.view.palette, facet.kind / state.view.levels), 1, false));
    else facets.forEach((facet) => addFacet(facet, fit, scene.materials[facet.kind].colour, facet.kind === CONDUCTOR ? 1 : 0.4, true));
    for (const { kind, low, high } of gaps) state.lines.push({ ends: [low, high].map(fit), colour: GAPS[kind][1], width: 6, onTop: true });
  }

  function addMesh(fit) {
    const { low, high } = meshBox;
    for (let along = 0; along < 3; along++) {
      const [v, w] = [(along + 1) % 3, (along + 2) % 3];
      const add = (atV, atW) => {
        const start = replaced(replaced(low, v, atV), w, atW);
        state.lines.push({ ends: [start, replaced(start, along, high[along])].map(fit), colour: GREY, width: 1 });
      };
      for (const corner of [0, 1, 2, 3]) add(corner % 2 ? high[v] : low[v], corner > 1 ? high[w] : low[w]);
      if (state.mesh) {
        scene.nodes[v].forEach((node) => add(node, low[w]));
        scene.nodes[w].forEach((node) => add(low[v], node));
      }
    }
  }

  function addView(view, fit, isPattern) {
    const points = unpack(view.points, 4);
    const columns = points.length / view.rows;
    for (let at = 0; at + columns + 1 < points.length; at++) {
      if ((at + 1) % columns === 0) continue;
      const quad = [at, at + 1, at + columns + 1, at + columns].map((index) => points[index]);
      const colours = quad.map((point) => scaleColour(view.palette, point[3]));
      state.solids.push({ corners: quad.map((point) => fit(point.slice(0, 3))), colours, opacity: 0.85, lit: isPattern });
    }
  }

  function build() {
    const { view } = state;
    const isPattern = view !== null && "objectSize" in view;
    const currents = view !== null && "facets" in view ? boxes(view.facets) : null;
    const model = currents || (facets.length + gaps.length > 0 ? facets.concat(gaps) : [meshBox]);
    const wholeMesh = !isPattern && ((view !== null && !currents) || state.mesh);
    const fit = isPattern ? fitting(model, view.objectSize) : fitting(wholeMesh ? [meshBox] : model, 1);
    state.solids = [];
    state.lines = [];
    addModel(fit, currents);
    if (wholeMesh) addMesh(fit);
    if (view && !currents) addView(view, isPattern ? (point) => point : fit, isPattern);
    requestDraw();
  }

  // To the right, up, and towards the eye.
  function turned([x, y, z]) {
    const ahead = x * Math.cos(camera.azimuth) + y * Math.sin(camera.azimuth);
    const [sine, cosine] = [Math.sin(camera.elevation), Math.cos(camera.elevation)];
    return [y * Math.cos(camera.azimuth) - x * Math.sin(camera.azimuth), z * cosine - ahead * sine, ahead * cosine + z * sine];
  }

  function blend(frame, index, red, green, blue, opacity) {
    const pixels = frame.image.data;
    const at = 4 * index;
    const behind = (pixels[at + 3] / 255) * (1 - opacity);
    const total = opacity + behind;
    pixels[at] = (red * opacity + pixels[at] * behind) / total;
    pixels[at + 1] = (green * opacity + pixels[at + 1] * behind) / total;
    pixels[at + 2] = (blue * opacity + pixels[at + 2] * behind) / total;
    pixels[at + 3] = 255 * total;
  }

  function fillTriangle(frame, [a, b, c], [p, q, r], light, opacity) {
    const area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
    if (Math.abs(area) < 1e-9) return;
    const right = Math.min(frame.width - 1, Math.max(a[0], b[0], c[0]));
    const bottom = Math.min(frame.height - 1, Math.max(a[1], b[1], c[1]));
    for (let y = Math.max(0, Math.ceil(Math.min(a[1], b[1], c[1]))); y <= bottom; y++) {
      for (let x = Math.max(0, Math.ceil(Math.min(a[0], b[0], c[0]))); x <= right; x++) {
        const v = ((x - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (y - a[1])) / area;
        const w = ((b[0] - a[0]) * (y - a[1]) - (x - a[0]) * (b[1] - a[1])) / area;
        const u = 1 - v - w;
        const index = y * frame.width + x;
        const depth = u * a[2] + v * b[2] + w * c[2];
        if (u < 0 || v < 0 || w < 0 || depth < frame.depths[index] - 1e-4) continue;
        if (opacity === 1) frame.depths[index] = depth;
        blend(frame, index, light * (u * p[0] + v * q[0] + w * r[0]), light * (u * p[1] + v * q[1] + w * r[1]), light * (u * p[2] + v * q[2] + w * r[2]), opacity);
      }
    }
  }

  function fillSolid(frame, { corners, colours, opacity, lit }) {
    const points = corners.map(frame.project);
    const [one, two] = [0, 1].map((first) => turned(corners[first + 2].map((value, a) => value - corners[first][a])));
    const normal = [0, 1, 2].map((a) => one[(a + 1) % 3] * two[(a + 2) % 3] - one[(a + 2) % 3] * two[(a + 1) % 3]);
    const facing = Math.abs(0.3 * normal[0] + 0.5 * normal[1] + 0.81 * normal[2]) / (Math.hypot(...normal) || 1);
    for (const middle of [1, 3]) {
      fillTriangle(frame, [points[0], points[middle], points[2]], [colours[0], colours[middle], colours[2]], lit ? 0.62 + 0.38 * facing : 1, opacity);
    }
  }

  function strokeLine(frame, { ends, colour, width, onTop }) {
    const [a, b] = ends.map((end) => frame.project(end));
    const length = Math.hypot(b[0] - a[0], b[1] - a[1]);
    const half = (width * frame.density) / 2;
    const [dx, dy] = length > 1e-6 ? [((b[0] - a[0]) / length) * half, ((b[1] - a[1]) / length) * half] : [half, 0];
    const corner = (end, along, aside) => [end[0] + along * dx + aside * dy, end[1] + along * dy - aside * dx, end[2] + (onTop ? 9 : 0.004)];
    for (const aside of [-1, 1]) {
      fillTriangle(frame, [corner(a, -1, 1), aside < 0 ? corner(a, -1, -1) : corner(b, 1, 1), corner(b, 1, -1)], [colour, colour, colour], 1, 1);
    }
  }

  function annotate(width, height) {
    context.fillStyle = context.strokeStyle = getComputedStyle(host).color;
    context.font = "14px system-ui, sans-serif";
    context.textBaseline = "middle";
    context.textAlign = "center";
    ["x", "y", "z"].forEach((name, axis) => {
      const [right, up] = turned(replaced([0, 0, 0], axis, 1));
      context.beginPath();
      context.moveTo(60, height - 56);
      context.lineTo(60 + 34 * right, height - 56 - 34 * up);
      context.stroke();
      context.fillText(name, 60 + 45 * right, height - 56 - 45 * up);
    });
    if (!state.view) return;
    const { quantity, range, palette } = state.view;
    context.textAlign = "right";
    context.fillText(quantity, width - 20, 26);
    for (let tick = 0; tick <= 4; tick++) {
      context.fillText(String(Number((range[0] + ((range[1] - range[0]) * tick) / 4).toPrecision(3))), width - 46, 250 - 50 * tick);
    }
    const bar = context.createLinearGradient(0, 250, 0, 50);
    palette.forEach((colour, stop) => bar.addColorStop(stop / (palette.length - 1), `rgb(${colour})`));
    context.fillStyle = bar;
    context.fillRect(width - 38, 50, 18, 200);
  }

  function draw() {
    state.pending = false;
    const density = Math.min(2, window.devicePixelRatio);
    const width = (canvas.width = Math.max(1, Math.round(canvas.clientWidth * density)));
    const height = (canvas.height = Math.round(canvas.clientHeight * density));
    const scale = 0.5 * camera.zoom * Math.min(width, height);
    const project = (point) => {
      const [right, up, depth] = turned(point);
      return [width / 2 + 0.013 + scale * right, height / 2 + 0.027 - scale * up, depth]; // off the pixels' centres, where edges would count twice
    };
    const frame = { width, height, density, project, image: context.createImageData(width, height), depths: new Float32Array(width * height).fill(-Infinity) };
    state.solids.filter((solid) => solid.opacity === 1).forEach((solid) => fillSolid(frame, solid));
    state.lines.forEach((line) => strokeLine(frame, line));
    const clear = state.solids.filter((solid) => solid.opacity < 1);
    clear.forEach((solid) => (solid.depth = turned(solid.corners[0])[2] + turned(solid.corners[2])[2]));
    clear.sort((a, b) => a.depth - b.depth).forEach((solid) => fillSolid(frame, solid));
    context.putImageData(frame.image, 0, 0);
    context.scale(density, density);
    annotate(width / density, height / density);
  }

  function requestDraw() {
    if (!state.pending) requestAnimationFrame(draw);
    state.pending = true;
  }

  function move(right, down, closer) {
    camera.azimuth -= right;
    camera.elevation = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, camera.elevation + down));
    camera.zoom = Math.max(0.2, Math.min(50, camera.zoom * Math.exp(closer)));
    requestDraw();
  }

  function listen() {
    const keys = { ArrowLeft: [-0.1, 0, 0], ArrowRight: [0.1, 0, 0], ArrowUp: [0, -0.1, 0], ArrowDown: [0, 0.1, 0], "+": [0, 0, 0.2], "-": [0, 0, -0.2] };
    canvas.tabIndex = 0;
    canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener("pointermove", (event) => event.buttons && move(event.movementX / 150, event.movementY / 150, 0));
    canvas.addEventListener("wheel", (event) => {
      if (document.activeElement !== canvas) return; // until it is clicked, the wheel scrolls the page
      event.preventDefault();
      move(0, 0, -Math.sign(event.deltaY) * 0.15);
    });
    canvas.addEventListener("keydown", (event) => {
      if (!keys[event.key]) return;
      event.preventDefault();
      move(...keys[event.key]);
    });
    window.addEventListener("resize", requestDraw);
  }

  function addControls() {
    const add = (parent, tag, properties) => Object.assign(parent.appendChild(document.createElement(tag)), properties);
    const controls = add(host, "div", { className: "controls" });
    const choice = add(controls, "select", { ariaLabel: "What to show" });
    ["Model", ...scene.views.map((view) => view.label)].forEach((textContent) => add(choice, "option", { textContent }));
    choice.addEventListener("change", () => {
      state.view = scene.views[choice.selectedIndex - 1] || null;
      build();
    });
    const label = add(controls, "label", {});
    const mesh = add(label, "input", { type: "checkbox" });
    label.append(" mesh");
    mesh.addEventListener("change", () => {
      state.mesh = mesh.checked;
      build();
    });
    const kinds = (list) => [...new Set(list.map((box) => box.kind))].slice(0, 12);
    const legend = kinds(facets).map((kind) => [scene.materials[kind].name, scene.materials[kind].colour]).concat(kinds(gaps).map((kind) => GAPS[kind]));
    for (const [name, colour] of legend) {
      const entry = add(controls, "span", {});
      add(entry, "span", { className: "swatch" }).style.background = `rgb(${colour})`;
      entry.append(name);
    }
    add(controls, "span", { textContent: "Drag to turn; click, then scroll to zoom." });
    if (scene.views.length > 0 && "objectSize" in scene.views[0]) {
      choice.selectedIndex = 1;
      [state.view] = scene.views;
    }
  }

  addControls();
  listen();
  build();
})();
