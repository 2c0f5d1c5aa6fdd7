const KEY = 'draft';

/** The form's values, kept in the app's storage so that they outlive the page. */
export async function openDraft({ storage }) {
  const stored = await storage.get(KEY);
  let revision = stored?.revision ?? 0;
  let lastSave = Promise.resolve();

  async function write(values) {
    try {
      ({ revision } = await storage.put(KEY, values, revision));
    } catch (error) {
      if (error.action !== 'resolve-conflict') throw error;
      // Another tab saved meanwhile. For a draft, what was typed last wins.
      ({ revision } = await storage.put(KEY, values, (await storage.get(KEY))?.revision));
    }
  }

  let newest;
  return {
    values: stored?.value ?? {},
    /** One write at a time, since each needs the revision of the one before. Outdated ones are skipped. */
    save(values) {
      newest = values;
      const saved = lastSave.then(() => values === newest && write(values));
      lastSave = saved.catch(() => undefined);
      return saved.then(() => values === newest);
    },
  };
}
