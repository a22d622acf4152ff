// Makes garbage in compiled code, on the main thread and in a worker.
const { Worker, isMainThread, parentPort } = require("worker_threads");
const zlib = require("zlib");

function checksum() {
  let sum = 0;
  for (let round = 0; round < 20; round++) {
    const items = Array.from({ length: 5000 }, (_, n) => ({ n, name: `item-${n * round}` }));
    sum += zlib.deflateSync(JSON.stringify(items)).length;
  }
  return sum;
}

if (isMainThread) {
  console.log(checksum());
  new Worker(__filename).on("message", console.log);
} else {
  parentPort.postMessage(checksum());
}
