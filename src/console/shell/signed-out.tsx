import type { VNode } from 'preact';
import type { SignInOptions } from '../../server/index.js';
import { CopyButton, Loading, Problem, Text } from '../parts/index.js';
import { goToIssuer, READ_ONCE, useAction, useResource } from '../state/index.js';
import { Brand } from './brand.js';
import { TokenForm } from './token-form.js';

const COMMAND = 'gatehouse console';

function AtTerminal({ reason }: { reason?: string }): VNode {
  return (
    <>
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
    </>
  );
}

function AtIssuer({ issuer, reason }: { issuer: string; reason?: string }): VNode {
  const { busy, error, run } = useAction();
  return (
    <>
      <h1>Sign in to review requests</h1>
      <p class="muted">
        You sign in at <Text>{issuer}</Text>, and then come back to this page.
      </p>
      <button type="button" class="primary" disabled={busy} onClick={() => run(goToIssuer)}>
        Sign in
      </button>
      <Problem error={error ?? reason} />
    </>
  );
}

export function SignedOut({ reason }: { reason?: string }): VNode {
  const { data, error } = useResource<SignInOptions>('/sign-in-options', {
    ...READ_ONCE,
    load: async (address) => (await fetch(address)).json(),
  });
  if (!data && !error) return <Loading />;
  return (
    <main class="signed-out">
      <div class="card stack">
        <Brand />
        {data?.issuer ? <AtIssuer issuer={data.issuer} reason={reason} /> : <AtTerminal reason={reason} />}
        <TokenForm />
      </div>
    </main>
  );
}
