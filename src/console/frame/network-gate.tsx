import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useInputDelay } from '../inbox/index.js';
import { Loading, Notice } from '../parts/index.js';
import { blocksWebRtc } from './blocks-webrtc.js';

function Warning({ onAccept }: { onAccept(): void }): VNode {
  const ready = useInputDelay('warning');
  return (
    <div role="alert">
      <Notice>
        <p>
          This browser may not keep the app off the network, so its page could send out the app's data and
          whatever you type into it.
        </p>
        <button type="button" aria-disabled={!ready} onClick={() => ready && onAccept()}>
          Open anyway
        </button>
      </Notice>
    </div>
  );
}

/** Holds a frame back until it is known to have no network, or the person accepts that it may. Key it by the app. */
export function NetworkGate({ children }: { children: VNode }): VNode {
  const [mayOpen, setMayOpen] = useState<boolean>();
  useEffect(() => {
    blocksWebRtc().then(setMayOpen, () => setMayOpen(false));
  }, []);
  if (mayOpen === undefined) return <Loading />;
  return mayOpen ? children : <Warning onAccept={() => setMayOpen(true)} />;
}
