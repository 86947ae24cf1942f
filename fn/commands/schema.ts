import { configJsonSchema } from "../configs.ts";
import { type Command, reply } from "./command.ts";
export const schemaCommand: Command = {
  usage: "schema",
  summary: "print the config's JSON Schema",
  details: "An editor can use it to complete and check a config.",
  options: [],
  run: async () => reply([], () => `${JSON.stringify(configJsonSchema(), null, 2)}\n`),
};
