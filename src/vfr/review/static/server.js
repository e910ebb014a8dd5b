// Talking to vfr. Every address is relative, so it carries the token that the page's own has.
export class Unreachable extends Error {}

export async function request(address, body) {
  let response;
  try {
    response = await fetch(address, body === undefined ? {} : { method: "POST", body });
  } catch {
    throw new Unreachable("vfr does not answer. Is it still running?");
  }
  if (response.ok) return response;
  if (response.status === 403) throw new Unreachable("This page is from an earlier run of vfr.");
  if (response.status === 413) throw new Error("This file is too large. Use a photo of up to 200 MB.");
  const { error } = await response.json().catch(() => ({ error: "Something went wrong. The terminal says more." }));
  throw Object.assign(new Error(error), { missing: response.status === 404 });
}

export const call = async (name, keywords = {}) => (await request(`calls/${name}`, JSON.stringify(keywords))).json();

// Faces are fetched many at a time, and kept in memory: the browser is told not to cache them.
const MOST_KEPT = 3000, TOGETHER = 80;
const faces = new Map(), wanted = new Map();

export const jpegAddress = (base64) => `data:image/jpeg;base64,${base64}`;
export const forgetFaces = () => faces.clear();

export function showFace(image, id) {
  if (faces.has(id)) return void (image.src = faces.get(id));
  if (!wanted.size) queueMicrotask(fetchFaces);
  wanted.set(id, [...wanted.get(id) ?? [], image]);
}

async function fetchFaces() {
  const waiting = [...wanted];
  wanted.clear();
  while (waiting.length) {
    const some = waiting.splice(0, TOGETHER);
    // A face that has been erased meanwhile stays blank, until the view is drawn again.
    const jpegs = await call("thumbnails", { ids: some.map(([id]) => id) }).catch(() => []);
    jpegs.forEach((jpeg, at) => {
      const [id, images] = some[at];
      if (jpeg) faces.set(id, jpegAddress(jpeg));
      for (const image of jpeg ? images : []) image.src = faces.get(id);
    });
  }
  for (const id of faces.keys()) if (faces.size > MOST_KEPT) faces.delete(id);
}
