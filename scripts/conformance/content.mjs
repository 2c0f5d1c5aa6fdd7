export const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

const SILENCE = 'UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQIAAAAAAA==';

export const IMAGE = { type: 'image', data: PIXEL, mimeType: 'image/png' };
export const AUDIO = { type: 'audio', data: SILENCE, mimeType: 'audio/wav' };

export const text = (words) => ({ type: 'text', text: words });

export const embedded = (uri) => ({
  type: 'resource',
  resource: { uri, mimeType: 'text/plain', text: 'Embedded.' },
});
