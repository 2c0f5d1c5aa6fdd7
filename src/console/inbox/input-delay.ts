import { useLayoutEffect, useState } from 'preact/hooks';

const SETTLE_MS = 600; // longer than a double click, shorter than reading anything

/**
 * False for a moment after `subject` appears or changes, and after the window comes to the front: a click
 * or key press that arrives so soon was meant for whatever was there before.
 */
export function useInputDelay(subject: string): boolean {
  const [readyFor, setReadyFor] = useState<string>();
  useLayoutEffect(() => {
    let timer: number | undefined;
    const settle = (): void => {
      setReadyFor(undefined);
      clearTimeout(timer);
      timer = window.setTimeout(() => setReadyFor(subject), SETTLE_MS);
    };
    settle();
    addEventListener('focus', settle);
    document.addEventListener('visibilitychange', settle);
    return () => {
      clearTimeout(timer);
      removeEventListener('focus', settle);
      document.removeEventListener('visibilitychange', settle);
    };
  }, [subject]);
  return readyFor === subject;
}
