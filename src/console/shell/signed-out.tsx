import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { SignInOptions } from '../../server/index.js';
import { CopyButton, Loading, Problem, Text } from '../parts/index.js';
import { goToIssuer, READ_ONCE, signInWith, useAction, useResource } from '../state/index.js';
import { Brand } from './brand.js';

function TokenForm(): VNode {
  const field = useRef<HTMLInputElement>(null);
  const { busy, error, run } = useAction();
  const submit = (event: Event): void => {
    event.preventDefault();
    run(() => signInWith(field.current?.value.trim() ?? ''));
  };
  return (
    <details class="token-form">
      <summary class="muted fine">Use an approver token</summary>
      <form class="stack" onSubmit={submit}>
        <div class="input-group">
          <input ref={field} type="password" aria-label="Approver token" autocomplete="off" required />
          <button type="submit" disabled={busy}>
            Use token
          </button>
        </div>
        <Problem error={error} />
      </form>
    </details>
  );
}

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
