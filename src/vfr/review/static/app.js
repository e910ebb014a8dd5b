// The frame around the views: which one is open, the progress, and the keys that work everywhere.
import { baseName, counted, element, line, text } from "./shared.js";
import { Unreachable, call } from "./server.js";
import { ask, box, key, knowNames, notice, toast } from "./parts.js";
import { readStatus, state, undo, update } from "./state.js";
import { peopleView } from "./people.js";
import { personView } from "./person.js";
import { suggestionsView } from "./suggestions.js";
import { filesView } from "./files.js";
import { videoView } from "./video.js";
import { searchView } from "./search.js";

// Each view is made from its address's parameters, and is { element, update, keys?, isInUse?, close? }.
const VIEWS = { people: peopleView, person: personView, suggestions: suggestionsView, files: filesView, video: videoView, search: searchView };
const TAB_OF = { person: "people", video: "files" };
const SHORTCUTS = [
  ["1 to 4", "People, Suggestions, Videos, Search"], ["Ctrl+Z or U", "Undo"], ["Tab, Enter", "Go to the next group, and give it the name that you typed"],
  ["Arrows, Space", "Move among faces, and select"], ["A, Esc", "Select all, or none"], ["Enter", "Play from this face"],
  ["C, X", "Confirm, reject"], ["M, S", "Move to someone else, split off"], ["Y, N, S", "Yes, no, skip a suggestion"],
  ["Space, ←, →", "Play or pause, go back, go on"],
];
const POLL = 700, STILL_POINTER = 1200;  // milliseconds
const byId = (id) => document.getElementById(id), main = document.querySelector("main"), tabs = [...document.querySelectorAll("nav a")];
let pointerMoved = 0;

async function open() {
  const [path, query] = location.hash.slice(1).split("?"), name = Object.hasOwn(VIEWS, path) ? path : "people";
  state.view?.close?.();
  const view = state.view = VIEWS[name](new URLSearchParams(query));
  for (const tab of tabs) tab.ariaCurrent = tab.hash === `#${TAB_OF[name] ?? name}` ? "page" : null;
  main.replaceChildren(view.element);
  main.dataset.view = "";
  scrollTo(0, 0);
  try {
    await update();
    if (name !== "people") knowNames((await call("people", { count: 0 })).names);
  } catch (error) {
    if (state.view === view) main.replaceChildren(notice("This cannot be shown", text(error.message), ". ", element("a", { href: "#people" }, "Back to the people")));
  }
  if (state.view !== view) return;
  main.dataset.view = name;
  if (!main.contains(document.activeElement)) (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

state.onstatus = ({ files, appearances, named, suggestions, scanning, scanned, to_scan: total, pending, errors, undoable }) => {
  const doing = !scanning ? [] : total ? [`Scanning ${Math.min(Math.floor(scanned) + 1, total)} of ${total.toLocaleString("en")}: `, text(baseName(scanning))] : ["Looking for new files…"];
  const done = appearances ? `${counted(files, "file")} · ${Math.floor(100 * named / appearances)}% of ${counted(appearances, "appearance")} named` : "";
  byId("work").replaceChildren(...scanning ? doing : [pending > 1000 ? `Comparing ${counted(pending, "face")}…` : done]);
  Object.assign(byId("progress"), { hidden: !scanning, max: total || 1, value: scanned });
  Object.assign(byId("badge"), { hidden: !suggestions, textContent: suggestions > 99 ? "99+" : suggestions });
  Object.assign(byId("errors"), { hidden: !errors.length, textContent: counted(errors.length, "problem") });
  Object.assign(byId("undo"), { disabled: !undoable, title: undoable ? `Undo: ${undoable}` : "Nothing to undo" });
};

// A view is drawn again when the archive has changed, but never under the user's hands.
function isInUse() {
  const active = document.activeElement, typing = active.type === "text" && active.value && active.dataset.key;
  return state.busy || typing || document.querySelector("dialog") || Date.now() < pointerMoved + STILL_POINTER || state.view.isInUse?.();
}

async function poll() {
  try {
    if (!state.busy) await readStatus();
    byId("lost").hidden = true;
    if ((state.status.version !== state.drawn || state.view.waiting) && !isInUse()) await update();
  } catch (error) {
    if (error instanceof Unreachable) byId("lost").hidden = false;
    else if (!error.missing) toast(error.message, { error: true });
  }
  setTimeout(poll, POLL);
}

const showKeys = () => ask("Keyboard", null, [box("shortcuts", ...SHORTCUTS.flatMap(([keys, does]) => [key(keys), line(does)]))]);
const showErrors = () => ask("What went wrong", null, [
  box("problems", ...state.status.errors.map((error) => element("p", {}, text(error)))),
  line("The other files are not affected. These are tried again the next time that you run vfr review."),
]);

addEventListener("keydown", (event) => {
  if (document.querySelector("dialog") || event.altKey || event.isComposing) return;
  const { target } = event, typing = target.type === "text" || target.type === "search", pressed = event.key.toLowerCase();
  let action;
  if (event.ctrlKey || event.metaKey) action = pressed === "z" && !event.shiftKey && !(typing && target.value) && undo;
  else if (typing) action = pressed === "escape" && (() => main.focus({ preventScroll: true }));
  else action = state.view.keys?.(event)[pressed] ?? { u: undo, "?": showKeys }[pressed] ?? (tabs[pressed - 1] && (() => tabs[pressed - 1].click()));
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not decide about faces that nobody has seen.
  if (!event.repeat || pressed.startsWith("arrow")) action();
});
addEventListener("pointermove", () => { pointerMoved = Date.now(); });
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  toast(event.reason.message, { error: true });
});
// A file that is dropped beside its place would replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
addEventListener("hashchange", open);
byId("undo").onclick = undo;
byId("help").onclick = showKeys;
byId("errors").onclick = showErrors;
await open();
poll();
