import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["bin/"] },
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: globals.browser } },
];
