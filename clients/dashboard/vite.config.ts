import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  build: {
    // As the manual states. This lowers syntax only: `lib` in tsconfig.json keeps newer methods out.
    target: ["chrome99", "edge99", "firefox102", "safari15.4", "ios15.4"],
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
