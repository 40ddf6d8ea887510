"use strict";
const SETTLING_MS = 300; // Nobody has read a row sooner, so such a key was meant for the last one.
const PATIENCE_MS = 120000;
const MOST_MATCHES = 8;
const CANNOT_TELL = "?";

const byId = id => document.getElementById(id);
const desk = byId("desk");
const groups = [...desk.querySelectorAll("fieldset")];
const searched = JSON.parse(desk.dataset.searched);
const isTyped = desk.querySelector("form:not([hidden])") !== null;
const base = `/${location.pathname.split("/")[1]}/`;

const steps = JSON.parse(sessionStorage.getItem(base) ?? "[]"); // Those that this tab may undo.
let view = { is: "stuck" };
let draft = []; // The row's labels, one for each group, until all are there and are saved.
let current = 0; // The group that the keys go to.

const isBusy = () => desk.getAttribute("aria-busy") === "true";
const fieldOf = column => groups[column].querySelector("input");
const lastUnsaved = () =>
  view.is === "row" && groups.length > 1
    ? draft.findLastIndex((label, column) => label !== view.had[column])
    : -1;

function element(tag, text) {
  const node = document.createElement(tag);
  node.textContent = text;
  return node;
}

async function post(action, request) {
  try {
    const response = await fetch(base + action, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(request),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (response.ok) return await response.json();
    if (response.status !== 403) return { problem: `Not saved: ${await response.text()}` };
  } catch {
    // Whatever became of the connection, the advice is the same.
  }
  const lead = action === "answer" ? "This row may not be saved, as" : "It seems that";
  return {
    problem: `${lead} occamkit label has stopped. The rows before are in the sheet. ` +
      "Run the same command again, and open its new link.",
  };
}

async function send(action, request = {}) {
  if (isBusy()) return;
  desk.setAttribute("aria-busy", "true");
  const reply = await post(action, request);
  if (reply.view?.is === "verdict") return showVerdict(reply.view.page);
  if ("step" in reply) steps.push(reply.step);
  if (action === "undo" && reply.view) steps.pop();
  sessionStorage.setItem(base, JSON.stringify(steps));

  byId("problem").textContent = reply.problem ?? "";
  byId("remark").textContent = reply.undone ? `Undone. It was: ${reply.undone.join(", ")}` : "";
  byId("keep").hidden = !reply.may_keep;
  if (reply.view) show(reply.view);
  else if ("column" in reply) moveTo(reply.column);
  else if (action === "answer" && groups.length === 1) draft = [""];
  byId("retry").hidden = view.is !== "stuck";
  showDraft();
  if (reply.problem) byId("problem").scrollIntoView({ block: "nearest" });
  setTimeout(() => desk.setAttribute("aria-busy", "false"), reply.view ? SETTLING_MS : 0);
}

function show(next) {
  view = next;
  byId("row").hidden = byId("answers").hidden = view.is !== "row";
  byId("complete").hidden = view.is !== "complete";
  if (view.is === "stuck") return;
  const of = view.is === "row" ? desk.dataset.of : "of";
  byId("count").textContent = `${view.done} ${of} ${view.most} saved`;
  Object.assign(desk.querySelector("progress"), { max: view.most, value: view.done });
  if (view.is === "complete") return byId("finish").focus();

  byId("id").textContent = view.id;
  const cells = view.shown.flatMap(([name, text]) => [element("dt", name), element("dd", text)]);
  cells.forEach(cell => (cell.dir = "auto"));
  desk.querySelector("dl").replaceChildren(...cells);
  draft = [...view.had];
  if (isTyped) draft.forEach((label, column) => type(column, label));
  else closeOther();
  moveTo(draft.indexOf(""));
  scrollTo(0, 0);
}

function showDraft() {
  groups.forEach((group, column) => {
    group.classList.toggle("current", column === current);
    for (const button of group.querySelectorAll("[data-key]")) {
      button.setAttribute("aria-pressed", button.dataset.label === draft[column]);
    }
  });
  byId("undo").disabled = !steps.length && lastUnsaved() < 0;
}

function showVerdict(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const ended = byId("ended");
  ended.hidden = false;
  document.title = page.title;
  document.querySelector("main").replaceChildren(ended, ...page.querySelector("main").childNodes);
  document.removeEventListener("keydown", onKey);
  sessionStorage.removeItem(base);
  const headline = document.querySelector("h1");
  headline.tabIndex = -1;
  headline.style.outline = "none";
  headline.focus();
  scrollTo(0, 0);
}

function moveTo(column) {
  current = column;
  groups[column].scrollIntoView({ block: "nearest" });
  if (isTyped) fieldOf(column).focus({ preventScroll: true });
  showDraft();
}

function give(column, label) {
  if (isBusy() || view.is !== "row" || !label) return;
  draft[column] = label;
  if (isTyped) type(column, label);
  if (draft.includes("")) return moveTo(draft.indexOf(""));
  showDraft();
  save(false);
}

function save(sure) {
  send("answer", { key: view.key, labels: draft, had: view.had, sure });
}

function undo() {
  if (isBusy()) return;
  const column = lastUnsaved();
  if (column >= 0) {
    draft[column] = view.had[column];
    if (isTyped) type(column, draft[column]);
    moveTo(column);
  } else if (steps.length) {
    send("undo", { step: steps.at(-1) });
  }
}

// The classes that contain the text, those that begin with it first; and the one that Enter gives.
function search(text) {
  const wanted = text.trim().toLowerCase();
  const place = label => label.toLowerCase().indexOf(wanted);
  const found = searched.filter(label => place(label) >= 0);
  if (!wanted || wanted === CANNOT_TELL) return { found };
  found.sort((a, b) => place(a) - place(b) || a.length - b.length);
  const same = found.find(label => label === text.trim());
  const isMeant = found.length === 1 || found[0]?.toLowerCase() === wanted;
  return { found, meant: same ?? (isMeant ? found[0] : undefined) };
}

function type(column, text) {
  if (fieldOf(column).value !== text) fieldOf(column).value = text;
  const { found, meant } = search(text);
  const nodes = found.slice(0, MOST_MATCHES).map(label => {
    const button = element("button", "");
    button.dataset.label = label;
    if (label === meant) button.append(element("kbd", "Enter"));
    button.append(element("bdi", label));
    return button;
  });
  if (found.length > MOST_MATCHES) {
    nodes.push(element("span", `and ${found.length - MOST_MATCHES} more`));
    nodes.at(-1).className = "quiet";
  }
  groups[column].querySelector(".matches").replaceChildren(...nodes);
}

function openOther() {
  fieldOf(0).form.hidden = false;
  fieldOf(0).focus();
}

function closeOther() {
  if (!byId("other")) return;
  fieldOf(0).blur();
  fieldOf(0).value = "";
  fieldOf(0).form.hidden = true;
}

function onKey(event) {
  const isInField = event.target.matches("input");
  const key = event.key.toLowerCase();
  const isCommand = (event.ctrlKey && !event.altKey) || event.metaKey;
  let act = null;
  if (event.isComposing) return;
  if (isCommand) {
    if (key === "z" && !(isInField && event.target.value)) act = undo;
  } else if (key === "enter" && isInField) {
    const text = event.target.value;
    act = () => give(current, search(text).meant ?? text.trim());
  } else if (key === "enter" || (key === " " && event.target.matches("button"))) {
    if (event.repeat) event.preventDefault(); // Or the button would be pressed again and again.
  } else if (key === "escape") {
    act = closeOther;
  } else if (isTyped && searched.length && (key === "arrowdown" || key === "arrowup")) {
    const stops = [...groups[current].querySelectorAll("input, .choices button")];
    const at = stops.indexOf(event.target);
    if (at >= 0) act = () => stops[at + (key === "arrowdown" ? 1 : -1)]?.focus();
  } else if (!isInField && !event.altKey) {
    const buttons = [...groups[current].querySelectorAll("[data-key]")];
    const button = buttons.find(each => each.dataset.key === key);
    if (button) act = () => give(current, button.dataset.label);
    else if (key === "u") act = undo;
    else if (key === "/" && byId("other")) act = openOther;
  }
  if (!act) return;
  event.preventDefault();
  if (!event.repeat) act();
}

groups.forEach((group, column) => {
  group.addEventListener("click", event => {
    const button = event.target.closest("[data-label]");
    // A double click's second half may come after the next row has settled.
    if (button && event.detail !== 2) give(column, button.dataset.label);
  });
  group.addEventListener("focusin", () => {
    current = column;
    showDraft();
  });
  group.addEventListener("input", event => {
    if (isTyped) draft[column] = event.target.value.trim();
    type(column, event.target.value);
    byId("keep").hidden = true;
    showDraft();
  });
  group.addEventListener("submit", event => {
    event.preventDefault();
    give(column, fieldOf(column).value.trim());
  });
});
const clicks = {
  undo,
  other: openOther,
  keep: () => save(true),
  retry: () => send("next"),
  finish: () => send("finish"),
};
for (const [id, act] of Object.entries(clicks)) {
  byId(id)?.addEventListener("click", event => (id === "undo" || event.detail !== 2) && act());
}
document.addEventListener("keydown", onKey);
desk.setAttribute("aria-busy", "false");
send("next");
