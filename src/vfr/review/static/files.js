// The list of videos and photos, which leads to the Video view.
import { baseName, counted, element, line, text } from "./shared.js";
import { call } from "./server.js";
import { box, code, keyed, link, more, notice, redraw } from "./parts.js";

const PAGE = 40;

export function filesView() {
  const content = box(""), total = line();
  const filter = element("input", { type: "search", placeholder: "Find a file or folder", ariaLabel: "Find a file or folder", oninput: update });
  let count = PAGE;

  function row({ id, path, state, appearances, damaged }) {
    const name = baseName(path), tag = state === "online" ? damaged && "damaged" : state;
    return keyed(id, element("a", { className: "file", href: link("video", { file: id }) },
      box("about", element("h3", {}, text(name)), line(text(path.slice(0, -name.length)))),
      tag && element("span", { className: "tag" }, tag), line(appearances ? counted(appearances, "appearance") : "No faces")));
  }

  async function update() {
    const containing = filter.value, files = await call("files", { containing, count });
    if (containing !== filter.value) return;
    total.textContent = counted(files.total, "file");
    const none = containing ? notice("No file matches", "Try a part of its name, or of its folder's.")
      : notice("No files yet", "They appear here as they are scanned. To add some: ", code("vfr review people.vfr footage/"));
    redraw(content, files.total ? box("files", ...files.first.map(row)) : none,
      more(files.first.length, files.total, () => { count += 2 * PAGE; return update(); }));
  }

  return { element: box("", box("results", box("about", element("h1", {}, "Videos and photos"), total), filter), content), update };
}
