apiVersion: v2
name: agate
description: Agate's gateways and workers, on a Postgres of your own
type: application
version: 0.1.0
appVersion: 0.1.0
