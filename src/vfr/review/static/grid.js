// A grid of appearances that can be selected and decided on. The Person and Search views are built around it.
import { baseName, clock, counted, element, text } from "./shared.js";
import { call } from "./server.js";
import { askName, box, button, face, keyed, more, redraw, titleOf, videoLink } from "./parts.js";
import { decide } from "./state.js";

const PAGE = 60;

// `owner` is the person or group that all of them belong to, if there is one.
export function appearanceGrid(owner = null) {
  const content = box(""), bar = box("bar"), selected = new Set();
  let ids = [], entries = [], shown = PAGE, anchor = 0;

  const tiles = () => [...content.querySelectorAll(".pick")];
  const focused = () => tiles().indexOf(document.activeElement);
  // With nothing selected, a key acts on the face that has the focus.
  const targets = () => selected.size ? [...selected] : entries.slice(focused(), focused() + 1).map((one) => one.id);

  function select(wanted, state) {
    for (const id of wanted) if (state) selected.add(id); else selected.delete(id);
    tiles().forEach((tile, at) => { tile.ariaPressed = selected.has(entries[at].id); });
    drawBar();
  }
  const clear = () => select([...selected], false);

  function act(name, keywords = {}, chosen = targets()) {
    // The focus goes on to the next face, and not with this one to wherever it is put.
    const next = () => tiles()[entries.findIndex((one, at) => at >= focused() && !chosen.includes(one.id))]?.focus({ preventScroll: true });
    return chosen.length && decide(name, { ids: chosen, ...keywords }, () => { if (focused() >= 0) next(); clear(); });
  }

  async function reassign() {
    const chosen = targets(), name = chosen.length && await askName(`Who ${chosen.length > 1 ? `are these ${chosen.length}` : "is this"}?`, "Name");
    if (name) await act("name", { name }, chosen);
  }

  const actions = [
    owner?.name && ["Confirm", "C", () => act("name", { name: owner.name })],
    owner?.name && ["Reject", "X", () => act("reject", { name: owner.name })],
    [owner?.name ? "Reassign…" : "Name…", "M", reassign],
    owner && ["Split off", "S", () => act("split")],
  ].filter(Boolean);

  function drawBar() {
    redraw(bar, ...!selected.size ? [] : [
      element("p", {}, `${selected.size.toLocaleString("en")} selected`),
      ...actions.map(([label, shortcut, action], at) => button(label, action, at ? "" : "primary", shortcut)),
      button("Cancel", clear, "quiet")]);
  }

  function tile(one, at) {
    const where = `${baseName(one.source)}${one.end ? `, ${clock(one.start)} to ${clock(one.end)}` : ""}`;
    const onclick = ({ shiftKey }) => {
      const range = shiftKey ? entries.slice(Math.min(anchor, at), Math.max(anchor, at) + 1) : [one];
      select(range.map(({ id }) => id), shiftKey || !selected.has(one.id));
      anchor = at;
    };
    const ondblclick = () => { location.hash = videoLink(one); };
    const properties = { className: "pick", ariaPressed: selected.has(one.id), ariaLabel: where, title: one.source, tabIndex: at ? -1 : 0, onclick, ondblclick };
    return element("article", { className: "appearance" },
      keyed(one.id, element("button", properties, face(one.id), one.confirmed && element("span", { className: "mark", title: "You confirmed this" }, "✓"))),
      !owner && element("h3", {}, text(titleOf(one))),
      element("a", { href: videoLink(one), tabIndex: -1, title: `Show ${where}` },
        text(baseName(one.source)), one.end > 0 && element("span", {}, `▸ ${clock(one.start)}${one.still ? " still" : ""}`)));
  }

  async function show(found = ids) {
    entries = await call("entries", { ids: found.slice(0, shown) });
    ids = found;
    const showMore = () => { shown += 2 * PAGE; return show(); };
    redraw(content, box("appearances", ...entries.map(tile)), more(entries.length, ids.length, showMore));
    const present = new Set(entries.map((one) => one.id));
    select([...selected].filter((id) => !present.has(id)), false);
  }

  function keys() {
    const all = tiles(), at = focused(), columns = all.filter((one) => one.parentNode.offsetTop === all[0].parentNode.offsetTop).length;
    const move = (step) => () => all[at < 0 ? 0 : Math.min(Math.max(at + step, 0), all.length - 1)]?.focus();
    return {
      arrowleft: move(-1), arrowright: move(1), arrowup: move(-columns), arrowdown: move(columns),
      enter: at >= 0 && (() => { location.hash = videoLink(entries[at]); }),
      a: () => select(entries.map((one) => one.id), true), escape: clear,
      ...Object.fromEntries(actions.map(([, shortcut, action]) => [shortcut.toLowerCase(), action])),
    };
  }

  return { element: box("", content, bar), show, keys, ids: () => ids, isInUse: () => selected.size || focused() >= 0, count: () => counted(ids.length, "appearance") };
}
