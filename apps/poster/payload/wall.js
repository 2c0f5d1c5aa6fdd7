import { byId, fromTemplate, showProblem } from './dom.js';

const SHOWN = 12;
const STATES = {
  'needs-approval': 'Waiting for your approval. Review it in the bar above.',
  submitting: 'Drawing…',
  queued: 'Drawing…',
  running: 'Drawing…',
  cancelled: 'Not drawn.',
  failed: 'Not drawn.',
  unknown: 'It is not known whether this was drawn.',
};

const hung = new Set();

/** Shows a task's poster, and follows the task until it ends. */
export function hang({ images }, task) {
  if (hung.has(task.id)) return;
  hung.add(task.id);
  const item = fromTemplate('poster');
  const [sheet, caption] = item.children;
  byId('wall').prepend(item);

  async function show({ status, error, artifacts: [image] }) {
    sheet.dataset.status = status;
    sheet.textContent = STATES[status] ?? '';
    // The style's text follows the prompt's first line.
    caption.textContent = image?.prompt?.split('\n')[0] ?? error?.message ?? '';
    if (!image) return;
    const { dataUrl } = await images.getArtifact(image.id);
    sheet.replaceChildren(Object.assign(new Image(), { src: dataUrl, alt: caption.textContent }));
  }

  images.watchTask(task.id, (changed) => show(changed).catch(showProblem), { onError: showProblem });
}

/** The host keeps the tasks, so the wall also has what agents drew, and what was approved while the page was shut. */
export async function hangRecent(client) {
  const newestFirst = await client.images.listTasks();
  for (const task of newestFirst.slice(0, SHOWN).reverse()) hang(client, task);
}
