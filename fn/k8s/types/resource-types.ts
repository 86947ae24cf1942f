export type { Bundle as ResourceTypes } from "../bundle.ts";
