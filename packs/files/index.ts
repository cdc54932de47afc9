import { definePack } from "packmux/pack";
import { globFiles, listDirectory } from "./find.ts";
import { grepFiles } from "./grep.ts";
import { readFile } from "./read.ts";
import { Config, openWorkspace } from "./workspace.ts";
import { editFile, writeFile } from "./write.ts";

export default definePack({
  instructions:
    "Find files by name with glob_files or by content with grep_files, then read the lines you need. " +
    "Paths are relative to the project folder. Searches skip what .gitignore names.",
  config: Config,
  setup: openWorkspace,
  tools: {
    read_file: readFile,
    list_directory: listDirectory,
    glob_files: globFiles,
    grep_files: grepFiles,
    write_file: writeFile,
    edit_file: editFile,
  },
});
