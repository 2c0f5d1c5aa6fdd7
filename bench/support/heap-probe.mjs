// Loaded into the gateway, to tell the benchmark its heap after a full collection.
process.on('message', () => {
  for (let pass = 0; pass < 3; pass++) globalThis.gc();
  process.send(process.memoryUsage().heapUsed);
});
