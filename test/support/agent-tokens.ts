export const agentTokenOf = async (box, name, account, ...args) =>
  (await box.run('tokens', 'create', name, '--account', account, ...args)).stdout.trim();
