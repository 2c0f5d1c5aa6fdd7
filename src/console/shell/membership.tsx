import type { VNode } from 'preact';
import { Text } from '../parts/index.js';
import { addressOfAccount, member, READ_ONCE, useCell, useResource } from '../state/index.js';

function AccountSwitch({ account }: { account: string }): VNode {
  const { data, reload } = useResource<{ accounts: string[] }>('/accounts', READ_ONCE);
  return (
    <select
      aria-label="Account"
      value={account}
      onFocus={reload}
      onPointerEnter={reload}
      onChange={({ currentTarget }) => location.assign(addressOfAccount(currentTarget.value))}
    >
      {(data?.accounts ?? [account]).map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}

/** Nothing for the machine's owner, who has one account and no name. */
export function Membership(): VNode | null {
  const who = useCell(member);
  if (who.state !== 'known' || !who.session.person) return null;
  const { person, role, account } = who.session;
  return (
    <section class="membership" aria-label="Signed in">
      <p>
        <strong>
          <Text>{person}</Text>
        </strong>{' '}
        <span class="muted fine">{role}</span>
      </p>
      {role === 'admin' ? (
        <AccountSwitch account={account} />
      ) : (
        <p class="muted fine">
          Account <Text>{account}</Text>
        </p>
      )}
    </section>
  );
}
