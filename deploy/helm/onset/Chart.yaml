apiVersion: v2
name: onset
description: Self-hosted streaming text-to-speech for voice agents
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
