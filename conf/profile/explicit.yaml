name: explicit
sizes: [10, 20, 30]
