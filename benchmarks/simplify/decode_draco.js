// Copies a glTF file without its Draco compression, which gltfpack cannot read.
import { NodeIO } from "@gltf-transform/core";
import { ALL_EXTENSIONS, KHRDracoMeshCompression } from "@gltf-transform/extensions";
import draco from "draco3d";

const [source, copy] = process.argv.slice(2);
const io = new NodeIO()
  .registerExtensions(ALL_EXTENSIONS)
  .registerDependencies({ "draco3d.decoder": await draco.createDecoderModule() });
const document = await io.read(source);
document.createExtension(KHRDracoMeshCompression).dispose();
await io.write(copy, document);
