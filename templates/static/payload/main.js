// The gateway serves this file at the root of every package.
import { createAppClient } from './gatehouse-ui.js';

const client = createAppClient();
const form = document.querySelector('form');
const status = document.querySelector('[role=status]');

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  try {
    status.textContent = (await client.invoke('echo', { text: form.elements.text.value })).text;
  } catch (error) {
    status.textContent = error.message;
  }
});
