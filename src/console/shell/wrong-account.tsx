import type { VNode } from 'preact';
import { Problem, Text } from '../parts/index.js';
import { accountRefusal, namedAccount, signOut } from '../state/index.js';
import { Brand } from './brand.js';

export function WrongAccount(): VNode {
  return (
    <main class="signed-out">
      <div class="card stack">
        <Brand />
        <h1>This link is for another account</h1>
        <p class="muted">
          It leads to{' '}
          <strong>
            <Text>{namedAccount.value ?? ''}</Text>
          </strong>
          , and you are signed in to a different one.
        </p>
        <Problem error={accountRefusal.value} />
        <div class="cluster">
          <a class="button primary" href="/">
            Go to your inbox
          </a>
          <button type="button" onClick={signOut}>
            Sign out
          </button>
        </div>
      </div>
    </main>
  );
}
