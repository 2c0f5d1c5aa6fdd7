import { expect } from 'vitest';

/** A serving gateway with an admin, who hands out tokens. */
export async function servedTeam(box) {
  const { stdout } = await box.terminal('tokens', 'create', 'root', '--account', 'ops', '--role', 'admin')
    .exited;
  const admin = /gatehouse_[\w-]+/.exec(stdout)[0];
  const server = await box.serve();
  let made = 0;
  async function token(account, order = {}) {
    const { status, body } = await server.api(
      '/tokens',
      { name: `token-${made++}`, account, ...order },
      admin,
    );
    expect(status, JSON.stringify(body)).toBe(200);
    return body.token;
  }
  /** Someone with an agent and an approver's token in one account. */
  async function member(account, order = {}, at = server) {
    const tokens = {
      agent: await token(account, order),
      approver: await token(account, { ...order, role: 'approver' }),
    };
    const api = (path, body = undefined, method = undefined) => at.api(path, body, tokens.approver, method);
    const approve = async (id, extra = {}) =>
      api(`/approvals/${id}`, {
        decision: 'approve',
        digest: (await api(`/approvals/${id}`)).body.digest,
        ...extra,
      });
    return {
      tokens,
      api,
      approve,
      connect: (app, options) => at.connect(app, { token: tokens.agent, ...options }),
    };
  }
  return { server, admin, token, member };
}
