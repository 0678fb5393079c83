// A field for each of the file's parameters. A field has no value of its own: it edits the text.
import { byId, make, on, pill } from "./dom.js";
import { decorate, getText, offsetOf, replaceRange } from "./editor.js";

const host = byId("parameters");
const state = { fields: [], layout: "", typing: false };

// Where a value is written, with its quotes. Null for forms, such as aliases, that are left to the editor.
function locate(text, { line, column, value }) {
  const start = offsetOf(line, column);
  const [written] = /^(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')/.exec(text.slice(start, start + 1000)) || [value];
  return written && text.startsWith(written, start) ? { start, end: start + written.length } : null;
}

const asYaml = (value) => (/^[-+]?[\w.(][\w.()+\-*/^ \u00b5]*$/.test(value) ? value : JSON.stringify(value));

function write(field) {
  const written = asYaml(field.input.value.trim());
  const { start, end } = field.range;
  state.typing = true;
  replaceRange(start, end, written);
  state.typing = false;
  const growth = written.length - (end - start);
  for (const { range } of state.fields.filter((other) => other.range && other.range.end >= end)) {
    if (range !== field.range) range.start += growth;
    range.end += growth;
  }
}

function addField({ name, swept }) {
  const field = { input: make("input", { name, spellcheck: false, autocomplete: "off" }), range: null };
  field.input.addEventListener("input", (event) => event.isComposing || write(field));
  field.input.addEventListener("compositionend", () => write(field));
  host.append(make("label", {}, name, field.input, swept ? pill("swept") : ""));
  return field;
}

// An outline is announced only if it is of the text as it stands.
on("outline", (outline) => {
  host.disabled = !outline;
  if (!outline) return;
  const layout = JSON.stringify(outline.parameters.map(({ name, swept }) => [name, swept]));
  if (layout !== state.layout) {
    host.replaceChildren();
    Object.assign(state, { layout, fields: outline.parameters.map(addField) });
  }
  host.hidden = state.fields.length === 0;
  const text = getText();
  outline.parameters.forEach((parameter, index) => {
    const field = state.fields[index];
    field.range = locate(text, parameter);
    Object.assign(field.input, { readOnly: false, disabled: !field.range });
    if (field.input.value.trim() !== parameter.value) field.input.value = parameter.value;
    field.input.style.width = `max(72px, ${Math.min(30, parameter.value.length + 3)}ch)`;
  });
  decorate({ names: new Set(outline.parameters.map(({ name }) => name)) });
});

on("edit", () => state.typing || state.fields.forEach(({ input }) => (input.readOnly = true)));

on("opened", () => {
  host.hidden = true;
  state.layout = "";
});
