// The Person view: every appearance of a person or an unnamed group, and what the gallery stores of them.
import { baseName, counted, element, line, text } from "./shared.js";
import { call, forgetFaces } from "./server.js";
import { ask, askName, box, button, exportButton, facts, form, keyed, link, nameInput, notice, portrait, redraw, section, storedFace, titleOf, toast } from "./parts.js";
import { decide } from "./state.js";
import { appearanceGrid } from "./grid.js";

export function personView(parameters) {
  const name = parameters.get("name"), group = name ? null : Number(parameters.get("group"));
  const owner = { name, group }, grid = appearanceGrid(owner), head = box("profile"), stored = box(""), empty = box("");
  const leave = () => { location.hash = "#people"; };
  let showsStored = false;

  async function rename() {
    const typed = await askName(`Rename ${name}`, "Rename", name);
    if (!typed || typed === name) return;
    const { names } = await call("people", { count: 0 });
    const taken = names.find((other) => other !== name && other.toLowerCase() === typed.toLowerCase());
    const follow = () => location.replace(link("person", { name: taken ?? typed }));
    if (!taken) return decide("rename", { old: name, new: typed }, follow);
    if (await ask(`${taken} is there already`, "Merge them", [line("Are the two one person?")])) await decide("merge", { into: taken, people: [name] }, follow);
  }

  async function erase() {
    const warning = line(`This erases the name, the stored faces, and ${grid.count()} in the index. The videos are not touched. It cannot be undone, and nor can anything before it.`);
    if (!await ask(`Erase ${name}?`, "Erase for good", [warning], { danger: true })) return;
    toast(`Erasing ${name}…`);
    await decide("erase", { name }, () => { forgetFaces(); leave(); toast(`Erased ${name}`); });
  }

  function controls() {
    const exporter = exportButton(grid.ids, () => titleOf(owner));
    if (name) return [keyed("rename", button("Rename…", rename)), exporter, keyed("erase", button("Erase…", erase, "danger"))];
    const input = keyed("name", nameInput("Add a name"));
    return [form(() => input.value.trim() && decide("name_groups", { groups: [group], name: input.value }, leave), input),
      exporter, button("Hide", () => decide("hide", { groups: [group] }, leave))];
  }

  const storedCard = ({ id, refused, source, jpeg }) => element("article", { className: "appearance", title: source },
    storedFace({ jpeg }),
    line(refused ? "Not this person" : text(baseName(source))),
    keyed(`drop ${id}`, button("Drop", () => decide("drop", { exemplar: id }), "quiet")));

  async function drawStored() {
    const toggle = keyed("stored", button("Stored faces", () => { showsStored = !showsStored; return drawStored(); }, "fold"));
    toggle.ariaExpanded = showsStored;
    const faces = showsStored ? await call("exemplars", { name }) : [];
    redraw(stored, toggle, showsStored && line(`The gallery knows this person by ${counted(faces.filter((one) => !one.refused).length, "exemplar")}. Drop any that shows someone else.`),
      showsStored && box("appearances", ...faces.map(storedCard)));
  }

  async function update() {
    let ids;
    try {
      ids = await call("search", { names: name ? [name] : [], group, doubtful_first: true });
    } catch (error) {
      // A decision, or its undoing, can take the person away.
      if (error.missing && head.childElementCount) return leave();
      throw error;
    }
    const [summary] = await Promise.all([call("summary", { ids }), grid.show(ids), name && drawStored()]);
    redraw(head, portrait({ ...summary, name }), box("about", element("h1", { title: titleOf(owner) }, text(titleOf(owner))), line(facts(summary))), box("buttons", ...controls()));
    redraw(empty, !ids.length && notice("No appearances", name ? "Look through the suggestions, or scan more footage." : "All faces of this group have a name now."));
  }

  const list = section("Appearances", "Doubtful ones first. Click to select, Shift-click for a range, double-click to play.", grid.element, empty);
  return { element: box("", head, stored, list), update, keys: grid.keys, isInUse: grid.isInUse };
}
