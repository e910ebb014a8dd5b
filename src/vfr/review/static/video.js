// The Video view: one file with its faces marked, and a timeline for each person.
import { WIDTH, baseName, clock, colour, counted, element, line, movePlayheads, text, timelineBar } from "./shared.js";
import { call } from "./server.js";
import { ask, box, button, exportButton, face, keyed, link, more, nameInput, notice, personLink, redraw, titleOf, toast } from "./parts.js";
import { decide } from "./state.js";
import { overlay } from "./overlay.js";
import { player } from "./player.js";

const STEP = 5, PAGE = 30;  // seconds for an arrow key; timelines

export function videoView(parameters) {
  const id = Number(parameters.get("file")), stream = Number(parameters.get("stream") ?? 1);
  const head = box("results"), stage = box("stage"), rows = box("timelines"), message = element("p", { className: "message", hidden: true });
  const toggle = button("Play", () => media.play(), "primary"), position = line();
  const slider = element("input", { type: "range", step: "any", value: 0, ariaLabel: "Time", oninput: () => media.seek(slider.valueAsNumber) });
  let file, picture, media, marks, entries = [], length = 1, shown = PAGE, animation, closed = false;

  async function nameFace(one) {
    media?.play(false);
    const input = Object.assign(nameInput("Name", one.name ?? one.candidate ?? ""), { required: true });
    const others = one.name || !one.group ? 0 : (await call("search", { group: one.group })).length - 1;
    const whole = element("input", { type: "checkbox", checked: true });
    const answer = await ask("Who is this?", "Name",
      [box("naming", face(one.id), input), others > 0 && element("label", {}, whole, `Also name the ${counted(others, "other face")} of its group`)],
      { others: one.name ? [{ label: `Not ${one.name}`, value: "reject" }] : [] });
    if (answer === "reject") await decide("reject", { ids: [one.id], name: one.name });
    else if (answer && others > 0 && whole.checked) await decide("name_groups", { groups: [one.group], name: input.value });
    else if (answer) await decide("name", { ids: [one.id], name: input.value });
  }

  function animate() {
    const time = media?.time() ?? 0;
    marks.element.hidden = media && !media.isReady();
    marks.draw(time);
    if (media) {
      const label = media.isPlaying() ? "Pause" : "Play", where = `${clock(time)} / ${clock(length)}`;
      if (toggle.textContent !== label) toggle.textContent = label;
      if (position.textContent !== where) position.textContent = where;
      Object.assign(slider, { max: length, value: time });
      movePlayheads(time / length * WIDTH);
    }
    animation = requestAnimationFrame(animate);
  }

  async function setUp() {
    try {
      picture = await call("picture", { id, stream });
    } catch (error) {
      return redraw(stage, notice("This file cannot be played", text(error.message), ". Its faces can still be named below."));
    }
    if (closed) return;
    const say = (words) => Object.assign(message, { hidden: !words, textContent: words });
    media = picture.is_photo ? null : player(id, stream, picture, say);
    marks = overlay(picture, nameFace);
    const screen = box("screen", media?.element ?? element("img", { src: `files/${id}/${stream}`, alt: baseName(file.path) }), marks.element, message);
    screen.style.setProperty("--aspect", picture.width / picture.height);
    const findBoxes = async () => { await call("find_boxes", { id }); toast("Reading it again. It will be in the list shortly."); location.hash = "#files"; };
    redraw(stage, box("backdrop", screen), media && box("controls", toggle, slider, position),
      !file.has_boxes && box("controls", line("This file was indexed without the positions of its faces."), button("Read it again", findBoxes)));
    if (media) media.element.onclick = () => media.play();
    media?.seek(Number(parameters.get("time")));
    animate();
  }

  function timeline(own) {
    const [first] = own, spans = own.map((one) => [one.start, one.end].map((time) => time / length * WIDTH));
    const jump = (at, into) => media?.seek(own[at].start + into * length);
    const current = () => own.find((one) => one.end > (media?.time() ?? 0)) ?? first;
    const portrait = element("button", { className: "portrait", ariaLabel: `Name ${titleOf(first)}`, title: "Name this face", onclick: () => nameFace(current()) }, face(first.id));
    const row = element("article", {}, keyed(`face ${titleOf(first)}`, portrait),
      element("a", first.name || first.group ? { href: personLink(first) } : {}, text(titleOf(first))), first.end > 0 && timelineBar(spans, [], jump));
    if (first.name) row.style.setProperty("--colour", colour(first.hue));
    return row;
  }

  function drawTimelines() {
    const time = (own) => own.reduce((sum, one) => sum + one.end - one.start, 0);
    const people = [...Map.groupBy(entries, (one) => one.name ?? one.group).values()].sort((a, b) => !a[0].name - !b[0].name || time(b) - time(a));
    redraw(rows, ...people.slice(0, shown).map(timeline), more(shown, people.length, () => { shown += 2 * PAGE; drawTimelines(); }),
      !people.length && notice("No faces", "None was found in this file, or all are hidden."));
  }

  async function update() {
    const first = !file;
    file = await call("file", { id });
    const [found] = await Promise.all([call("search", { file: id }).then((ids) => call("entries", { ids })), first && setUp()]);
    entries = found.filter((one) => one.stream === stream);
    length = picture?.duration || entries.reduce((last, one) => Math.max(last, one.end), 1);
    const streams = Array.from({ length: picture?.streams > 1 ? picture.streams : 0 }, (_, at) => (
      element("a", { href: link("video", { file: id, stream: at + 1 }), ariaCurrent: at + 1 === stream ? "page" : null }, `Picture ${at + 1}`)));
    redraw(head, box("about", element("h1", { title: file.path }, text(baseName(file.path))), line(entries.length > 0 && `${counted(entries.length, "appearance")}. Click a face to name it.`)),
      ...streams, exportButton(() => entries.map((one) => one.id), () => baseName(file.path).replace(/\.[^.]*$/, "")));
    marks?.show(entries);
    drawTimelines();
  }

  const keys = ({ target }) => !media ? {} : {
    " ": target.tagName !== "BUTTON" && (() => media.play()),
    arrowleft: () => media.seek(media.time() - STEP), arrowright: () => media.seek(media.time() + STEP),
  };

  function close() {
    closed = true;
    cancelAnimationFrame(animation);
    media?.close();
  }

  return { element: box("", head, box("watch", stage, rows)), update, keys, close };
}
