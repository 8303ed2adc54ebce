apiVersion: 1
providers:
  - {name: orthoner, type: file, options: {path: /dashboards}}
