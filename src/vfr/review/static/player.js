// Plays an indexed file: as it is if the browser can, or else from pieces of a preview that vfr makes on demand.
import { element } from "./shared.js";
import { request } from "./server.js";

const KEPT_PIECES = 6;

// `picture` describes the stream, and `say` shows a message over it, or with null takes that away.
export function player(file, stream, picture, say) {
  const video = element("video", { playsInline: true, preload: "auto" }), pieces = new Map();
  let previewing = picture.needs_preview, piece = null, target = 0, loading = true, playing = false;
  const offset = () => previewing ? piece * picture.piece : 0;
  const isLast = (number) => (number + 1) * picture.piece >= (picture.duration ?? Infinity) - 0.05;

  function fetchPiece(number) {
    if (!pieces.has(number)) pieces.set(number, request(`files/${file}/${stream}/${number}`).then((response) => response.blob()));
    pieces.get(number).catch(() => pieces.delete(number));
    for (const old of pieces.keys()) if (pieces.size > KEPT_PIECES) pieces.delete(old);
    return pieces.get(number);
  }

  async function seek(time) {
    target = Math.min(Math.max(time, 0), Math.max((picture.duration ?? Infinity) - 0.06, 0));
    const number = Math.floor(target / picture.piece);
    if (!previewing || number === piece) return loading || arrive();
    [piece, loading] = [number, true];
    video.pause();
    const slow = setTimeout(say, 200, "Making a preview…");
    try {
      const blob = await fetchPiece(number);
      if (piece !== number) return;
      URL.revokeObjectURL(video.src);
      video.src = URL.createObjectURL(blob);
      if (!isLast(number)) fetchPiece(number + 1);
    } catch (error) {
      [piece, playing] = [null, false];
      say(`No preview could be made: ${error.message}`);
    } finally {
      clearTimeout(slow);
    }
  }

  function arrive() {
    // Times are rounded to a millisecond, which could land on the frame before a cut.
    video.currentTime = target - offset() + 0.001;
    // A pause, or another piece, interrupts this, which is no error.
    if (playing) video.play().catch(() => {});
  }

  function fallBack() {
    if (previewing) return say("This browser cannot play the preview.");
    [previewing, target] = [true, time()];
    seek(target);
  }

  const time = () => loading ? target : offset() + video.currentTime;
  video.onerror = fallBack;
  video.onloadedmetadata = () => {
    if (!video.videoWidth) return fallBack();  // It can play only the sound.
    loading = false;
    say(null);
    arrive();
  };
  video.onended = () => {
    if (previewing && !isLast(piece)) seek((piece + 1) * picture.piece);
    else playing = false;
  };
  if (!previewing) video.src = `files/${file}`;

  return {
    element: video, time, seek,
    isPlaying: () => playing,
    isReady: () => !loading,
    play(wanted = !playing) {
      playing = wanted;
      if (!playing) video.pause();
      else if (!loading) seek(video.ended ? 0 : time());
    },
    close() {
      video.onerror = null;
      URL.revokeObjectURL(video.src);
      video.removeAttribute("src");
      video.load();
    },
  };
}
