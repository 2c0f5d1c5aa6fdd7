import { createApp, IMAGE_PERMISSION } from 'gatehouse-mcp';
import * as z from 'zod';

export default createApp({
  id: 'images',
  name: 'Images',
  version: '1.0.0',
  description:
    'Makes PNG images: from an SVG that you write, for free, or from a prompt, through a paid provider.',
  permissions: [IMAGE_PERMISSION],
  capabilities: {
    render: {
      description:
        'Turn an SVG into a PNG. Free, and needs no provider: use it for diagrams, charts and logos.',
      input: z.strictObject({ svg: z.string().min(1).describe('A whole SVG document.') }),
      async run({ svg }, { images }) {
        const { renderSvg } = await import('./render.js');
        return images.save(await renderSvg(svg));
      },
    },
    generate: {
      description: 'Generate an image from a prompt. It costs money, so a person approves each request.',
      binding: 'images.generate',
    },
  },
});
