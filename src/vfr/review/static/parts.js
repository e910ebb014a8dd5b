// The parts that several views are made of.
import { counted, element, line, onScreen, text } from "./shared.js";
import { call, jpegAddress, request, showFace } from "./server.js";

export const link = (view, parameters = {}) => `#${view}?${new URLSearchParams(parameters)}`;
export const personLink = ({ name, group }) => link("person", name ? { name } : { group });
export const videoLink = ({ file, stream, start }) => link("video", { file, stream, time: start });
export const titleOf = ({ name, group }) => name ?? (group ? `Group ${group}` : "Unnamed");
export const box = (className, ...children) => element("div", { className }, ...children);
export const key = (name) => element("kbd", {}, name);

export const button = (label, onclick, className = "", shortcut = null) => (
  element("button", { type: "button", className, onclick }, label, shortcut && key(shortcut)));

export function facts({ appearances, files, screen_time: seconds }) {
  const parts = [seconds > 0 && onScreen(seconds), counted(appearances, "appearance"), files > 1 && counted(files, "file")];
  return appearances ? parts.filter(Boolean).join(" · ") : "Not seen in these videos";
}

export function face(id) {
  const image = element("img", { alt: "", draggable: false, decoding: "async" });
  if (id != null) showFace(image, image.dataset.id = id);
  return element("span", { className: "face" }, image);
}

export const storedFace = ({ jpeg }) => element("span", { className: "face" }, jpeg && element("img", { src: jpegAddress(jpeg), alt: "" }));

// A few faces of a person: from the videos or, if they are in none, from the gallery.
export async function facesOf({ name, faces }, count) {
  if (faces.length) return faces.slice(0, count).map(face);
  return (await call("exemplars", { name })).filter((one) => !one.refused).slice(0, count).map(storedFace);
}

// The first of these, which may arrive later.
export function portrait(person) {
  const node = face(person.faces[0]);
  if (person.name && !person.faces.length) facesOf(person, 1).then(([stored]) => node.replaceWith(stored), () => {});
  return node;
}

export const section = (heading, note, ...children) => element("section", {},
  box("heading", element("h2", {}, heading), note && line(note)), ...children);

export const notice = (heading, ...advice) => box("notice", element("h3", {}, heading), line(...advice));
export const code = (words) => element("code", {}, words);

export function more(shown, total, onclick) {
  return total > shown && keyed("more", button(`Show more of ${total.toLocaleString("en")}`, onclick, "more"));
}

// A key says that two elements of successive drawings are the same control.
export function keyed(name, node) {
  node.dataset.key = name;
  return node;
}

// Replace a container's content. The focus stays with its control or, if that is gone, passes to the next like it.
export function redraw(container, ...children) {
  const controls = () => [...container.querySelectorAll("[data-key]")], before = controls(), active = document.activeElement;
  const likeActive = (one) => one.tagName === active.tagName && one.className === active.className;
  container.replaceChildren(...children.filter(Boolean));
  const after = new Map(controls().map((one) => [one.dataset.key, one]));
  for (const one of before) {
    if (one.type === "text" && after.has(one.dataset.key)) after.get(one.dataset.key).value = one.value;
  }
  if (!before.includes(active)) return;
  const at = before.indexOf(active), heirs = [...before.slice(at), ...before.slice(0, at).reverse()].filter(likeActive);
  const heir = heirs.map((one) => after.get(one.dataset.key)).find(Boolean);
  heir?.focus({ preventScroll: true });
  if (!after.has(active.dataset.key)) heir?.scrollIntoView({ block: "nearest" });
}

export function nameInput(placeholder, value = "") {
  const input = element("input", { type: "text", placeholder, ariaLabel: placeholder, value, maxLength: 1000, autocomplete: "off" });
  input.setAttribute("list", "names");
  return input;
}

export function knowNames(names) {
  const list = document.getElementById("names"), joined = JSON.stringify(names);
  if (list.dataset.names !== joined) list.replaceChildren(...names.map((value) => element("option", { value })));
  list.dataset.names = joined;
}

export function form(onsubmit, ...children) {
  return element("form", { onsubmit: (event) => { event.preventDefault(); onsubmit(); } }, ...children);
}

// Show a dialog. Resolves to true for its main button, to another button's `value`, and to false if it is closed.
export function ask(heading, confirm, children, { danger = false, others = [] } = {}) {
  return new Promise((resolve) => {
    const answer = (value) => { resolve(value); dialog.close(); };
    const buttons = box("buttons",
      ...others.map(({ label, value }) => button(label, () => answer(value), "apart")),
      Object.assign(button(confirm ? "Cancel" : "Close", () => answer(false)), { autofocus: danger }),
      confirm && element("button", { className: danger ? "primary danger" : "primary" }, confirm));
    const dialog = element("dialog", { onclose: () => { resolve(false); dialog.remove(); } },
      form(() => answer(true), element("h3", {}, text(heading)), ...children, buttons));
    document.body.append(dialog);
    dialog.showModal();
    dialog.querySelector("input[type=text]")?.select();
  });
}

export async function askName(heading, confirm, value = "") {
  const input = Object.assign(nameInput("Name", value), { required: true });
  return await ask(heading, confirm, [input]) && input.value.trim();
}

let fading;
export function toast(message, { error = false, action = null } = {}) {
  const node = document.getElementById("toast"), clear = () => node.replaceChildren();
  node.className = error ? "error" : "";
  node.replaceChildren(text(message), action ?? (error ? button("Close", clear, "quiet") : ""));
  clearTimeout(fading);
  fading = setTimeout(clear, error ? 20000 : 6000);
}

const FORMATS = { csv: "Spreadsheet (.csv)", jsonl: "JSON Lines (.jsonl)", srt: "Subtitles (.srt)", vtt: "Web subtitles (.vtt)" };

// A button that saves the appearances which `ids()` gives, in a file that `title()` names.
export function exportButton(ids, title) {
  return keyed("export", button("Export…", async () => {
    const choices = Object.entries(FORMATS).map(([value, label], at) => element("label", {},
      element("input", { type: "radio", name: "format", value, checked: !at }), label));
    if (!await ask(`Export ${counted(ids().length, "appearance")}`, "Export", [...choices, line("Subtitles take the appearances of one video.")])) return;
    const format = choices.map((choice) => choice.control).find((input) => input.checked).value;
    toast("Exporting…");
    const address = URL.createObjectURL(await (await request(`export/${format}`, JSON.stringify({ ids: ids() }))).blob());
    element("a", { href: address, download: `${title()}.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60000);
    toast(`Exported ${counted(ids().length, "appearance")}`);
  }));
}
