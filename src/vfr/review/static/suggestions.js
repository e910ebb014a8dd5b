// The Suggestions view: the near misses, one at a time.
import { baseName, clock, counted, element, line, text } from "./shared.js";
import { call } from "./server.js";
import { askName, box, button, face, facesOf, keyed, notice, personLink, redraw, videoLink } from "./parts.js";
import { decide, state } from "./state.js";

const AHEAD = 8;

export function suggestionsView() {
  const content = box("question"), skipped = new Set();
  let current = null;

  const answer = (name) => () => current && decide(name, { ids: [current.id], name: current.candidate }, () => { current = null; });
  const [yes, no] = [answer("name"), answer("reject")];

  function skip() {
    if (!current || state.busy) return;
    skipped.add(current.id);
    current = null;
    return update();
  }

  async function other() {
    const id = current?.id, name = id && await askName("Who is this?", "Name");
    if (name) await decide("name", { ids: [id], name }, () => { current = null; });
  }

  function finished() {
    if (skipped.size) {
      const again = button("Look at them again", () => { skipped.clear(); return update(); });
      return [notice("That was the last one", `You skipped ${counted(skipped.size, "face")}.`), again];
    }
    const advice = state.status.named ? "No face is a near miss now. More may come as you name people or add footage."
      : "Faces that nearly match a named person are offered here. Name someone first.";
    return [notice("Nothing to decide", advice), element("a", { href: "#people" }, "Go to the people")];
  }

  async function update() {
    const ids = (await call("suggestions")).filter((id) => !skipped.has(id));
    if (!ids.length) { current = null; return redraw(content, ...finished()); }
    const [first, ...next] = await call("entries", { ids: ids.slice(0, AHEAD + 1) });
    if (!first.candidate) return update();  // It was settled between the two calls.
    const { faces } = await call("summary", { ids: await call("search", { names: [first.candidate] }) });
    const known = await facesOf({ name: first.candidate, faces }, 4);
    current = first;
    redraw(content,
      line(`${counted(ids.length, "suggestion")} left`),
      element("h1", {}, "Is this ", text(first.candidate), "?"),
      box("pair",
        element("a", { href: videoLink(first), title: first.source }, face(first.id),
          line(text(baseName(first.source)), first.end > 0 && ` ▸ ${clock(first.start)}`)),
        element("a", { href: personLink({ name: first.candidate }) }, box(`known of-${known.length}`, ...known), line(text(first.candidate)))),
      box("buttons", keyed("yes", button("Yes", yes, "primary", "Y")), keyed("no", button("No", no, "", "N")),
        keyed("skip", button("Skip", skip, "", "S")), keyed("other", button("Someone else…", other, "quiet", "M"))),
      next.length > 0 && box("next", line("Next"), box("strip", ...next.map((one) => face(one.id)))));
  }

  // A question that is on show stays until it is answered, or a key could answer another.
  return { element: content, update, keys: () => ({ y: yes, n: no, s: skip, m: other }), isInUse: () => current };
}
