// Follows one pointer from its press to its release.

// `onend` learns whether the drag was finished. It was not if a second finger came, or if the returned function was called.
export function follow(start, onmove, onend) {
  const listening = new AbortController();
  const end = (isFinished) => {
    if (listening.signal.aborted) return;
    listening.abort();
    onend(isFinished);
  };
  const listen = (type, listener) => addEventListener(type, listener, { signal: listening.signal, capture: true });
  listen("pointermove", (event) => event.pointerId === start.pointerId && onmove(event));
  listen("pointerup", () => end(true));
  listen("pointercancel", () => end(false));
  listen("pointerdown", () => end(false));
  return () => end(false);
}
