// A transparent textarea over a painted copy of the lines in view, so that a long file costs no more than a short one.
import { announce, byId, make } from "./dom.js";
import { pieces } from "./highlight.js";

const LINE_HEIGHT = 20; // as in page.css
const area = byId("text");
const state = { lines: [""], marks: [], isOfd: false, names: new Set(), tabLeaves: false, height: 0 };

// koshi counts columns in characters, and strings in UTF-16 units.
const indexOfColumn = (line, column) => Array.from(line.slice(0, 2 * column)).slice(0, column - 1).join("").length;

export function offsetOf(line, column) {
  const before = state.lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  return before + indexOfColumn(state.lines[line - 1] || "", column);
}

function paintLine(text, marks) {
  const places = marks.map((mark) => Math.min(indexOfColumn(text, mark.column), text.trimEnd().length - 1));
  return pieces(text, state.isOfd, state.names).map((piece) => {
    const marked = places.some((at) => at >= piece.at && at < piece.at + piece.text.length);
    return piece.kind || marked ? make("span", { className: piece.kind + (marked ? " marked" : "") }, piece.text) : piece.text;
  });
}

function paint() {
  const first = Math.max(0, Math.floor(area.scrollTop / LINE_HEIGHT) - 1);
  const shown = area.disabled ? [] : state.lines.slice(first, first + Math.ceil(area.clientHeight / LINE_HEIGHT) + 2);
  const [numbers, rows] = [[], []];
  shown.forEach((text, index) => {
    const line = first + index + 1;
    const marks = state.marks.filter((mark) => Math.min(mark.line, state.lines.length) === line);
    const className = marks.some((mark) => mark.severity === "error") ? "bad" : marks.length ? "warn" : "";
    numbers.push(make("div", { className }, line));
    rows.push(make("div", { className }, ...paintLine(text, marks)));
  });
  const down = first * LINE_HEIGHT - area.scrollTop;
  byId("gutter").replaceChildren(...numbers);
  byId("gutter").style.transform = `translateY(${down}px)`;
  byId("paint").replaceChildren(...rows);
  byId("paint").style.transform = `translate(${-area.scrollLeft}px, ${down}px)`;
}

function changed() {
  const lines = area.value.split("\n");
  if (lines.length !== state.lines.length) state.marks = []; // they would point at the wrong lines
  state.lines = lines;
  paint();
  announce("edit");
}

export const getText = () => area.value;
export const focusEditor = () => area.focus();

// With `keepPlace`, the caret and the scroll position stay.
export function setText(text, keepPlace) {
  const [caret, top] = keepPlace ? [area.selectionStart, area.scrollTop] : [0, 0];
  Object.assign(area, { disabled: false, value: text });
  area.setSelectionRange(caret, caret);
  area.scrollTo(0, top);
  state.marks = [];
  changed();
}

// Takes any of `marks`, `isOfd` and `names`.
export function decorate(changes) {
  Object.assign(state, changes);
  paint();
}

// As if typed, so that it can be undone.
export function replaceRange(start, end, text) {
  const focused = document.activeElement;
  area.focus();
  area.setSelectionRange(start, end);
  if (!document.execCommand("insertText", false, text)) {
    area.setRangeText(text, start, end, "end");
    changed();
  }
  focused.focus();
}

export function goTo(line, column) {
  const at = offsetOf(line, column);
  area.focus();
  area.setSelectionRange(at, at);
  area.scrollTop = line * LINE_HEIGHT - area.clientHeight / 2;
}

const lineStart = (at) => (at ? area.value.lastIndexOf("\n", at - 1) + 1 : 0);

function indent(outwards) {
  const { selectionStart: start, selectionEnd: end, value } = area;
  if (start === end && !outwards) return replaceRange(start, end, "  ");
  const from = lineStart(start);
  const last = end > start && value[end - 1] === "\n" ? end - 1 : (value + "\n").indexOf("\n", end);
  const block = value.slice(from, last);
  const moved = outwards ? block.replace(/^ {1,2}/gm, "") : block.replace(/^/gm, "  ");
  if (moved === block) return;
  replaceRange(from, last, moved);
  if (start < end) area.setSelectionRange(from, from + moved.length);
}

area.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.key === "Shift") return;
  if (event.key === "Tab" && !state.tabLeaves) {
    event.preventDefault();
    indent(event.shiftKey);
  } else if (event.key === "Enter") {
    event.preventDefault();
    const [margin] = /^ */.exec(area.value.slice(lineStart(area.selectionStart), area.selectionStart));
    replaceRange(area.selectionStart, area.selectionEnd, "\n" + margin);
  }
  state.tabLeaves = event.key === "Escape";
});
// Tab passes through an editor that was reached by Tab, until something is typed there.
area.addEventListener("focus", () => (state.tabLeaves = true));
area.addEventListener("pointerup", () => (state.tabLeaves = false));
area.addEventListener("input", changed);
area.addEventListener("scroll", paint);

// A message that appears below must not push the line being typed out of view.
new ResizeObserver(() => {
  const below = (area.value.slice(0, area.selectionEnd).split("\n").length + 1) * LINE_HEIGHT - area.scrollTop;
  if (below > area.clientHeight && below <= state.height + LINE_HEIGHT) area.scrollTop += below - area.clientHeight;
  state.height = area.clientHeight;
  paint();
}).observe(area);
