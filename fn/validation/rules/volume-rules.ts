// The API server's rules for volumes and claims.

import { asList } from "../../core/json.ts";
import { dnsSubdomain, enumeration, positiveQuantity, range, relativePath, textFormat } from "../formats.ts";
import { atMostOne, exactlyOne, need, noRepeats, type RuleTable, refuse } from "./combinators.ts";

export function volumeRules(): RuleTable {
  const mode = { ...range(0, 0o777), wanted: "0 to 0777 in octal, which is 511" };
  const file = textFormat(relativePath.wanted, (path) => relativePath.accepts(path) && !path.startsWith(".."));
  return {
    V1ConfigMapVolumeSource: { formats: { defaultMode: mode }, constraints: [need("name")] },
    V1SecretVolumeSource: { formats: { defaultMode: mode }, constraints: [need("secretName")] },
    V1KeyToPath: { formats: { path: file, mode } },
    V1DownwardAPIVolumeSource: { formats: { defaultMode: mode } },
    V1DownwardAPIVolumeFile: {
      formats: {
        path: file,
        mode,
        "fieldRef.fieldPath": textFormat(
          "metadata.name, namespace, uid, labels or annotations",
          /^metadata\.(?:name|namespace|uid|(?:labels|annotations)(?:\['.+'\])?)$/,
        ),
      },
      constraints: [exactlyOne("fieldRef", "resourceFieldRef")],
    },
    V1ProjectedVolumeSource: {
      formats: { defaultMode: mode },
      constraints: [noRepeats("sources.*.configMap|secret|downwardAPI.items.*.path", "{field} has two files at {}")],
    },
    V1VolumeProjection: { constraints: [atMostOne("configMap", "secret", "downwardAPI", "serviceAccountToken")] },
    V1ConfigMapProjection: { constraints: [need("name")] },
    V1SecretProjection: { constraints: [need("name")] },
    V1ServiceAccountTokenProjection: { formats: { expirationSeconds: range(600, 2 ** 32), path: file } },
    V1HostPathVolumeSource: {
      formats: {
        path: textFormat('a path with no ".."', (path) => !path.split("/").includes("..")),
        type: enumeration(
          "Directory",
          "DirectoryOrCreate",
          "File",
          "FileOrCreate",
          "Socket",
          "CharDevice",
          "BlockDevice",
        ),
      },
    },
    V1NFSVolumeSource: { formats: { path: textFormat("an absolute path", /^\//) } },
    V1EphemeralVolumeSource: { constraints: [need("volumeClaimTemplate")] },
    V1PersistentVolumeClaimSpec: {
      formats: {
        "accessModes.*": enumeration("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"),
        volumeMode: enumeration("Filesystem", "Block"),
        storageClassName: dnsSubdomain,
        "resources.requests.storage": positiveQuantity,
      },
      constraints: [
        need("accessModes"),
        need("resources.requests.storage"),
        refuse("accessModes", "{field} has ReadWriteOncePod beside another mode", "keep one", ({ accessModes }) => {
          const modes = new Set(asList(accessModes));
          return modes.has("ReadWriteOncePod") && modes.size > 1;
        }),
      ],
    },
  };
}
