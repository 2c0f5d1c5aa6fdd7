import type { IncomingMessage, ServerResponse } from 'node:http';
import { FRAME_ROOT } from '../page-address.js';
import { sandboxHeaders } from './sandbox-headers.js';

// Relays only, and none is named: there is no candidate to gather, so nothing is contacted or announced.
// A browser that blocks WebRTC fails the connection before it starts to gather. The probe does not wait for the
// gathering to end, since on a machine with no network it never does.
const PROBE = `<!doctype html><title>Probe</title><script>
  const report = (outcome) => parent.postMessage(outcome, '*');
  (async () => {
    const peer = new RTCPeerConnection({ iceServers: [], iceTransportPolicy: 'relay' });
    peer.oniceconnectionstatechange = peer.onicegatheringstatechange = () => {
      if (peer.iceConnectionState === 'failed') report('blocked');
      else if (peer.iceGatheringState !== 'new') report('open');
    };
    peer.createDataChannel('probe');
    await peer.setLocalDescription();
  })().catch(() => report('blocked'));
</script>`;

/**
 * Serves the host's own page that tries WebRTC: as `probe` with an app's headers, and as `control`
 * without the one that blocks it. False if the request is for neither.
 */
export function answerProbe({ url, headers }: IncomingMessage, response: ServerResponse): boolean {
  if (url !== `${FRAME_ROOT}probe` && url !== `${FRAME_ROOT}control`) return false;
  const sandbox = sandboxHeaders(String(headers.host), url);
  if (url === `${FRAME_ROOT}control`) delete sandbox['connection-allowlist'];
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', ...sandbox }).end(PROBE);
  return true;
}
