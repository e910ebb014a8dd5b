// What the report and the review application have in common. Names and paths reach a page only as text nodes.
export const counted = (number, noun, plural = `${noun}s`) => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
export const baseName = (path) => path.split(/[\\/]/).pop() || path;
export const onScreen = (seconds) => `${seconds < 60 ? `${seconds.toFixed(1)} s` : clock(seconds)} on screen`;
export const colour = (hue) => `hsl(${hue} 65% 50%)`;

export function clock(seconds) {
  const whole = Math.floor(seconds), two = (number) => String(Math.floor(number)).padStart(2, "0");
  const minutes = whole < 3600 ? Math.floor(whole / 60) : `${Math.floor(whole / 3600)}:${two(whole / 60 % 60)}`;
  return `${minutes}:${two(whole % 60)}`;
}

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export const text = (content) => element("bdi", {}, content);
export const line = (...children) => element("p", { className: "faint" }, ...children);

export const WIDTH = 1000;  // of a timeline, in its own units

// A bar with these [from, to] spans, and seams at these places.
// `onclick` gets the number of the nearest span, and how far into it the click was, as a share of the bar.
export function timelineBar(spans, seams, onclick) {
  const svg = shape("svg", { class: "timeline", viewBox: `0 0 ${WIDTH} 1`, preserveAspectRatio: "none", "aria-hidden": true });
  svg.append(
    shape("path", { class: "spans", d: spans.map(([from, to]) => `M${from} 0H${to}v1H${from}z`).join("") }),
    shape("path", { class: "seams", d: seams.map((place) => `M${place} 0v1`).join("") }),
    shape("path", { class: "playhead" }));
  svg.onclick = (event) => {
    const bounds = svg.getBoundingClientRect(), x = (event.clientX - bounds.left) / bounds.width * WIDTH;
    const distances = spans.map(([from, to]) => Math.max(from - x, x - to));
    const nearest = distances.reduce((best, distance, at) => distance < distances[best] ? at : best, 0);
    // A span too thin to aim within is played from its start.
    const aimed = distances[nearest] < 0 && spans[nearest][1] - spans[nearest][0] > WIDTH / 50;
    onclick(nearest, aimed ? (x - spans[nearest][0]) / WIDTH : 0);
  };
  return svg;
}

export function movePlayheads(place) {
  for (const head of document.querySelectorAll(".playhead")) head.setAttribute("d", place == null ? "" : `M${place} 0v1`);
}

