import type { VNode } from 'preact';
import { CopyButton } from '../parts/copy-button.js';
import { Problem } from '../parts/notice.js';
import { Brand } from './brand.js';

const COMMAND = 'gatehouse console';

export function SignedOut({ reason }: { reason?: string }): VNode {
  return (
    <main class="signed-out">
      <div class="card stack">
        <Brand />
        <h1>Sign in from your terminal</h1>
        <p class="muted">
          Run this on the machine where Gatehouse runs. It opens a link that signs this browser in.
        </p>
        <div class="command spread">
          <code>{COMMAND}</code>
          <CopyButton text={COMMAND} />
        </div>
        <Problem error={reason} />
        <p class="muted fine">You can leave this page open: it carries on once you are signed in.</p>
      </div>
    </main>
  );
}
