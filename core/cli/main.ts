#!/usr/bin/env node
import module from "node:module";

// Before anything else is compiled. Node 20 has no such cache.
(module as { enableCompileCache?: () => void }).enableCompileCache?.();
await import("./program.ts");
