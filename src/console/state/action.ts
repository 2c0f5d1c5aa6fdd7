import { useSignal } from '@preact/signals';

export interface Action {
  busy: boolean;
  error?: unknown;
  /** Does nothing while an earlier run is under way. */
  run(work: () => Promise<unknown>): Promise<void>;
}

export function useAction(): Action {
  const state = useSignal<Omit<Action, 'run'>>({ busy: false });
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (state.value.busy) return;
    state.value = { busy: true };
    try {
      await work();
      state.value = { busy: false };
    } catch (error) {
      state.value = { busy: false, error };
    }
  }
  return { ...state.value, run };
}
