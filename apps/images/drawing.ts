export interface Drawing {
  svg: string;
  width?: number;
  height?: number;
  background?: string;
}

/** What the renderer's process answers. */
export type RenderAnswer = { png: Uint8Array } | { refusal: string };

export const MAX_EDGE = 8192;
export const MAX_PIXELS = 4096 * 4096;
export const TOO_LARGE = `An image is limited to ${MAX_EDGE} pixels an edge, and 4096×4096 in all. Give a smaller width or height.`;
