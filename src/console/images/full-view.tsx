import type { VNode } from 'preact';
import type { StoredImage } from '../../sdk/index.js';
import { byteSize, Dialog, exactTime, Facts, Icon, Problem, useImage } from '../parts/index.js';
import { path, useShortcuts } from '../state/index.js';
import { LongText } from '../values/index.js';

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
