import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { OpenedFrame } from '../../server/index.js';
import { Notice } from '../parts/index.js';
import { brokerFor } from './broker.js';

/** Give it `src` as its key: a frame that is opened anew must be a new window, which gets no old answers. */
export function AppFrame({ appId, src, edition }: OpenedFrame & { appId: string }): VNode {
  const frame = useRef<HTMLIFrameElement>(null);
  const [stale, setStale] = useState(false);
  useLayoutEffect(
    () =>
      frame.current ? brokerFor(frame.current, { appId, edition, onStale: () => setStale(true) }) : undefined,
    [appId, edition],
  );
  return (
    <>
      <div role="status">
        {stale && <Notice>This app has changed since its page was opened. Reload it.</Notice>}
      </div>
      <iframe
        ref={frame}
        title={`The page of ${appId}`}
        sandbox="allow-scripts allow-forms"
        referrerpolicy="no-referrer"
        src={src}
      />
    </>
  );
}
