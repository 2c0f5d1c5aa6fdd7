import { byId, showProblem } from './dom.js';
import { openDraft } from './draft.js';
import { createAppClient } from './gatehouse-ui.js';
import { offerStyles } from './styles.js';
import { hang, hangRecent } from './wall.js';

const SHAPES = { '2:3': 'Portrait', '1:1': 'Square', '3:2': 'Landscape' };

const client = createAppClient();
const form = document.querySelector('form');
const submit = form.querySelector('button');
const valuesOf = () => Object.fromEntries(new FormData(form));

// It is kept until a task comes back, so that trying again after a lost answer cannot pay twice.
let requestId;

async function draw() {
  const { headline, scene, style, aspectRatio } = valuesOf();
  const prompt = `A poster with the headline “${headline.trim()}”.\n${scene.trim()}`.trim();
  requestId ??= crypto.getRandomValues(new Uint32Array(4)).join('-');
  hang(client, await client.invoke('draw', { prompt, aspectRatio, resources: [style] }, requestId));
  requestId = undefined;
  byId('wall').firstElementChild.scrollIntoView({ block: 'nearest' });
}

function offerShapes({ configured, aspectRatios }) {
  const shapes = Object.keys(SHAPES).filter((ratio) => aspectRatios.includes(ratio));
  for (const ratio of shapes.length > 0 ? shapes : ['1:1'])
    form.elements.aspectRatio.add(new Option(`${SHAPES[ratio]}, ${ratio}`, ratio));
  submit.disabled = !configured;
  if (!configured) showProblem(new Error('To draw posters, add an image provider to the gateway’s config.'));
}

async function start() {
  const [draft, styleTexts] = await Promise.all([
    openDraft(client),
    offerStyles(client),
    client.images.getCapabilities().then(offerShapes),
    hangRecent(client),
  ]);
  const describeStyle = () => {
    byId('style-text').textContent = styleTexts.get(valuesOf().style);
  };
  for (const [name, value] of Object.entries(draft.values)) {
    if (form.elements[name]) form.elements[name].value = value;
  }
  if (!form.elements.aspectRatio.value) form.elements.aspectRatio.selectedIndex = 0;
  describeStyle();
  form.addEventListener('input', () => {
    requestId = undefined;
    describeStyle();
    byId('saved').textContent = '';
    draft.save(valuesOf()).then((isNewest) => {
      if (isNewest) byId('saved').textContent = 'Draft saved';
    }, showProblem);
  });
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    showProblem();
    submit.disabled = true;
    await draw().catch(showProblem);
    submit.disabled = false;
  });
  form.inert = false;
}

start().catch(showProblem);
