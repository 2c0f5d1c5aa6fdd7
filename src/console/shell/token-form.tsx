import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { Problem } from '../parts/index.js';
import { signInWith, useAction } from '../state/index.js';

export function TokenForm(): VNode {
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
