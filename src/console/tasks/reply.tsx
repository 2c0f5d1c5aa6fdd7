import type { VNode } from 'preact';
import type { AppReply, ContentBlock, Disposition } from '../../sdk/index.js';
import { Badge } from '../parts/index.js';
import { LongText, Value } from '../values/index.js';

const DISPOSITIONS: Record<Disposition, string> = {
  not_dispatched: 'Nothing was run.',
  provider_reported: 'The app reported this.',
  unknown_after_dispatch: 'It may have had its effect.',
};

function Block({ block }: { block: ContentBlock }): VNode {
  const { type, text, data, mimeType } = block;
  if (type === 'image' && typeof data === 'string' && /^image\/(png|jpeg|webp|gif)$/.test(String(mimeType)))
    return <img class="reply-image" src={`data:${mimeType};base64,${data}`} alt="What the app returned" />;
  if (type === 'text' && typeof text === 'string')
    return (
      <div class="card reply plain">
        <LongText text={text} />
      </div>
    );
  return <Value of={block} label="Content" />;
}

export function Reply({ reply }: { reply: AppReply }): VNode {
  const { text, content = [], data } = reply;
  return (
    <div class="stack">
      {reply.status === 'error' && (
        <p class="cluster muted">
          <Badge text={reply.error.code} tone="bad" /> {DISPOSITIONS[reply.error.disposition]}
        </p>
      )}
      {text && (
        <div class={`card reply ${reply.status === 'error' ? 'bad' : 'good'}`}>
          <LongText text={text} />
        </div>
      )}
      {content.map((block, index) => (
        <Block key={index} block={block} />
      ))}
      {data !== undefined && <Value of={data} label="Data of the result" />}
      {!text && content.length === 0 && data === undefined && <p class="muted">The app returned nothing.</p>}
    </div>
  );
}
