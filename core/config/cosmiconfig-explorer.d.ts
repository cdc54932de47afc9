declare module "cosmiconfig/dist/Explorer.js" {
  import type { Options, PublicExplorer } from "cosmiconfig";

  export const Explorer: new (
    options: Partial<Options> & { moduleName: string },
  ) => Pick<PublicExplorer, "load">;
}
