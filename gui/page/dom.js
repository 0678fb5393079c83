// Building the page. Text only ever goes in as text nodes.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const placeholder = (text) => make("p", { className: "empty" }, text);
export const pill = (text, tone = "") => make("span", { className: `pill ${tone}` }, text);

// Setting the same text again would end a selection, and make a screen reader repeat it.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Shows a report, and keeps the old one in view until the new one has loaded.
export function showFrame(host, title, src) {
  const frame = make("iframe", { title, className: "loading", sandbox: "allow-scripts", referrerPolicy: "no-referrer", src });
  frame.addEventListener("load", () => {
    while (frame.previousSibling) frame.previousSibling.remove();
    frame.className = "";
  });
  host.append(frame);
}

export function notify(message) {
  byId("notice").firstChild.textContent = message;
  byId("notice").hidden = !message;
}

// Wraps an event handler so that its failure is shown.
export const guarded = (action) => async (...values) => {
  try {
    await action(...values);
  } catch (error) {
    if (!error.offline) notify(error.message);
  }
};

// Resolves to null if cancelled, and otherwise to the text typed. The field is there only if `proposal` is given.
export function question(text, yes, proposal) {
  const [dialog, answer] = [byId("question"), byId("question-answer")];
  byId("question-text").textContent = text;
  byId("question-yes").textContent = yes;
  answer.hidden = proposal === undefined;
  answer.value = proposal || "";
  dialog.showModal();
  return new Promise((resolve) => {
    const finish = (value) => {
      dialog.close();
      resolve(value);
    };
    dialog.oncancel = byId("question-no").onclick = () => finish(null);
    dialog.onsubmit = (event) => {
      event.preventDefault();
      finish(answer.value.trim());
    };
  });
}

const tabs = [...document.querySelectorAll("[role=tab]")];
export const tabNames = tabs.map((tab) => tab.getAttribute("aria-controls"));

export function showTab(name) {
  tabs.forEach((tab, index) => {
    const chosen = tabNames[index] === name;
    tab.setAttribute("aria-selected", chosen);
    tab.tabIndex = chosen ? 0 : -1;
    byId(tabNames[index]).hidden = !chosen;
  });
  announce("tab");
}

tabs.forEach((tab, index) => {
  tab.addEventListener("click", () => showTab(tabNames[index]));
  tab.addEventListener("keydown", (event) => {
    const next = { ArrowLeft: index + tabs.length - 1, ArrowRight: index + 1, Home: 0, End: tabs.length - 1 }[event.key] % tabs.length;
    if (Number.isNaN(next)) return;
    showTab(tabNames[next]);
    tabs[next].focus();
  });
});

// The parts of the page tell one another of "edit", "file", "opened", "outline", "runs" and "tab".
const news = new EventTarget();
export const announce = (name, detail) => news.dispatchEvent(new CustomEvent(name, { detail }));
export const on = (name, listener) => news.addEventListener(name, (event) => guarded(listener)(event.detail));
