version: 1
stack: race
zones: [{azure: {env: SIM_AZURE_DNS_ZONE_ID}, spread: 3s}]
frontdoor:
  resourceGroup: {env: AZURE_RESOURCE_GROUP}
  options: {propagation: 1m}
  profiles:
    - name: door
      domains:
{{- range $i := .Size}}
        - {host: d{{$i}}.example.net, records: {ttl: 5s}}
{{- end}}
      originGroups:
        - {name: app, probe: {}, origins: [{name: east, host: app.example.org}]}
      ruleSets:
        - name: moves
          rules:
            - name: old
              conditions: [{variable: UrlPath, values: [/old{{.Step}}]}]
              redirect: {path: /new}
      endpoints:
        - name: web
          routes:
{{- range $i := .Size}}
            - {name: r{{$i}}, domains: [d{{$i}}.example.net], originGroup: app, ruleSets: [moves]}
{{- end}}
