import js from "@eslint/js";
import stylistic from "@stylistic/eslint-plugin";

export default [
    js.configs.recommended,
    {
        files: ["page/*.js"],
        languageOptions: {sourceType: "script"},
        plugins: {"@stylistic": stylistic},
        rules: {
            // The files are joined into one script, and tsc checks the names that they share.
            "no-undef": "off",
            "no-unused-vars": ["error", {vars: "local"}],
            "eqeqeq": "error",
            "no-eval": "error",
            "no-restricted-properties": [
                "error",
                {property: "innerHTML"},
                {property: "outerHTML"},
                {property: "insertAdjacentHTML"},
            ],
            "no-var": "error",
            "@stylistic/max-len": ["error", 120],
            "@stylistic/semi": "error",
        },
    },
];
