// The Search view: by a name, by two people together, or by a photo.
import { element, line, text } from "./shared.js";
import { call, request } from "./server.js";
import { box, button, exportButton, form, link, nameInput, notice, redraw } from "./parts.js";
import { appearanceGrid } from "./grid.js";

export function searchView(parameters) {
  const names = parameters.getAll("name"), grid = appearanceGrid(), head = box("results");
  const inputs = [nameInput("Name", names[0]), nameInput("Together with…", names[1])];
  const chooser = element("input", { type: "file", accept: "image/*,.heic,.dng", hidden: true, onchange: () => byPhoto(chooser.files[0]) });
  let photo = null;  // its name, and the appearances that it found
  inputs[0].autofocus = !names.length;

  function byNames() {
    const address = link("search", inputs.filter((input) => input.value.trim()).map((input) => ["name", input.value.trim()]));
    photo = null;
    if (location.hash === address) return update();
    location.hash = address;
  }

  async function byPhoto(file) {
    if (!file) return;
    redraw(head, notice("Searching…"));
    photo = { name: file.name };
    try {
      const address = `search-by-photo?${new URLSearchParams({ extension: file.name.split(".").pop() })}`;
      photo.ids = await (await request(address, file)).json();
    } catch (error) {
      photo.error = error;
    }
    chooser.value = "";
    for (const input of inputs) input.value = "";
    await update();
  }

  async function update() {
    if (photo && !photo.ids && !photo.error) return;
    const title = photo ? `Like ${photo.name}` : names.join(" with ");
    let ids = [], message = null;
    if (photo?.error) message = notice("This photo cannot be used", text(photo.error.message));
    else if (!title) message = notice("Find someone", "Type a name, or two to see when they are on screen together. A photo also finds people who have no name yet.");
    else {
      ids = photo?.ids ?? await call("search", { names }).catch((error) => { if (!error.missing) throw error; });
      if (!ids) message = notice("Nobody has this name", "Pick one from the list that opens as you type.");
      else if (!ids.length) message = notice("Nothing was found", photo ? "A sharp, frontal photo from about the same years works best." : "No appearance in these videos matches.");
    }
    await grid.show(ids ?? []);
    redraw(head, ...message ? [message] : [box("about", element("h1", {}, text(title)), line(grid.count())), exportButton(grid.ids, () => title)]);
  }

  const search = form(byNames, ...inputs, element("button", { className: "primary" }, "Search"));
  const page = box("search", box("query", search, button("Drop a photo here, or choose one", () => chooser.click(), "drop"), chooser), head, grid.element);
  page.ondrop = (event) => byPhoto(event.dataTransfer.files[0]);
  return { element: page, update, keys: grid.keys, isInUse: grid.isInUse };
}
