import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { extname } from 'node:path';
import { contentType } from 'mime-types';
import { messageOf } from '../../sdk/index.js';
import type { OpenPageAccess } from '../access.js';
import { FRAME_ROOT, framePurpose } from '../page-address.js';
import { Refusal, sendText } from '../responses.js';
import { answerProbe } from './frame-probe.js';
import { sandboxHeaders } from './sandbox-headers.js';

/** Every package can import the browser client by this name, at its root. */
const CLIENT_FILE = 'gatehouse-ui.js';

/** Serves an installed app's files to the frame that the console opened for it. */
export async function answerFrame(
  openAccount: OpenPageAccess,
  clientFile: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  if (answerProbe(request, response)) return;
  try {
    const [, appId = '', token = '', written = ''] =
      /^\/[^/]+\/([\w.-]+)\/([\w-]+)\/([^?]*)/.exec(String(request.url)) ?? [];
    const access = await openAccount(token, response);
    if (!access || !(await access.sessions.isSignedIn(token, framePurpose(appId))))
      throw new Refusal(401, 'Open this app from the console.');
    await access.apps.refresh();
    const path = decodeURIComponent(written);
    const content =
      (await access.apps.frame(appId)?.file(path)) ??
      (path === CLIENT_FILE ? await readFile(clientFile) : undefined);
    if (!content) throw new Refusal(404, 'The package has no such file.');
    const type = contentType(extname(path)) || 'application/octet-stream';
    response
      .writeHead(200, {
        'content-type': type,
        ...sandboxHeaders(String(request.headers.host), `${FRAME_ROOT}${appId}/${token}/`),
      })
      .end(content);
  } catch (error) {
    sendText(response, error instanceof Refusal ? error.status : 404, 'text/plain', messageOf(error));
  }
}
