import { createContext, type VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { Picture } from '../parts/index.js';
import { path } from '../state/index.js';

/** The request whose payload is being drawn, if it is one. */
export const RequestId = createContext<string | undefined>(undefined);

export function ReferenceImage({ sha256 }: { sha256: string }): VNode | null {
  const id = useContext(RequestId);
  const [large, setLarge] = useState(false);
  if (!id) return null;
  return (
    <button
      type="button"
      class="reference"
      aria-label="Enlarge the reference image"
      aria-pressed={large}
      onClick={() => setLarge(!large)}
    >
      <Picture address={path`/approvals/${id}/images/${sha256}`} alt="Reference" />
    </button>
  );
}
