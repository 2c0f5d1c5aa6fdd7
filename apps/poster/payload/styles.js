import { byId, fromTemplate } from './dom.js';

/** Offers the styles of the app's packs. A style's value is the name that `draw` takes in `resources`. */
export async function offerStyles({ resources }) {
  const styles = (await resources.list()).flatMap((pack) =>
    pack.resources.filter(({ kind }) => kind === 'style').map(({ id }) => ({ packId: pack.id, id })),
  );
  const texts = new Map();
  for (const { packId, id } of styles) {
    const choice = fromTemplate('style');
    const value = `${packId}/${id}`;
    Object.assign(choice.querySelector('input'), { value, checked: texts.size === 0 });
    choice.querySelector('.swatch').dataset.style = id;
    choice.querySelector('.name').textContent = id;
    texts.set(value, (await resources.read(packId, id)).text);
    byId('styles').append(choice);
  }
  return texts;
}
