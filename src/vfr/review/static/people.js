// The People view: likely merges, named people, and the groups that wait for a name.
import { counted, element, line, onScreen, text } from "./shared.js";
import { call } from "./server.js";
import { ask, askName, box, button, code, face, facts, form, keyed, knowNames, more, nameInput, notice, personLink, portrait, redraw, section, titleOf } from "./parts.js";
import { decide, state } from "./state.js";

const PAGE = 24;
const keyOf = ({ name, group }) => name ? `person ${name}` : `group ${group}`;
const briefly = ({ appearances, screen_time: seconds }) => (
  seconds > 0 ? onScreen(seconds) : appearances ? counted(appearances, "appearance") : "Not seen here");

export function peopleView() {
  const content = box(""), bar = box("bar"), selected = new Map();
  const counts = { people: 2 * PAGE, major: PAGE, minor: 0, hidden: 0 };
  const view = { element: box("", content, bar), update, isInUse: () => selected.size, keys: () => ({ escape: clear }) };

  function clear() {
    selected.clear();
    for (const tick of content.querySelectorAll(":checked")) tick.checked = false;
    drawBar();
  }

  const show = (kind, count) => { counts[kind] = count; return update(); };
  const page = (kind, { first, total }, className, card) => [
    box(className, ...first.map(card)), more(first.length, total, () => show(kind, counts[kind] + 2 * PAGE))];

  function tick(one) {
    const onchange = ({ target }) => {
      if (target.checked) selected.set(keyOf(one), one);
      else selected.delete(keyOf(one));
      drawBar();
    };
    const properties = { type: "checkbox", className: "tick", ariaLabel: `Select ${titleOf(one)}`, checked: selected.has(keyOf(one)), onchange };
    return keyed(`tick ${keyOf(one)}`, element("input", properties));
  }

  const personCard = (one) => element("article", { className: "person" },
    keyed(keyOf(one), element("a", { href: personLink(one), title: facts(one) }, portrait(one), element("h3", {}, text(one.name)), line(briefly(one)))),
    tick(one));

  function groupCard(one, hidden = false) {
    const input = keyed(`name ${one.group}`, nameInput("Add a name"));
    const name = () => input.value.trim() && decide("name_groups", { groups: [one.group], name: input.value });
    const hide = button(hidden ? "Show again" : "Hide", () => decide("hide", { groups: [one.group], hidden: !hidden }), "quiet");
    const faces = element("a", { className: "mosaic", href: personLink(one), ariaLabel: `Look at ${titleOf(one)}` },
      ...[0, 1, 2, 3].map((at) => face(one.faces[at])));
    return element("article", { className: "group" },
      !hidden && tick(one), keyed(keyOf(one), faces), !hidden && form(name, input),
      box("foot", box("", one.screen_time > 0 && line(onScreen(one.screen_time)), line(counted(one.appearances, "appearance"))),
        keyed(`hide ${one.group}`, hide)));
  }

  function mergeCard([one, other]) {
    const side = (who) => element("a", { href: personLink(who), title: facts(who) },
      box("strip", portrait(who), ...who.faces.slice(1, 2).map(face)), element("p", {}, text(titleOf(who))));
    const yes = () => decide("merge", other.name ? { into: other.name, groups: [one.group] } : { groups: [other.group, one.group] });
    const no = () => decide("keep_apart", { group: one.group, other: other.name ?? other.group });
    return element("article", { className: "merge" }, side(one), side(other),
      box("buttons", keyed(`yes ${one.group}`, button("Same", yes)), keyed(`no ${one.group}`, button("Different", no))));
  }

  function folded(kind, heading, groups) {
    const toggle = button(`${heading} (${groups.total.toLocaleString("en")})`, () => show(kind, counts[kind] ? 0 : PAGE), "fold");
    toggle.ariaExpanded = counts[kind] > 0;
    return groups.total > 0 && element("section", {}, keyed(kind, toggle),
      ...counts[kind] ? page(kind, groups, "groups", (one) => groupCard(one, kind === "hidden")) : []);
  }

  async function merge() {
    const chosen = [...selected.values()], groups = chosen.flatMap((one) => one.group ?? []), names = chosen.flatMap((one) => one.name ?? []);
    let [into] = names;
    if (names.length > 1) {
      const choices = names.map((value, at) => element("label", {}, element("input", { type: "radio", name: "into", value, checked: !at }), text(value)));
      if (!await ask("Which name stays?", "Merge", choices)) return;
      into = choices.find((choice) => choice.control.checked).control.value;
    }
    await decide("merge", { into, people: names.filter((name) => name !== into), groups }, clear);
  }

  function drawBar() {
    const groups = [...selected.values()].flatMap((one) => one.group ?? []), onlyGroups = groups.length === selected.size;
    async function name() {
      const typed = await askName(`Who is in ${groups.length > 1 ? `these ${groups.length} groups` : "this group"}?`, "Name");
      if (typed) await decide("name_groups", { groups, name: typed }, clear);
    }
    redraw(bar, ...!selected.size ? [] : [
      element("p", {}, `${selected.size} selected`),
      Object.assign(button("Merge", merge, "primary"), { disabled: selected.size < 2 }),
      onlyGroups && button("Name…", name),
      onlyGroups && button("Hide", () => decide("hide", { groups }, clear)),
      button("Cancel", clear, "quiet")]);
  }

  function nobody() {
    const { scanning, pending, files } = state.status;
    if (scanning || pending) return notice("Looking for faces…", "People appear here as they are found, and you can name them while the scan goes on.");
    if (files) return notice("No faces were found", `None of the ${counted(files, "file")} shows a face of about 20 pixels or more.`);
    return notice("Nothing has been scanned", "End vfr with Ctrl-C, and give it a folder of videos or photos: ", code("vfr review people.vfr footage/"));
  }

  async function update() {
    const [people, groups, merges] = await Promise.all([call("people", { count: counts.people }), call("groups", { counts }), call("likely_merges", { count: 4 })]);
    const { major, minor, hidden } = groups;
    // With nothing else to show, the fold would hide everyone.
    if (!people.total && !major.total && minor.total && !counts.minor && !content.querySelector(".fold")) return show("minor", PAGE);
    knowNames(people.names);
    view.waiting = !state.status.appearances && (state.status.scanning || state.status.pending);
    redraw(content,
      merges.length > 0 && section("The same person?", null, box("merges", ...merges.map(mergeCard))),
      people.total > 0 && section("People", counted(people.total, "person", "people"), ...page("people", people, "people", personCard)),
      major.total > 0 && section("Who is this?", `${counted(major.total, "group")}. Type a name and press Enter; a name that exists joins them.`,
        ...page("major", major, "groups", (one) => groupCard(one))),
      folded("minor", "Brief or poor", minor), folded("hidden", "Hidden", hidden),
      !major.total && !minor.total && !hidden.total && !state.status.named && nobody());
  }

  return view;
}
