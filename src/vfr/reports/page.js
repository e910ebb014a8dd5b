// The report. It follows shared.js in one module. Long lists are drawn a part at a time.
const byId = (id) => document.getElementById(id);
const { sources, people, pictures, exemplars } = JSON.parse(byId("data").textContent);
const [video, photo, notice] = ["video", "photo", "notice"].map(byId);
const SECTIONS = { named: "Named", group: "Unknown groups", unknown: "Unknown", unclear: "Too unclear to judge" };
const MOST_SEAMS = 60;
let playing = null;

for (const person of people) {
  person.title = { named: person.label, group: `Group ${person.label}` }[person.kind] ?? `All ${person.kind} faces`;
  person.appearances = person.appearances.map(([source, start, end, chance, still, picture, exemplar]) => (
    { source: sources[source], start, end, chance, still, picture, exemplar }));
  for (const { source, start, end } of person.appearances) {
    source.first = Math.min(source.first ?? start, start);
    source.last = Math.max(source.last ?? end, end);
  }
}

// The sources lie end to end on one axis, where a photo takes as long as a short shot.
const extent = (source) => Math.max(source.last - source.first, 2);
let total = 0;
for (const source of sources) {
  source.offset = total;
  total += extent(source);
}
const place = (source, time) => (source.offset + time - source.first) / total * WIDTH;
const span = ({ source, start, end }) => [place(source, start), place(source, source.photo ? extent(source) : end)];

const fileName = (source) => baseName(source.name);
const when = ({ source, start, end, still }) => (
  source.photo ? "photo" : `${still ? "a still picture, " : ""}${clock(start)} to ${clock(end)}`);

const image = (picture) => picture != null && element("img", { src: `data:image/jpeg;base64,${pictures[picture]}`, alt: "" });
const figure = (picture, caption) => picture != null && element("figure", {}, image(picture), caption && element("figcaption", {}, caption));

function exemplarFigure(id) {
  return id != null && Object.assign(figure(exemplars[id].picture, `exemplar ${id}`),
    { className: "exemplar", title: `The exemplar that it matched, from ${exemplars[id].source}` });
}

function paged(parent, items, draw, first, step) {
  let shown = 0;
  const more = element("button", { className: "more", onclick: () => show(step) });
  function show(count) {
    more.before(...items.slice(shown, shown += count).map(draw));
    more.textContent = `${(items.length - shown).toLocaleString("en")} more`;
    if (shown >= items.length) more.remove();
  }
  parent.append(more);
  show(first);
  return parent;
}

function timeline(person) {
  const seams = sources.length > MOST_SEAMS ? [] : sources.slice(1).map((source) => place(source, source.first));
  return timelineBar(person.appearances.map(span), seams, (at, into) => {
    const one = person.appearances[at];
    play(person, one, one.start + into * total);
  });
}

function axis() {
  const ends = sources.length > 1 ? [sources[0], sources.at(-1)].map(fileName) : [sources[0].first, sources[0].first + total].map(clock);
  return element("div", { className: "axis" }, ...ends.map(text));
}

function face(person, one) {
  const caption = element("span", {}, one.source.photo ? fileName(one.source) : clock(one.start), one.still && " still");
  one.button = element("button",
    { className: "face", title: `${one.source.name}, ${when(one)}`, onclick: () => play(person, one, one.start) },
    image(one.picture), caption);
  return one.button;
}

function row(person) {
  const { appearances, seconds, best: [picture, exemplar] } = person;
  const files = new Set(appearances.map((one) => one.source)).size;
  const facts = [
    seconds > 0 && onScreen(seconds),
    counted(appearances.length, "appearance"),
    sources.length > 1 && counted(files, "source"),
    person.like && "not named, but grouped with ",
  ];
  const about = element("div", {},
    element("h3", {}, text(person.title)),
    line(facts.filter(Boolean).join(" · "), person.like && text(person.like)),
    timeline(person), axis(),
    paged(element("div", { className: "faces" }), appearances, (one) => face(person, one), 7, 100));
  const article = element("article", {}, figure(picture), about, exemplarFigure(exemplar));
  if (person.hue != null) article.style.setProperty("--colour", colour(person.hue));
  return article;
}

function display(shown, message) {
  for (const node of [video, photo, notice]) node.hidden = node !== shown;
  if (shown !== video) video.pause();
  notice.textContent = message ?? "";
}

function play(person, one, time) {
  const { source } = one;
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  one.button?.setAttribute("aria-current", true);
  const about = element("div", {},
    element("h3", {}, text(person.title)), line(text(source.name)),
    line(when(one), person.kind === "named" && (one.chance ? ` · ${one.chance} strangers would match as well` : " · named in a review")));
  byId("chosen").replaceChildren(...[about, figure(one.picture, "seen"), exemplarFigure(one.exemplar)].filter(Boolean));
  if (!source.link) return display(notice, "This came from a camera or a URL, which the page does not open.");
  if (source.photo) {
    photo.src = source.link;
    return display(photo);
  }
  if (playing !== source || video.error) video.src = source.link;
  playing = source;
  display(video);
  video.onloadedmetadata = () => {
    if (!video.videoWidth) failed(video);
    if (video.hidden) return;
    // Times are rounded to a millisecond, which could land on the frame before a cut.
    video.currentTime = time + 0.001;
    video.play().catch(() => {});  // a file that cannot be played raises an error event too
  };
  if (video.readyState >= video.HAVE_METADATA) video.onloadedmetadata();
}

function draw() {
  const wanted = byId("filter").value.trim().normalize().toLowerCase();
  const has = (words) => words.normalize().toLowerCase().includes(wanted);
  const files = new Set(sources.filter((source) => has(source.name)));
  const found = people.filter((person) => has(person.title) || person.appearances.some((one) => files.has(one.source)));
  const sections = Object.entries(SECTIONS).flatMap(([kind, heading]) => {
    const rows = found.filter((person) => person.kind === kind);
    return rows.length ? [paged(element("section", {}, element("h2", {}, heading)), rows, row, 40, 100)] : [];
  });
  byId("people").replaceChildren(...(sections.length ? sections : [line(people.length ? "Nothing matches." : "No faces were found.")]));
}

function failed(node) {
  if (!node.hidden) display(notice, "This file has moved since the report was written, or the browser cannot show its format.");
}

video.onerror = () => failed(video);
photo.onerror = () => failed(photo);
video.ontimeupdate = () => {
  const within = video.currentTime >= playing.first && video.currentTime <= playing.last;
  movePlayheads(within ? place(playing, video.currentTime) : null);
};
byId("filter").oninput = draw;

const count = (kind) => people.filter((person) => person.kind === kind).length;
byId("summary").append(sources.length === 1 ? text(sources[0].name) : counted(sources.length, "source"), " · ", [
  counted(count("named"), "person named", "people named"),
  count("group") > 0 && counted(count("group"), "unknown group"),
  counted(people.reduce((sum, person) => sum + person.appearances.length, 0), "appearance"),
].filter(Boolean).join(" · "));
draw();
