const js = require("@eslint/js");
const globals = require("globals");

const scope = (files, sourceType, known) => ({ files, languageOptions: { sourceType, globals: known } });

module.exports = [
  { ignores: ["target/", "**/.venv/"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  scope(["assets/**/*.js"], "module", globals.browser),
  scope(["sample-bots/cloudflare-worker/**/*.js", "docs/evaluator/*.js"], "module", globals.serviceworker),
  scope(["sample-bots/upload-javascript/*.js", "sample-games/*.js", "src/**/*.mjs"], "module", { console: "readonly" }),
  scope(["src/**/*.js"], "script", {}),
  scope(["sample-bots/node/**/*.mjs", "{tests,bench}/**/*.{js,mjs}"], "module", globals.node),
  scope(["sample-bots/digitalocean/**/*.js", "eslint.config.js", "**/*.cjs"], "commonjs", globals.node),
  // Browser tests hand functions to the page.
  scope(["tests/browser/**/*.{js,mjs}"], "module", globals.browser),
];
