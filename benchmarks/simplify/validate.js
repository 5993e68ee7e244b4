// Prints how often Khronos's validator gives each code of error or warning for a file, as JSON.
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import validator from "gltf-validator";

const path = process.argv[2];
const bytes = async (file) => new Uint8Array(await readFile(file));
const report = await validator.validateBytes(await bytes(path), {
  maxIssues: 0,
  externalResourceFunction: (uri) => bytes(join(dirname(path), decodeURIComponent(uri))),
});
const counts = {};
for (const { code, severity } of report.issues.messages) {
  if (severity <= 1) counts[code] = (counts[code] ?? 0) + 1;
}
console.log(JSON.stringify(counts));
