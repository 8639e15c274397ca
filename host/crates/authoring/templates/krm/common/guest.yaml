name: "{{name}}"
language: {{language}}
world: krm
