import { defineConfig } from "packmux";

export default defineConfig({
  profile: "dynamic",
  packs: ["packmux:files", "packmux:git", "packmux:review"],
});
