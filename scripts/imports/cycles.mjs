/** The cycles that a walk through the graph meets, each as the files on it. `graph` maps a file to those that it imports. */
export function findCycles(graph) {
  const cycles = [];
  const done = new Set();
  const path = [];
  function visit(file) {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file]);
    if (path.includes(file) || done.has(file)) return;
    path.push(file);
    for (const imported of graph.get(file) ?? []) visit(imported);
    path.pop();
    done.add(file);
  }
  for (const file of graph.keys()) visit(file);
  return cycles;
}
