apiVersion: v2
name: mantlet
description: Replicas of the Mantlet server, which jails agents' code and guards its tool calls
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
