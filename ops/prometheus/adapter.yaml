# Values for the prometheus-adapter chart, for Onset's `autoscaling.mode: load`.
rules:
  custom:
    - seriesQuery: onset_peak_load{namespace!="",pod!=""}
      resources:
        overrides:
          namespace: {resource: namespace}
          pod: {resource: pod}
      metricsQuery: max by (<<.GroupBy>>) (avg_over_time(<<.Series>>{<<.LabelMatchers>>}[1m]))
