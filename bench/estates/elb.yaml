version: 1
stack: race
elb:
  options: {propagation: 750ms{{if .Unthrottled}}, callsPerSecond: 10000{{end}}}
  targetGroups:
{{- range $i := .Size}}
    - name: g{{$i}}
      vpc: {env: SIM_VPC}
      port: 8080
      targets: [{id: 10.0.1{{printf "%02d" $i}}.7}]
      healthCheck: {interval: 5s, timeout: 2s, healthyThreshold: 2}
      deregistrationDelay: 5s
{{- end}}
  loadBalancers:
    - name: web
      scheme: internal
      subnets: {env: SIM_SUBNETS}
      drain: 5s
      listeners:
        - port: 80
          default: {response: {status: 404}}
          rules:
{{- range $i := .Size}}
            - name: r{{$i}}
              paths: [{{if and (eq $i 0) (gt $.Step 0)}}/moved{{else}}/p{{$i}}{{end}}/*]
              action: {forward: {groups: [{group: g{{$i}}}]}}
{{- end}}
