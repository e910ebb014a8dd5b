// The boxes and names over a picture. Only the paths of faces that are about to show are fetched.
import { colour, element, text } from "./shared.js";
import { call } from "./server.js";
import { box, titleOf } from "./parts.js";

const AHEAD = 8, ROUNDING = 0.002, SHORTEST_GAP = 0.5;  // seconds

// A face's box at this time, or null if it is out of sight then.
function boxAt(path, time) {
  const after = path.findIndex(([at]) => at > time);
  if (after <= 0) return path.at(after)?.[1];
  const [[since, first], [until, second]] = path.slice(after - 1), share = (time - since) / (until - since);
  // A slow camera's frames are all far apart, so a gap is judged by the step beside it.
  const step = after > 1 ? since - path[after - 2][0] : (path[after + 1]?.[0] ?? Infinity) - until;
  if (until - since > Math.max(3 * step, SHORTEST_GAP) && time > since + step && time < until - step) return null;
  return first.map((edge, at) => edge + share * (second[at] - edge));
}

export function overlay(picture, onclick) {
  const layer = box("overlay"), paths = new Map(), frames = new Map();
  let entries = [];

  function frame(one) {
    const node = element("button", { className: "frame", title: "Name this face", onclick: () => onclick(one) }, element("span", {}, text(titleOf(one))));
    if (one.name) node.style.setProperty("--colour", colour(one.hue));
    return layer.appendChild(node);
  }

  function draw(time) {
    const within = (one, margin) => one.start <= time + margin && (time + ROUNDING < one.end || !one.end);
    if (entries.some((one) => within(one, AHEAD / 2) && !paths.has(one.id))) {
      const ids = entries.filter((one) => within(one, AHEAD) && !paths.has(one.id)).map((one) => one.id);
      for (const id of ids) paths.set(id, []);
      call("boxes", { ids }).then((found) => found.forEach((path, at) => paths.set(ids[at], path)));
    }
    for (const one of entries) {
      const edges = within(one, ROUNDING) && boxAt(paths.get(one.id), time);
      if (!edges) {
        frames.get(one)?.remove();
        frames.delete(one);
        continue;
      }
      if (!frames.has(one)) frames.set(one, frame(one));
      const [x0, y0, x1, y1] = edges.map((edge, at) => Math.min(Math.max(100 * edge / (at % 2 ? picture.height : picture.width), 0), 100));
      Object.assign(frames.get(one).style, { left: `${x0}%`, top: `${y0}%`, width: `${x1 - x0}%`, height: `${y1 - y0}%` });
      frames.get(one).classList.toggle("low", y1 > 92);
      // In a crowd, the groups' numbers would cover the faces.
      frames.get(one).classList.toggle("minor", !one.name && x1 - x0 < 6);
    }
  }

  function show(found) {
    entries = found;
    frames.clear();
    layer.replaceChildren();
  }

  return { element: layer, draw, show };
}
