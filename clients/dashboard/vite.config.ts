import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  build: {
    outDir: "../tonelark_clients/dashboard/app",
    emptyOutDir: true,
    license: { fileName: "licences.txt" },
    // The content security policy allows no data: scripts.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // The spectrogram plugin names this Node.js module, and never loads it in a browser.
    rolldownOptions: { external: ["worker_threads"] },
  },
});
