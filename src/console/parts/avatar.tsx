import type { VNode } from 'preact';

/** An app's initial, in a colour that is the same on every page. */
export function Avatar({ appId }: { appId: string }): VNode {
  const hue = [...appId].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 7);
  return (
    <span class="avatar" style={{ '--hue': hue }} aria-hidden="true">
      {/[a-z\d]/i.exec(appId)?.[0]}
    </span>
  );
}
