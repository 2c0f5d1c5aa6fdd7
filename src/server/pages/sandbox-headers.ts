/** An opaque origin, that may load its own package and nothing else. */
export function sandboxHeaders(host: string, folder: string): Record<string, string> {
  const own = `${host}${folder}`;
  const policy = [
    'sandbox allow-scripts allow-forms',
    "default-src 'none'",
    `script-src ${own} 'unsafe-inline' 'wasm-unsafe-eval'`,
    `style-src ${own} 'unsafe-inline'`,
    ...['img', 'font', 'media'].map((kind) => `${kind}-src ${own} data: blob:`),
    "worker-src 'none'",
    "form-action 'none'",
    "base-uri 'none'",
    `frame-ancestors ${host}`,
  ];
  return {
    'content-security-policy': policy.join('; '),
    // A CSP covers neither WebRTC nor early connections.
    'connection-allowlist': '(response-origin); webrtc=block',
    'x-dns-prefetch-control': 'off',
    // Modules and fonts are fetched with CORS, and the frame's origin is "null".
    'access-control-allow-origin': '*',
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-store',
  };
}
