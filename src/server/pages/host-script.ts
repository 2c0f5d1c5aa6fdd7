export const SCRIPT_PATH = '/__mavis/host.js';
export const TOOL_REQUEST_PATH = '/__mavis/tool-request';

/** Gives a Mini App's page its `window.mcode.miniapp`. */
export function hostScript(capabilities: readonly string[]): string {
  return `(() => {
  const capabilities = ${JSON.stringify(capabilities)};
  const send = window.fetch.bind(window);
  async function request(names) {
    if (navigator.userActivation?.isActive === false) throw new Error('invalid_request');
    const answer = await send('${TOOL_REQUEST_PATH}', { method: 'POST', body: JSON.stringify({ names }) }).then(
      (response) => (response.ok ? response.json() : { refusal: 'runtime_unavailable' }),
      () => ({ refusal: 'result_unknown' }),
    );
    if (answer.refusal) throw new Error(answer.refusal);
    return answer.permissions;
  }
  const miniapp = { capabilities: { has: (name) => capabilities.includes(name) }, tool: { request } };
  window.mcode = Object.freeze({ miniapp: Object.freeze(miniapp) });
})();
`;
}
