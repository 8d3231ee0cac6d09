# With the Prometheus operator and prometheus-adapter: scraping, alerts, and scaling on load.
monitoring:
  enabled: true
autoscaling:
  mode: load
