/** The part of a syntax node that names a module, if it has one. */
function sourceOf(node) {
  if (node.type === 'TSImportEqualsDeclaration') return node.moduleReference.expression;
  if (node.type === 'CallExpression' && node.callee.name === 'require') return node.arguments[0];
  return node.source;
}

function textOf(source) {
  const isPlainTemplate = source.type === 'TemplateLiteral' && source.expressions.length === 0;
  return isPlainTemplate ? source.quasis[0].value.cooked : source.value;
}

/** Every import in a file. `specifier` is missing where the name is computed. */
export function findImports(nodes) {
  return nodes.filter(sourceOf).map((node) => ({
    specifier: textOf(sourceOf(node)),
    start: node.start,
    isLazy: node.type === 'ImportExpression',
    // `import { type A }` does not count: it still loads the module.
    typeOnly: node.type === 'TSImportType' || (node.importKind ?? node.exportKind) === 'type',
  }));
}
