const PATIENCE_MS = 15_000; // only a probe that never answers waits this long

let proven = false;

/** The first word of one of the host's probe pages, or nothing if it stays silent. */
function outcomeOf(src: string): Promise<unknown> {
  const frame = document.createElement('iframe');
  frame.setAttribute('sandbox', 'allow-scripts allow-forms');
  Object.assign(frame, { hidden: true, src });
  return new Promise((resolve) => {
    const timer = setTimeout(finish, PATIENCE_MS);
    function finish(outcome?: unknown): void {
      clearTimeout(timer);
      removeEventListener('message', onMessage);
      frame.remove();
      resolve(outcome);
    }
    function onMessage({ source, data }: MessageEvent): void {
      if (source && source === frame.contentWindow) finish(data);
    }
    addEventListener('message', onMessage);
    document.body.append(frame);
  });
}

/**
 * Whether this browser is seen to keep WebRTC from a frame. The control shows that the header is the
 * cause: a browser may fail the probe for a reason that would not stop an app.
 */
export async function blocksWebRtc(): Promise<boolean> {
  if (proven) return true;
  const [probe, control] = await Promise.all([outcomeOf('/frames/probe'), outcomeOf('/frames/control')]);
  proven = probe === 'blocked' && control === 'open';
  return proven;
}
