import type { VNode } from 'preact';
import type { StoredImage } from '../../sdk/images.js';
import { Dialog } from '../parts/dialog.js';
import { Facts } from '../parts/facts.js';
import { Icon } from '../parts/icon.js';
import { Problem } from '../parts/notice.js';
import { useImage } from '../parts/picture.js';
import { byteSize } from '../parts/quantities.js';
import { exactTime } from '../parts/time.js';
import { path } from '../state/api.js';
import { useShortcuts } from '../state/shortcuts.js';
import { LongText } from '../values/long-text.js';

interface Props {
  image: StoredImage;
  onStep(by: number): void;
  onClose(): void;
}

export function FullView({ image, onStep, onClose }: Props): VNode {
  const { id, appId, prompt, width, height, bytes, createdAt } = image;
  const { url, failed } = useImage(path`/images/${id}`);
  useShortcuts({ j: () => onStep(1), k: () => onStep(-1) }, 'dialog');
  const download = (
    <a class="button primary" href={url} download={`${id}.png`} aria-disabled={!url}>
      <Icon name="download" /> Download
    </a>
  );
  return (
    <Dialog title="Image" wide footer={download} onClose={onClose}>
      <Problem error={failed ? 'The image could not be read. Its file may have been removed.' : undefined} />
      {!failed && <div class="picture full">{url && <img src={url} alt="At full size" />}</div>}
      {prompt && (
        <div>
          <LongText text={prompt} />
        </div>
      )}
      <Facts
        of={{
          App: appId,
          Size: `${width} × ${height} · ${byteSize(bytes)}`,
          Made: exactTime(createdAt),
          File: image.path,
        }}
      />
    </Dialog>
  );
}
