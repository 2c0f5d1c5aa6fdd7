import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Dialog, Problem } from '../parts/index.js';
import { path, send, useAction } from '../state/index.js';

export function CancelButton({ taskId }: { taskId: string }): VNode {
  const [asking, setAsking] = useState(false);
  const { busy, error, run } = useAction();
  const cancel = (): Promise<void> =>
    run(async () => {
      await send('POST', path`/tasks/${taskId}/cancel`);
      setAsking(false);
    });
  const confirm = (
    <button type="button" class="danger" disabled={busy} onClick={cancel}>
      Yes, cancel it
    </button>
  );
  return (
    <>
      <button type="button" onClick={() => setAsking(true)}>
        Cancel task
      </button>
      {asking && (
        <Dialog title="Cancel this task?" footer={confirm} onClose={() => setAsking(false)}>
          <p>What it has done already is not undone, and a paid provider may still charge for it.</p>
          <Problem error={error} />
        </Dialog>
      )}
    </>
  );
}
