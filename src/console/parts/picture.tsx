import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { request, useInView } from '../state/index.js';
import { Icon } from './icon.js';

interface FetchedImage {
  url?: string;
  failed?: boolean;
}

/** An <img> cannot send the token, so the bytes are fetched and given an address of their own. */
export function useImage(address: string | undefined): FetchedImage {
  const [image, setImage] = useState<FetchedImage & { address?: string }>({});
  useEffect(() => {
    if (!address) return undefined;
    const gone = new AbortController();
    request(address, { signal: gone.signal })
      .then((response) => response.blob())
      .then((blob) => {
        if (gone.signal.aborted) return;
        const url = URL.createObjectURL(blob);
        gone.signal.addEventListener('abort', () => URL.revokeObjectURL(url));
        setImage({ address, url });
      })
      .catch(() => gone.signal.aborted || setImage({ address, failed: true }));
    return () => gone.abort();
  }, [address]);
  return image.address === address ? image : {};
}

interface Props {
  address: string;
  alt: string;
}

export function Picture({ address, alt }: Props): VNode {
  const [frame, seen] = useInView<HTMLSpanElement>();
  const { url, failed } = useImage(seen ? address : undefined);
  return (
    <span ref={frame} class="picture">
      {url && <img src={url} alt={alt} />}
      {failed && (
        <span class="cluster fine">
          <Icon name="alert" /> Cannot be shown
        </span>
      )}
    </span>
  );
}
