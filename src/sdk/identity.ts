/** The account of the machine's owner, and the only one that a single user has. */
export const LOCAL = 'local';

export const ROLES = ['agent', 'approver', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** `app` is a module's own call to a service of the host, and `embedder` a program that embeds the host. */
export type CallerKind = 'mcp' | 'cli' | 'console' | 'miniapp' | 'page' | 'app' | 'embedder';
