// The tools are installed in .deps/viewer, where a plain import would not look.
import { createRequire } from "node:module";

const { configs } = createRequire(new URL("../../../../.deps/viewer/", import.meta.url))(
    "@eslint/js",
);

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({
    property,
    message: "Names come from the profiled program: make text nodes.",
}));

export default [
    configs.recommended,
    {
        rules: {
            "no-undef": "off", // tsc knows the browser's names
            "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
            "no-restricted-properties": ["error", ...markup],
            "no-eval": "error",
            "no-new-func": "error",
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": ["error", { destructuring: "all" }],
            eqeqeq: "error",
        },
    },
];
