name: "{{name}}"
language: {{language}}
