// What all views share: the archive's status, the view that is open, and the one way in which a decision is made.
import { call } from "./server.js";
import { button, toast } from "./parts.js";

export const state = { status: null, view: null, drawn: -1, busy: false, onstatus() {} };

export async function readStatus() {
  state.status = await call("status");
  state.onstatus(state.status);
}

export async function update() {
  const { view } = state;
  await readStatus();
  state.drawn = state.status.version;
  await view.update();
}

// Make a decision, and show its effect. A key that is pressed meanwhile was meant for what is about to go.
export async function decide(name, keywords, afterwards = () => {}) {
  if (state.busy) return;
  state.busy = true;
  document.body.ariaBusy = "true";
  try {
    const result = await call(name, keywords), address = location.hash;
    afterwards();
    await (location.hash === address ? update() : readStatus());
    if (name === "undo") toast(result ? `Undone: ${result}` : "Nothing to undo");
    else if (state.status.undoable) toast(state.status.undoable, { action: button("Undo", undo, "quiet") });
  } finally {
    state.busy = false;
    document.body.ariaBusy = "false";
  }
}

export const undo = () => decide("undo");
