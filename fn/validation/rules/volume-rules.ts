// The API server's rules for volumes and claims.

import { asList, type JsonMap } from "../../core/json.ts";
import { dnsSubdomain, enumeration, positiveQuantity, range, relativePath, textFormat } from "../formats.ts";
import { repeatsIn, type Violation, violation } from "../violation.ts";
import { atMostOneOf, exactlyOneOf, placesOf, type RuleTable, refuse, required } from "./combinators.ts";

const HOST_PATH_TYPES = [
  "Directory",
  "DirectoryOrCreate",
  "File",
  "FileOrCreate",
  "Socket",
  "CharDevice",
  "BlockDevice",
];

export function volumeRules(): RuleTable {
  const mode = { ...range(0, 0o777), wanted: "0 to 0777 in octal, which is 511" };
  const file = textFormat(relativePath.wanted, (path) => relativePath.accepts(path) && !path.startsWith(".."));
  return {
    V1ConfigMapVolumeSource: { defaultMode: mode, name: required },
    V1SecretVolumeSource: { defaultMode: mode, secretName: required },
    V1KeyToPath: { path: file, mode },
    V1DownwardAPIVolumeSource: { defaultMode: mode },
    V1DownwardAPIVolumeFile: {
      path: file,
      mode,
      "fieldRef.fieldPath": textFormat(
        "metadata.name, namespace, uid, labels or annotations",
        /^metadata\.(?:name|namespace|uid|(?:labels|annotations)(?:\['.+'\])?)$/,
      ),
      self: exactlyOneOf("fieldRef", "resourceFieldRef"),
    },
    V1ProjectedVolumeSource: { defaultMode: mode, self: projectedFileErrors },
    V1VolumeProjection: { self: atMostOneOf("configMap", "secret", "downwardAPI", "serviceAccountToken") },
    V1ConfigMapProjection: { name: required },
    V1SecretProjection: { name: required },
    V1ServiceAccountTokenProjection: { expirationSeconds: range(600, 2 ** 32), path: file },
    V1HostPathVolumeSource: {
      path: textFormat('a path with no ".."', (path) => !path.split("/").includes("..")),
      type: enumeration(...HOST_PATH_TYPES),
    },
    V1NFSVolumeSource: { path: textFormat("an absolute path", /^\//) },
    V1EphemeralVolumeSource: { volumeClaimTemplate: required },
    V1PersistentVolumeClaimSpec: {
      "accessModes.*": enumeration("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"),
      volumeMode: enumeration("Filesystem", "Block"),
      storageClassName: dnsSubdomain,
      accessModes: [required, refuse("{field} has ReadWriteOncePod beside another mode", "keep one", mixesModes)],
      "resources.requests.storage": [positiveQuantity, required],
    },
  };
}

function projectedFileErrors(volume: JsonMap): Violation[] {
  const files = placesOf(volume, "sources.*.configMap|secret|downwardAPI.items.*.path").map(({ value }) => value);
  return repeatsIn(files).map((file) => violation(["sources"], "{field} has two files at {}", "keep one", file));
}

function mixesModes({ accessModes }: JsonMap): boolean {
  const modes = new Set(asList(accessModes));
  return modes.has("ReadWriteOncePod") && modes.size > 1;
}
