import { nodesOf } from './syntax.mjs';

// The compiler lets any file cast, and any file write to a table. This check leaves both to the gate. It reads
// syntax, so it catches a mistake, and not a disguise.

const GATE = 'src/host/gate/';
const MIGRATIONS = 'src/store/migrations.ts';
const CASTS = ['TSAsExpression', 'TSTypeAssertion'];
const RAW_WRITE = /\b(update\s+"?tasks"?\s+set\b.*\bstatus\b|insert\s+into\s+"?tasks\b)/is;

const methodOf = (node) => (node.type === 'CallExpression' ? node.callee.property?.name : undefined);

const opens = (node, method) => methodOf(node) === method && /^tasks\b/.test(node.arguments[0]?.value);

const castsToPermit = (node) =>
  CASTS.includes(node.type) && [...nodesOf(node.typeAnnotation)].some(({ name }) => name === 'Permit');

/** The columns that the argument of `set` names. Undefined stands for those that the syntax does not show. */
function columnsOf(changes) {
  if (changes.type === 'ArrowFunctionExpression') return columnsOf(changes.body);
  if (changes.type === 'ParenthesizedExpression') return columnsOf(changes.expression);
  if (changes.type !== 'ObjectExpression') return [changes.value];
  return changes.properties.map(({ key, computed }) => (computed ? undefined : (key?.name ?? key?.value)));
}

function maySetStatus(node) {
  if (node.type === 'TemplateElement') return RAW_WRITE.test(node.value.raw);
  if (node.type === 'Literal') return RAW_WRITE.test(node.value);
  if (opens(node, 'insertInto')) return true;
  if (methodOf(node) !== 'set' || ![...nodesOf(node.callee)].some((inner) => opens(inner, 'updateTable')))
    return false;
  return columnsOf(node.arguments[0]).some((column) => column === 'status' || column === undefined);
}

/** The places where a file does what only the gate may do. */
export function findGateBypasses(file, nodes) {
  if (file.startsWith(GATE)) return [];
  const report = (found, problem) => found.map(({ start }) => ({ start, problem }));
  return [
    ...report(nodes.filter(castsToPermit), 'only host/gate may cast to Permit'),
    ...report(
      file === MIGRATIONS ? [] : nodes.filter(maySetStatus),
      "only host/gate may set a task's status, so an update of tasks elsewhere must name its other columns",
    ),
  ];
}
