import type { VNode } from 'preact';
import { useEffect, useErrorBoundary, useState } from 'preact/hooks';
import { Empty, Loading, Page, Problem } from '../parts/index.js';
import { go, live, member, type Route, route, signIn, token, useCell, useShortcuts } from '../state/index.js';
import { Barred } from './barred.js';
import { Help } from './help.js';
import { PAGES, type PageEntry } from './pages.js';
import { Sidebar } from './sidebar.js';
import { SignedOut } from './signed-out.js';

const PAGE_KEYS = Object.fromEntries(
  PAGES.map(({ sections }, index) => [index + 1, () => go(`/${sections[0]}`)]),
);

function Content({ page, at }: { page?: PageEntry; at: Route }): VNode {
  const [error] = useErrorBoundary();
  if (error) {
    return (
      <Page title="This page could not be drawn">
        <Problem error={error} />
      </Page>
    );
  }
  if (page)
    return page.Detail && at.id ? (
      <page.Detail key={at.id} id={at.id} section={at.section} />
    ) : (
      <page.View {...at} />
    );
  return (
    <Page title="Not found">
      <Empty icon="alert" title="There is no such page">
        <a href="#/">Go to the inbox</a>
      </Empty>
    </Page>
  );
}

/** A component of its own, so that an event of the stream redraws no page. */
function Presence({ label }: { label: string }): VNode {
  const { connection, waiting } = useCell(live);
  const count = waiting?.length ? `(${waiting.length}) ` : '';
  useEffect(() => {
    document.title = `${count}${label} · Gatehouse`;
    return () => {
      document.title = 'Gatehouse';
    };
  }, [count, label]);
  return (
    <div role="status" class="offline-note">
      {connection === 'offline' && (
        <p>
          The gateway does not answer. Trying again; <code>gatehouse console</code> starts one.
        </p>
      )}
    </div>
  );
}

function SignedIn(): VNode {
  const at = useCell(route);
  const [helping, setHelping] = useState(false);
  const page = PAGES.find(({ sections }) => sections.includes(at.section));
  useShortcuts({ ...PAGE_KEYS, '?': () => setHelping(true) });
  return (
    <div class="shell">
      <Sidebar current={page} onHelp={() => setHelping(true)} />
      <main>
        <Presence label={page?.label ?? 'Not found'} />
        <Content key={page?.label} page={page} at={at} />
      </main>
      {helping && <Help onClose={() => setHelping(false)} />}
    </div>
  );
}

export function Shell(): VNode {
  const attempt = useCell(signIn);
  const bearer = useCell(token);
  const who = useCell(member);
  // The key drops all that was read for the person before.
  if (bearer) return who.state === 'barred' ? <Barred reason={who.reason} /> : <SignedIn key={bearer} />;
  if (attempt.state === 'pending') return <Loading />;
  return <SignedOut reason={attempt.state === 'refused' ? attempt.reason : undefined} />;
}
